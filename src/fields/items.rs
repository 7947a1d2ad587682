//! How the parts of a value are told apart: members by name, and list items by their keys.

use serde::{Serialize, Serializer};

use super::set::{prefixed, step_of};
use crate::{
    schema::{ListSchema, ListType, ObjectSchema, Schema},
    value::{Step, Str, Value, json},
};

/// The schema of `value` as a map whose members are owned one by one, if it is such a map and has any.
pub(super) fn granular_map<'a>(value: &Value, schema: &'a Schema) -> Option<&'a ObjectSchema> {
    schema.object.as_ref().filter(|object| !object.atomic && !value.entries().is_empty())
}

/// The schema of `value` as a list whose items are owned one by one, if it is such a list and has any.
pub(super) fn granular_list<'a>(value: &Value, schema: &'a Schema) -> Option<&'a ListSchema> {
    schema.list.as_ref().filter(|list| list.list_type != ListType::Atomic && !value.items().is_empty())
}

/// An item's key in a field set, or why it has none, in the server's words.
pub(super) fn item_key(item: &Value, list: &ListSchema) -> Result<Str, String> {
    let refuse = |why: &str| Err(format!("associative list {why}"));
    match (&list.list_type, item) {
        (ListType::Map(_), Value::Null) => refuse("with keys may not have a null element"),
        (ListType::Map(names), Value::Map(_)) => {
            let keys = Keys { names, item, schema: &list.items };
            if keys.present().next().is_none() {
                let names: Vec<_> = names.iter().map(|name| format!("{name:?}")).collect();
                let rest = "(and doesn't have default values for any key fields)";
                return refuse(&format!(
                    "with keys has an element that omits all key fields [{}] {rest}",
                    names.join(" ")
                ));
            }
            Ok(prefixed("k:", &json::go_text(&keys)))
        }
        (ListType::Map(_), _) => refuse("with keys may not have non-map elements"),
        (_, Value::Null) => refuse("without keys has an element that's an explicit null"),
        (_, Value::Map(_)) => refuse("without keys has an element that's a map type"),
        (_, Value::List(_)) => Err("not supported: associative list with lists as elements".into()),
        _ => Ok(prefixed("v:", &json::go_text(item))),
    }
}

/// The step that names an item of a keyed list or set; `None` in an atomic list, or if it lacks its keys.
pub(crate) fn item_step(item: &Value, list: &ListSchema) -> Option<Step> {
    (list.list_type != ListType::Atomic).then(|| step_of(&item_key(item, list).ok()?))?
}

/// The items with their keys, sorted by key; `None` if one has no key.
pub(super) fn sorted_items<'a>(items: &'a [Value], list: &ListSchema) -> Option<Vec<(Str, &'a Value)>> {
    let mut keyed = items.iter().map(|item| Some((item_key(item, list).ok()?, item))).collect::<Option<Vec<_>>>()?;
    keyed.sort_by(|a, b| a.0.cmp(&b.0));
    Some(keyed)
}

struct Keys<'a> {
    names: &'a [Str],
    item: &'a Value,
    schema: &'a Schema,
}

impl Keys<'_> {
    fn present(&self) -> impl Iterator<Item = (&str, &Value)> {
        let default = |name| self.schema.object.as_ref()?.field(name)?.key_default.as_ref();
        self.names.iter().filter_map(move |name| Some((name.as_str(), self.item.get(name).or_else(|| default(name))?)))
    }
}

impl Serialize for Keys<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.present())
    }
}
