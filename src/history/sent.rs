//! What a request asked for, and what its refusal objected to.

use crate::{
    log::{Event, Outcome},
    value::{Value, json, yaml},
};

/// The request's body, if it is JSON or YAML.
pub(super) fn body(event: &Event) -> Option<Value> {
    let request = &event.request;
    let as_yaml = || request.content_type.ends_with("yaml").then(|| yaml::parse(&request.body).ok()).flatten();
    json::parse(&request.body).map(|parsed| parsed.value).ok().or_else(as_yaml)
}

/// The fields over which an apply was refused, as its message prints them.
pub(super) fn contested(event: &Event) -> impl Iterator<Item = &str> {
    let causes = match &event.outcome {
        Outcome::Rejected(status) => status.at("details.causes").items(),
        Outcome::Changed(_) | Outcome::Unchanged => &[],
    };
    causes.iter().filter(|cause| cause["reason"] == "FieldManagerConflict").map(|cause| cause["field"].text())
}
