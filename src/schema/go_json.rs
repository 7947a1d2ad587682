//! JSON with a built-in struct's fields in Go's order, as validation messages print it.

use serde::{Serialize, Serializer};

use super::Schema;
use crate::value::{Value, json};

pub(crate) fn go_json(value: &Value, schema: Option<&Schema>) -> String {
    json::go_text(&InGoOrder(value, schema))
}

struct InGoOrder<'a>(&'a Value, Option<&'a Schema>);

impl Serialize for InGoOrder<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            InGoOrder(Value::List(items), Some(schema)) => {
                out.collect_seq(items.iter().map(|item| InGoOrder(item, schema.items())))
            }
            InGoOrder(Value::Map(map), Some(Schema { object: Some(object), .. })) => {
                let mut entries: Vec<_> = map.entries().iter().collect();
                entries.sort_by_key(|(key, _)| object.field(key).map(|field| field.position));
                out.collect_map(entries.into_iter().map(|(key, value)| (key, InGoOrder(value, object.member(key)))))
            }
            InGoOrder(value, _) => value.serialize(out),
        }
    }
}
