//! The resources that one revision of one CRD serves.

use std::{
    cmp::Reverse,
    sync::{Arc, OnceLock},
};

use base64::Engine;
use sha2::{Digest, Sha256};

use super::{crd::has_condition, shape, validator::Validator};
use crate::{
    schema::{BASE64, Release, Resource, SchemaRef, Subresource, resource::api_version},
    value::{Str, Value},
};

pub(crate) struct Definition {
    /// Every version, served or not, the preferred one first. Empty until the CRD is established.
    pub versions: Vec<Arc<Resource>>,
}

/// What a resource takes from its CRD, beyond its names and schema.
pub(crate) struct Custom {
    /// The whole CRD, and this version's entry in its `spec.versions`.
    pub crd: Value,
    pub version: Value,
    /// The CRD's revision. Objects written after it need no pruning or defaulting when they are
    /// read.
    pub revision: u64,
    pub storage_api_version: Str,
    /// Whether all versions have the same schema, so that what one has pruned, defaulted and
    /// checked suits all.
    pub has_one_schema: bool,
    /// The schema of each of the CRD's versions, by `apiVersion`.
    schemas: Arc<[(Str, SchemaRef)]>,
    validator: OnceLock<Validator>,
}

impl Custom {
    pub(crate) fn is_served(&self) -> bool {
        self.version["served"].is_true()
    }

    pub(crate) fn schema_of(&self, api_version: &str) -> Option<&SchemaRef> {
        self.schemas
            .iter()
            .find(|(have, _)| have == api_version)
            .map(|(_, schema)| schema)
    }

    pub(crate) fn validator(&self) -> &Validator {
        self.validator.get_or_init(|| Validator::compile(self))
    }
}

impl Definition {
    pub(crate) fn compile(crd: &Value, revision: u64) -> Definition {
        if !has_condition(crd, "Established") {
            return Definition {
                versions: Vec::new(),
            };
        }
        let listed = crd.nested("spec.versions").items();
        let compile = |version: &Value| {
            let name = api_version(crd.nested("spec.group").text(), version["name"].text());
            (
                name,
                shape::compile(version.nested("schema.openAPIV3Schema")),
            )
        };
        let shared = Shared {
            crd,
            revision,
            schemas: listed.iter().map(compile).collect(),
            storage: listed.iter().find(|version| version["storage"].is_true()),
            has_one_schema: listed
                .iter()
                .all(|version| version["schema"] == listed[0]["schema"]),
        };
        let mut versions: Vec<_> = (0..listed.len())
            .map(|at| Arc::new(resource(&shared, at)))
            .collect();
        versions.sort_by_key(|resource| version_priority(&resource.version));
        Definition { versions }
    }
}

/// Sorts versions as discovery does: `v2`, `v1`, `v1beta2`, `v1alpha1`, then the rest by name.
pub(crate) fn version_priority(version: &str) -> impl Ord + use<> {
    let parts = version.strip_prefix('v').and_then(|rest| {
        let stage = [(1, "beta"), (2, "alpha")]
            .into_iter()
            .find_map(|(rank, word)| Some((rank, rest.split_once(word)?)));
        let (rank, (major, minor)) = stage.unwrap_or((0, (rest, "0")));
        Some((
            rank,
            Reverse((major.parse::<u32>().ok()?, minor.parse::<u32>().ok()?)),
        ))
    });
    (parts.is_none(), parts, Str::from(version))
}

/// What is the same for each version of a CRD.
struct Shared<'a> {
    crd: &'a Value,
    revision: u64,
    schemas: Arc<[(Str, SchemaRef)]>,
    storage: Option<&'a Value>,
    has_one_schema: bool,
}

fn resource(shared: &Shared, place: usize) -> Resource {
    let Shared {
        crd,
        revision,
        ref schemas,
        storage,
        has_one_schema,
    } = *shared;
    let group = crd.nested("spec.group").text();
    let names = crd.nested("status.acceptedNames");
    let texts = |list: &Value| list.items().iter().map(Value::to_str).collect();
    let version = &crd.nested("spec.versions")[place];
    let schema = schemas[place].1.clone();
    let subresource =
        |name: &str, group: &str, version: &str, kind: &str, schema: SchemaRef| Subresource {
            name: name.into(),
            group: group.into(),
            version: version.into(),
            kind: kind.into(),
            verbs: ["get", "patch", "update"].map(Str::new_static).into(),
            schema: Some(schema),
        };
    let mut subresources = Vec::new();
    if !version.nested("subresources.status").is_null() {
        subresources.push(subresource(
            "status",
            "",
            "",
            names["kind"].text(),
            schema.clone(),
        ));
    }
    if !version.nested("subresources.scale").is_null() {
        let scale = SchemaRef::Builtin(Release::NEWEST.type_id("autoscaling.v1.Scale"));
        subresources.push(subresource("scale", "autoscaling", "v1", "Scale", scale));
    }

    let stored_type = format!(
        "{group}/{}/{}",
        storage.unwrap_or(version)["name"].text(),
        crd.nested("spec.names.kind").text()
    );
    let verbs = [
        "delete",
        "deletecollection",
        "get",
        "list",
        "patch",
        "create",
        "update",
        "watch",
    ];
    Resource {
        release: Release::NEWEST,
        group: group.into(),
        version: version["name"].to_str(),
        api_version: api_version(group, version["name"].text()),
        plural: names["plural"].to_str(),
        singular: names["singular"].to_str(),
        kind: names["kind"].to_str(),
        list_kind: names["listKind"].to_str(),
        namespaced: crd.nested("spec.scope") == "Namespaced",
        verbs: verbs.map(Str::new_static).into(),
        short_names: texts(&names["shortNames"]),
        categories: texts(&names["categories"]),
        storage_version_hash: BASE64.encode(&Sha256::digest(stored_type)[..8]).into(),
        deprecation: None,
        subresources,
        schema,
        custom: Some(Custom {
            crd: crd.clone(),
            version: version.clone(),
            revision,
            storage_api_version: api_version(group, storage.unwrap_or(version)["name"].text()),
            has_one_schema,
            schemas: schemas.clone(),
            validator: OnceLock::new(),
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::map;

    /// No scenario can show this, since each play has a group of its own. The hash is a real
    /// server's.
    #[test]
    fn every_version_has_the_hash_of_the_stored_type() {
        let versions = [
            map! {"name" => "v1"},
            map! {"name" => "v2", "storage" => true},
        ];
        let crd = map! {
            "spec" => map! {"group" => "hashed.example.com", "names" => map! {"kind" => "Widget"}, "versions" => versions},
            "status" => map! {"conditions" => [map! {"type" => "Established", "status" => "True"}]},
        };
        let definition = Definition::compile(&crd, 1);
        let hashes: Vec<_> = definition
            .versions
            .iter()
            .map(|version| &*version.storage_version_hash)
            .collect();
        assert_eq!(hashes, ["M1a+48uU/X0="; 2]);
    }
}
