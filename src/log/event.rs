//! One write, as the log keeps it.

use std::{fmt, sync::Arc};

use bytes::Bytes;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{Marker, Note, ObjectKey, Revision, Stowed, stored::Stored};
use crate::{
    fields::OwnershipDelta,
    value::{Delta, Str, Value},
};

/// One place in the log. It serialises as a stored record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Entry {
    #[serde(rename = "e")]
    Event(#[serde(with = "Stored")] Arc<Event>),
    #[serde(rename = "m")]
    Marker(#[serde(with = "Stored")] Arc<Marker>),
}

impl Entry {
    pub(crate) fn as_event(&self) -> Option<&Arc<Event>> {
        match self {
            Entry::Event(event) => Some(event),
            Entry::Marker(_) => None,
        }
    }
}

/// A write to one object: who sent what, and what came of it.
///
/// ```
/// # use kube_rewind::Verb;
/// # let cluster =
/// #     include!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/doctests/conflict.rs"));
/// // helm applied `mode: safe`, operator forced `mode: fast`, and helm then got a conflict.
/// let event = &cluster.history().actor("operator").events()[0];
/// assert_eq!(event.verb, Verb::Apply);
/// assert_eq!(event.key.to_string(), "configmaps default/shop");
/// assert_eq!(event.revision(), Some(cluster.revision()));
/// # anyhow::Ok(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// When it happened, by the cluster's clock.
    #[serde(with = "chrono::serde::ts_microseconds")]
    pub time: DateTime<Utc>,
    /// Whether a client sent it.
    pub origin: Origin,
    /// Who sent it: a dedicated client's name, else the User-Agent up to its first slash, else the
    /// user.
    pub actor: Str,
    /// The field manager that it named, or else the one that its User-Agent implies.
    pub manager: Str,
    /// What kind of write it was.
    pub verb: Verb,
    /// The subresource that it went to, or `""`.
    pub subresource: Str,
    /// The object.
    pub key: ObjectKey,
    /// The object's kind, such as `Deployment`.
    pub kind: Str,
    /// The object's uid, or `""` if there was no object.
    pub uid: Str,
    /// The request as it was sent.
    pub request: Request,
    /// What came of it.
    pub outcome: Outcome,
    /// What else is known about it.
    #[serde(default, skip_serializing_if = "<[Note]>::is_empty")]
    pub notes: Box<[Note]>,
}

impl Event {
    /// The change that it made, if it made one.
    pub fn change(&self) -> Option<&Change> {
        match &self.outcome {
            Outcome::Changed(change) => Some(change),
            Outcome::Unchanged | Outcome::Rejected(_) => None,
        }
    }

    pub(crate) fn is_creation(&self) -> bool {
        self.change().is_some_and(|it| it.effect == Effect::Created)
    }

    /// The revision that it took, if it changed something.
    pub fn revision(&self) -> Option<Revision> {
        self.change().map(|change| change.revision)
    }
}

/// Where an event came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Origin {
    /// A client's request.
    Client,
    /// The server's own work that followed from a request, such as allocating an address or
    /// establishing a CRD.
    Server,
    /// A fixture.
    Fixture,
    /// What every new cluster has, such as the `default` namespace.
    Bootstrap,
}

/// The kind of a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Verb {
    /// `POST`.
    Create,
    /// `PUT`.
    Update,
    /// A JSON patch.
    JsonPatch,
    /// A JSON merge patch.
    MergePatch,
    /// A strategic merge patch.
    StrategicPatch,
    /// Server-side apply.
    Apply,
    /// `DELETE` of one object.
    Delete,
    /// `DELETE` of a collection, which is one event for each object.
    DeleteCollection,
    /// A fixture, stored as given.
    Seed,
}

impl Verb {
    /// The media type of its body, where that is JSON.
    pub(crate) fn media_type(self) -> &'static str {
        match self {
            Verb::Apply => "application/apply-patch+yaml",
            Verb::JsonPatch => "application/json-patch+json",
            Verb::MergePatch => "application/merge-patch+json",
            Verb::StrategicPatch => "application/strategic-merge-patch+json",
            _ => "application/json",
        }
    }
}

impl fmt::Display for Verb {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Verb::Create => "create",
            Verb::Update => "update",
            Verb::JsonPatch => "json-patch",
            Verb::MergePatch => "merge-patch",
            Verb::StrategicPatch => "strategic-patch",
            Verb::Apply => "apply",
            Verb::Delete => "delete",
            Verb::DeleteCollection => "delete-collection",
            Verb::Seed => "seed",
        })
    }
}

/// A request as it was sent, less its credentials. It is empty where no client sent one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    /// The path and query.
    pub uri: Str,
    /// The body's media type.
    pub content_type: Str,
    /// The body.
    pub body: Stowed<Bytes>,
    /// Whether it asked for a dry run.
    pub dry_run: bool,
}

/// What came of a write.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    /// It changed the object, and took a revision.
    Changed(Change),
    /// It was accepted and changed nothing.
    Unchanged,
    /// It was refused with this `Status`.
    Rejected(Value),
}

/// The facts of one change. Folding them needs no merging, defaulting or validation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// The revision that it took.
    pub revision: Revision,
    /// Whether the object came, changed or went.
    pub effect: Effect,
    /// Boxed, so that an event whose deltas are stowed is small.
    pub(crate) deltas: Stowed<Box<Deltas>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Deltas {
    /// To the object apart from its status, `resourceVersion` and `managedFields`.
    pub object: Option<Delta>,
    pub status: Option<Delta>,
    pub ownership: Option<OwnershipDelta>,
}

/// The type of a change, as a watch would report it: what it did to its object.
#[doc(alias = "EventType")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effect {
    /// It did not exist before.
    Created,
    /// It exists before and after.
    Modified,
    /// It no longer exists.
    Deleted,
}
