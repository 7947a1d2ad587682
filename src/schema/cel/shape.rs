//! How expressions see one node of an OpenAPI schema: its type, its names, and how large it can be.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Type;
use crate::{
    schema::{ListType, Release},
    value::{Str, Value, map},
};

/// The largest request body, which bounds whatever a schema leaves unbounded.
const REQUEST_BYTES: u64 = 3 << 20;

pub(crate) const RESERVED: [&str; 21] = [
    "as",
    "break",
    "const",
    "continue",
    "else",
    "false",
    "for",
    "function",
    "if",
    "import",
    "in",
    "let",
    "loop",
    "namespace",
    "null",
    "package",
    "return",
    "true",
    "var",
    "void",
    "while",
];

pub(crate) struct Shape {
    pub(super) form: Form,
    /// The most items, entries or bytes that it can hold.
    pub(super) max_size: u64,
    /// The fewest bytes that it takes up as JSON.
    min_bytes: u64,
}

pub(super) enum Form {
    /// Any JSON, as it is.
    Dyn,
    /// Declared without a type. It counts when objects are compared, but no expression can name it.
    Hidden,
    Bool,
    Int,
    Double,
    String,
    Bytes,
    Duration,
    Date,
    DateTime,
    List(Arc<Shape>, ListType),
    Map(Arc<Shape>),
    /// In name order.
    Object(Box<[(Str, Arc<Shape>)]>),
}

pub(super) static DYN: Shape = Shape {
    form: Form::Dyn,
    max_size: REQUEST_BYTES - 2,
    min_bytes: 1,
};

/// Like [`DYN`], for what an expression reads from a Go struct in place of JSON.
pub(super) static TYPED: Shape = Shape {
    form: Form::Dyn,
    max_size: DYN.max_size,
    min_bytes: DYN.min_bytes,
};

impl Shape {
    /// A whole resource also shows its `apiVersion`, `kind`, `metadata.name` and
    /// `metadata.generateName`.
    pub(crate) fn of(schema: &Value, is_resource: bool, release: Release) -> Arc<Shape> {
        let limit = |name: &str| schema[name].as_int().map(|limit| limit.max(0) as u64);
        let child = |schema: &Value| Shape::of(schema, false, release);
        let text_bytes = limit("maxLength").map(|letters| letters.saturating_mul(4));
        let (form, max_size, min_bytes) = match (schema["type"].text(), schema["format"].text()) {
            _ if schema["x-kubernetes-int-or-string"].is_true() => {
                (Form::Dyn, text_bytes.unwrap_or(DYN.max_size), 1)
            }
            ("boolean", _) => (Form::Bool, 0, 4),
            ("integer", _) => (Form::Int, 0, 1),
            ("number", _) => (Form::Double, 0, 1),
            ("string", "byte") => (Form::Bytes, limit("maxLength").unwrap_or(DYN.max_size), 2),
            ("string", "duration") => (Form::Duration, 32, 3),
            ("string", "date") => (Form::Date, 12, 12),
            ("string", "date-time") => (Form::DateTime, 32, 21),
            ("string", _) => {
                let longest = schema["enum"]
                    .items()
                    .iter()
                    .map(|option| option.text().len() as u64)
                    .max();
                (
                    Form::String,
                    text_bytes.or(longest).unwrap_or(DYN.max_size),
                    2,
                )
            }
            ("array", _) => {
                let items = child(&schema["items"]);
                let most = limit("maxItems").unwrap_or(DYN.max_size / (items.min_bytes + 1));
                let list_type = ListType::named(
                    schema["x-kubernetes-list-type"].text(),
                    &schema["x-kubernetes-list-map-keys"],
                );
                (Form::List(items, list_type), most, 2)
            }
            ("object", _) if schema["additionalProperties"].as_map().is_some() => {
                let values = child(&schema["additionalProperties"]);
                let most = limit("maxProperties").unwrap_or(DYN.max_size / (values.min_bytes + 6));
                (Form::Map(values), most, 2)
            }
            ("object", _) => {
                return object(
                    schema,
                    is_resource || schema["x-kubernetes-embedded-resource"].is_true(),
                    release,
                );
            }
            _ => (Form::Hidden, 0, 0),
        };
        Arc::new(Shape {
            form,
            max_size,
            min_bytes,
        })
    }

