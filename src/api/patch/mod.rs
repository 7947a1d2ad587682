//! The three patch types that are not an apply.

mod json;
mod strategic;

pub(crate) use json::at_pointer;
pub(super) use json::json_patch;
pub(super) use strategic::strategic_patch;

use crate::value::Value;

/// JSON merge patch (RFC 7386).
pub(super) fn merge_patch(target: &mut Value, patch: &Value) {
    let Value::Map(patch) = patch else { return *target = patch.clone() };
    let target = target.map_mut();
    target.prepare(patch.entries().iter().map(|(key, value)| (key, !value.is_null())));
    for (key, value) in patch.entries() {
        if value.is_null() {
            target.remove(key);
        } else {
            merge_patch(target.slot(key.clone()), value);
        }
    }
}
