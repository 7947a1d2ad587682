//! The built-in types and resources, decoded on first use from the data that `tools/schemagen`
//! writes.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::{
    Field, ListSchema, ListType, ObjectSchema, Release, Resource, Scalar, Schema, SchemaRef,
    Subresource,
    data::{DataFile, Line},
    decode::zero,
    resource,
};
use crate::value::{Str, Value};

static TYPES: DataFile<Schema> = DataFile::new(include_str!("data/types.txt"));
static RESOURCES: DataFile<Arc<Resource>> = DataFile::new(include_str!("data/resources.txt"));

/// A group and version, and the place among the resources.
type Listed = (&'static str, &'static str, usize);

/// A type's id has its release in the bits above these, so a schema needs no other context.
const TYPE_BITS: u32 = 11;

impl Release {
    /// A type's release, and its place among that release's types.
    pub(crate) fn of_type(id: u16) -> (Release, usize) {
        (Release(id >> TYPE_BITS), usize::from(id % (1 << TYPE_BITS)))
    }

    pub(crate) fn type_ids(self) -> std::ops::Range<u16> {
        let first = self.0 << TYPE_BITS;
        first..first + TYPES.lines(self).len() as u16
    }

    /// The id of a type such as `core.v1.Container`.
    pub(crate) fn type_id(self, name: &str) -> u16 {
        self.find_type(name)
            .unwrap_or_else(|| panic!("the generated data has no type {name}"))
    }

    pub(crate) fn find_type(self, name: &str) -> Option<u16> {
        let place = TYPES.place(self, name)?;
        Some(self.type_ids().start + place as u16)
    }

    /// The type of an object. Kinds such as `Status` and `DeleteOptions` belong to every group, and
    /// one that is sent in a version that is no longer served, as an `Eviction` may be, is read as
    /// `v1`.
    pub(crate) fn type_of_kind(self, api_version: &str, kind: &str) -> Option<u16> {
        let (group, version) = api_version.split_once('/').unwrap_or(("core", api_version));
        let package = match group.split('.').next()? {
            "internal" => "apiserverinternal",
            package => package,
        };
        let places = [(package, version), (package, "v1"), ("meta", "v1")];
        places.into_iter().find_map(|(package, version)| {
            self.find_type(&[package, ".", version, ".", kind].concat())
        })
    }

    /// The schema of a type such as `meta.v1.ObjectMeta`.
    pub(crate) fn named(self, name: &str) -> &'static Schema {
        schema(self.type_id(name))
    }

    fn listed(self, plural: &str) -> &'static [Listed] {
        static BY_PLURAL: [OnceLock<FxHashMap<&str, Vec<Listed>>>; Release::COUNT] =
            [const { OnceLock::new() }; Release::COUNT];
        let index = BY_PLURAL[self.index()].get_or_init(|| {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            for (place, line) in RESOURCES.lines(self).iter().enumerate() {
                let [group, version, plural] = address(line.name);
                index
                    .entry(plural)
                    .or_default()
                    .push((group, version, place));
            }
            index
        });
        index.get(plural).map_or(&[], Vec::as_slice)
    }

    /// The built-in resource at a path, whether or not a cluster serves it.
    pub(crate) fn resource(
        self,
        group: &str,
        version: &str,
        plural: &str,
    ) -> Option<&'static Arc<Resource>> {
        let (.., place) = self
            .listed(plural)
            .iter()
            .find(|have| (have.0, have.1) == (group, version))?;
        Some(decode_resource(self, *place))
    }

    /// The versions of a built-in resource, the preferred one first.
    pub(crate) fn versions(
        self,
        group: &str,
        plural: &str,
    ) -> impl Iterator<Item = &'static Arc<Resource>> {
        let places = self
            .listed(plural)
            .iter()
            .filter(move |have| have.0 == group);
        places.map(move |(.., place)| decode_resource(self, *place))
    }

    /// Every built-in resource that the release can serve, in discovery's order.
    pub(crate) fn resources(self) -> impl Iterator<Item = &'static Arc<Resource>> {
        (0..RESOURCES.lines(self).len()).map(move |place| decode_resource(self, place))
    }
}