    /// The type, if expressions can name this node.
    pub(crate) fn ty(self: &Arc<Shape>) -> Option<Type> {
        Some(match &self.form {
            Form::Hidden => return None,
            Form::Dyn => Type::Dyn,
            Form::Bool => Type::BOOL,
            Form::Int => Type::plain("int"),
            Form::Double => Type::plain("double"),
            Form::String => Type::STRING,
            Form::Bytes => Type::plain("bytes"),
            Form::Duration => Type::plain("duration"),
            Form::Date | Form::DateTime => Type::plain("timestamp"),
            Form::List(items, _) => Type::list(items.ty()?),
            Form::Map(values) => Type::map(Type::STRING, values.ty()?),
            Form::Object(_) => Type::Object(self.clone()),
        })
    }

    /// How many of these fit into one request.
    pub(crate) fn most_in_a_request(&self) -> u64 {
        REQUEST_BYTES / (self.min_bytes + 1)
    }

    pub(super) fn property(&self, name: &str) -> Option<&Arc<Shape>> {
        let Form::Object(fields) = &self.form else {
            return None;
        };
        fields
            .binary_search_by(|(have, _)| have.as_str().cmp(name))
            .ok()
            .map(|index| &fields[index].1)
    }

    /// The shape of a list's items or a map's values.
    pub(super) fn element(&self) -> &Shape {
        match &self.form {
            Form::List(element, _) | Form::Map(element) => element,
            _ if self.is_typed() => &TYPED,
            _ => &DYN,
        }
    }

    pub(super) fn is_typed(&self) -> bool {
        std::ptr::eq(self, &TYPED)
    }

    pub(super) fn is_object(&self) -> bool {
        matches!(self.form, Form::Object(_))
    }
}

fn object(schema: &Value, is_resource: bool, release: Release) -> Arc<Shape> {
    let mut properties = schema["properties"].as_map().cloned().unwrap_or_default();
    let identity = [
        "kind",
        "apiVersion",
        "metadata.properties.name",
        "metadata.properties.generateName",
    ];
    if is_resource
        && identity
            .iter()
            .any(|path| schema["properties"].at(path)["type"] != "string")
    {
        let text = map! { "type" => "string" };
        let capped = |field: &str, most: i64| {
            let given = schema.at("properties.metadata.properties")[field]["maxLength"].as_int();
            let most = release.since(37).then(|| given.unwrap_or(most).min(most));
            map! { "type" => "string", "maxLength" => most }
        };
        let names =
            map! { "name" => capped("name", 253), "generateName" => capped("generateName", 252) };
        properties.insert(
            "metadata",
            map! { "type" => "object", "properties" => names },
        );
        properties.insert("apiVersion", &text);
        properties.insert("kind", text);
    }
    let required: FxHashSet<_> = schema["required"].items().iter().map(Value::text).collect();
    let mut min_bytes = 2;
    let fields = properties.entries().iter().map(|(name, property)| {
        let shape = Shape::of(property, false, release);
        if required.contains(name.as_str()) && property["default"].is_null() && shape.ty().is_some()
        {
            min_bytes += name.len() as u64 + shape.min_bytes + 4;
        }
        (name.clone(), shape)
    });
    let form = Form::Object(fields.collect());
    Arc::new(Shape {
        form,
        max_size: 0,
        min_bytes,
    })
}

/// The property that an identifier stands for: `a__dash__b` for `a-b`, `__namespace__` for
/// `namespace`.
pub(super) fn unescape(written: &str) -> Str {
    let mut rest = written;
    let mut name = String::new();
    while let Some((plain, escaped)) = rest.split_once("__") {
        let Some((word, after)) = escaped.split_once("__") else {
            break;
        };
        name += plain;
        name += match word {
            "underscores" => "__",
            "dot" => ".",
            "dash" => "-",
            "slash" => "/",
            _ if RESERVED.contains(&word) && written.len() == word.len() + 4 => word,
            _ => return written.into(),
        };
        rest = after;
    }
    (name + rest).into()
}
