//! What a correct controller writes down about the way that it went, which faults rightly change.

use super::{difference::Difference, words::Words};
use crate::value::{Step, Value};

/// How the keys end that count a controller's own work.
const TALLIES: Words = Words(
    "reconciles reconciliations reconcilecount reconciliationcount retries retrycount attempts \
     attemptcount failures failurecount errors errorcount syncs synccount polls checks",
);
const MISHAPS: Words = Words("fail error degraded stalled retrying");
/// In a reason or message that says which of two equal ways a reconcile took.
const WAYS: Words = Words("created exists unchanged adopted uptodate");
const UNFINISHED: Words = Words("pending creating waiting progressing provisioning initializing");

/// Whether a field is of the sort in which a controller keeps a record of what has happened.
pub(super) fn is_bookkeeping(field: &str) -> bool {
    field.starts_with(".status") || field.contains(".annotations") || field.ends_with(".metadata")
}

/// Whether a difference in a status only tells of retries.
pub(super) fn is_incidental(difference: &Difference) -> bool {
    let [Step::Field(first), .., Step::Field(key)] = &difference.path[..] else {
        return false;
    };
    let Difference { usual, found, .. } = difference;
    let is_count = |it: &Value| it.is_null() || it.as_int().is_some();
    let tells_a_way = || {
        let texts = usual.as_str().zip(found.as_str());
        texts.is_some_and(|(a, b)| {
            WAYS.find(a) != WAYS.find(b) && !MISHAPS.are_in(b) && !UNFINISHED.are_in(b)
        })
    };
    first == "status"
        && ((TALLIES.end(key) && is_count(usual) && is_count(found))
            || (MISHAPS.are_in(key) && *found == "<time>")
            || (matches!(key.as_str(), "reason" | "message") && tells_a_way()))
}

/// A condition such as `Degraded` that is false again says no more than one that never was there.
pub(super) fn drop_cleared_conditions(object: &mut Value) {
    let is_cleared = |it: &Value| it["status"] == "False" && MISHAPS.are_in(it["type"].text());
    let conditions = object["status"]["conditions"].items();
    if conditions.iter().any(is_cleared) {
        let others = conditions.iter().filter(|it| !is_cleared(it));
        let others = Value::from_iter(others.cloned());
        match others.is_empty() {
            true => drop(object.remove("status.conditions")),
            false => object.set("status.conditions", others),
        }
    }
}