fn type_line(id: u16) -> &'static Line<Schema> {
    let (release, place) = Release::of_type(id);
    &TYPES.lines(release)[place]
}

/// All that the generator wrote about a type.
pub(super) fn facts(id: u16) -> Value {
    type_line(id).facts()
}

pub(crate) fn type_name(id: u16) -> &'static str {
    type_line(id).name
}

pub(super) fn schema(id: u16) -> &'static Schema {
    let line = type_line(id);
    line.decoded.get_or_init(|| {
        let facts = line.facts();
        let mut fields: Box<[_]> = (0..)
            .zip(facts["fields"].items())
            .map(|(at, facts)| field(id, at, facts))
            .collect();
        fields.sort_by(|a, b| a.name.cmp(&b.name));
        let object = ObjectSchema {
            fields,
            atomic: facts["atomic"].is_true(),
            go_type: Some(id),
            ..Default::default()
        };
        Schema {
            object: Some(object),
            ..Default::default()
        }
    })
}

fn field(holder: u16, position: u16, facts: &Value) -> Field {
    let schema = shape(holder, &facts["type"], facts);
    let pointer = facts["pointer"].is_true();
    let omitempty = facts["omitempty"].is_true();
    // To Go's `omitempty`, a struct is never empty; that includes times, quantities and the like.
    let is_struct = facts["type"].get("ref").is_some()
        || [
            "quantity",
            "time",
            "microtime",
            "duration",
            "intorstring",
            "raw",
        ]
        .contains(&facts["type"].text());
    let omitted_when_empty = facts["omitzero"].is_true() || (omitempty && (pointer || !is_struct));
    let strategy = facts["patchStrategy"].text();
    Field {
        position,
        key_default: facts.get("default").cloned(),
        pointer,
        omitted_when_empty,
        when_missing: (!omitted_when_empty)
            .then(|| if pointer { Value::Null } else { zero(&schema) }),
        patch_merges: strategy.contains("merge"),
        patch_key: facts.get("mergeKey").map(Value::to_str),
        patch_replaces: strategy.contains("replace"),
        ..Field::plain(facts["name"].to_str(), schema)
    }
}

/// The schema for a type expression; `field` says how its outermost list or map merges.
fn shape(holder: u16, expression: &Value, field: &Value) -> SchemaRef {
    let (release, _) = Release::of_type(holder);
    let scalar = |scalar| {
        Schema {
            scalar: Some(scalar),
            ..Default::default()
        }
        .into()
    };
    let inner = |expression| shape(holder, expression, &Value::Null);
    let atomic = field["mapType"] == "atomic";
    match expression
        .entries()
        .first()
        .map(|(form, of)| (form.as_str(), of))
    {
        Some(("ref", name)) if field["mapType"].is_null() => {
            SchemaRef::Builtin(release.type_id(name.text()))
        }
        Some(("ref", name)) => {
            let object = release
                .named(name.text())
                .object
                .clone()
                .map(|object| ObjectSchema { atomic, ..object });
            Schema {
                object,
                ..Default::default()
            }
            .into()
        }
        Some(("map", values)) => {
            // The rounding is a default, which these groups do not have.
            let is_exact = matches!(
                type_name(holder).split('.').next(),
                Some("node" | "resource")
            );
            let rest = Some(if values == "quantity" && !is_exact {
                scalar(Scalar::MilliQuantity)
            } else {
                inner(values)
            });
            let object = ObjectSchema {
                rest,
                keeps_rest: true,
                atomic,
                ..Default::default()
            };
            Schema {
                object: Some(object),
                ..Default::default()
            }
            .into()
        }
        Some(("list" | "wrapped", items)) => {
            let list_type = ListType::named(field["listType"].text(), &field["keys"]);
            Schema {
                list: Some(ListSchema {
                    items: inner(items),
                    list_type,
                }),
                ..Default::default()
            }
            .into()
        }
        Some((_union, name)) => schema_or_else(release, name.text()),
        None => match expression.text() {
            "string" => scalar(Scalar::String),
            "bool" => scalar(Scalar::Bool),
            "int32" => scalar(Scalar::Int32),
            "int64" => scalar(Scalar::Int64),
            "float" => scalar(Scalar::Float),
            "bytes" => scalar(Scalar::Bytes),
            "quantity" => scalar(Scalar::Quantity),
            "time" => scalar(Scalar::Time),
            "microtime" => scalar(Scalar::MicroTime),
            "duration" => scalar(Scalar::Duration),
            "intorstring" => scalar(Scalar::IntOrString),
            _ => Schema::untyped(true).into(),
        },
    }
}

