//! What a request's refusal objected to.

use crate::{
    log::{Event, Outcome},
    value::Value,
};

/// The fields over which an apply was refused, as its message prints them.
pub(super) fn contested(event: &Event) -> impl Iterator<Item = &str> {
    let causes = match &event.outcome {
        Outcome::Rejected(status) => status.at("details.causes").items(),
        Outcome::Changed(_) | Outcome::Unchanged => &[],
    };
    causes.iter().filter(|cause| cause["reason"] == "FieldManagerConflict").map(|cause| cause["field"].text())
}