/// A place in a CRD that holds a nested schema, or else a flag or a list.
fn schema_or_else(release: Release, union: &str) -> SchemaRef {
    SchemaRef::Union(
        release.type_id("apiextensions.v1.JSONSchemaProps"),
        union.ends_with("OrBool"),
    )
}

/// The schema that [`SchemaRef::Union`] stands for.
pub(super) fn union(id: u16, or_flag: bool) -> &'static Schema {
    static UNIONS: [[OnceLock<Schema>; 2]; Release::COUNT] =
        [const { [const { OnceLock::new() }; 2] }; Release::COUNT];
    UNIONS[Release::of_type(id).0.index()][usize::from(or_flag)].get_or_init(|| Schema {
        object: schema(id).object.clone(),
        scalar: or_flag.then_some(Scalar::Bool),
        list: (!or_flag).then_some(ListSchema {
            items: SchemaRef::Deduced,
            list_type: ListType::Atomic,
        }),
        ..Default::default()
    })
}

fn address(name: &str) -> [&str; 3] {
    let mut parts = name.split('/');
    std::array::from_fn(|_| parts.next().unwrap_or(""))
}

fn decode_resource(release: Release, place: usize) -> &'static Arc<Resource> {
    let line = &RESOURCES.lines(release)[place];
    line.decoded.get_or_init(|| {
        let [group, version, plural] = address(line.name);
        let facts = line.facts();
        let texts = |list: &Value| list.items().iter().map(Value::to_str).collect::<Vec<Str>>();
        let schema = |facts: &Value| {
            facts["type"]
                .as_str()
                .map(|name| SchemaRef::Builtin(release.type_id(name)))
        };
        let subresource = |facts: &Value| Subresource {
            name: facts["name"].to_str(),
            group: facts["group"].to_str(),
            version: facts["version"].to_str(),
            kind: facts["kind"].to_str(),
            verbs: texts(&facts["verbs"]),
            schema: schema(facts),
        };
        Arc::new(Resource {
            release,
            group: group.into(),
            version: version.into(),
            api_version: resource::api_version(group, version),
            plural: plural.into(),
            singular: facts["singular"].to_str(),
            kind: facts["kind"].to_str(),
            list_kind: format!("{}List", facts["kind"].text()).into(),
            namespaced: facts["namespaced"].is_true(),
            verbs: texts(&facts["verbs"]),
            short_names: texts(&facts["shortNames"]),
            categories: texts(&facts["categories"]),
            storage_version_hash: facts["storageVersionHash"].to_str(),
            deprecation: facts["deprecation"].as_str().map(Str::from),
            subresources: facts["subresources"]
                .items()
                .iter()
                .map(subresource)
                .collect(),
            schema: schema(&facts).unwrap_or(SchemaRef::Deduced),
            custom: None,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_generated_type_and_resource_decodes() {
        for release in Release::all() {
            assert!(release.type_ids().len() <= 1 << TYPE_BITS);
            assert!(release.type_ids().all(|id| schema(id).object.is_some()));
            assert!(
                release
                    .resources()
                    .all(|resource| resource.schema.member("metadata").is_some())
            );
        }
    }
}
