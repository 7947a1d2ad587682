//! The writes to one object, as each diagnosis reads them.

use std::sync::Arc;

use super::Write;
use crate::{
    fields::{FieldSet, Operation, Owner},
    history::{
        Claim,
        editing::{is_default, schema_at},
        owners::claims,
        shape::{content, schema_in_its_time, stored_at},
        text::author,
    },
    log::{Doubt, Event, Marker, Note, ObjectKey, Origin, Revision, Verb},
    projection::{Version, View},
    redact::Redactor,
    schema::SchemaRef,
    value::{FieldPath, Step, Str, Value},
};

/// One object from its creation to its deletion, or the writes that met none under its name.
pub(super) struct Life<'a> {
    pub view: &'a View,
    pub redactor: &'a Redactor,
    /// The writes to every object.
    pub all: &'a [Write],
    /// Every marker of the log, with its place there.
    pub markers: &'a [(usize, Arc<Marker>)],
    /// Its writes with the dry runs of applies. Flux, Terraform and Pulumi send one first, and go no
    /// further if it is refused.
    pub attempts: Vec<&'a Write>,
    pub writes: Vec<&'a Write>,
    pub schema: SchemaRef,
    /// The object at the end of the history, unless it is gone.
    pub live: Option<Arc<Version>>,
}

/// A client's change to an object that was there before and after.
pub(super) struct Edit<'a> {
    pub write: &'a Write,
    pub event: &'a Event,
    pub before: Arc<Version>,
    pub after: Arc<Version>,
}

impl<'a> Life<'a> {
    pub(super) fn new(
        view: &'a View,
        redactor: &'a Redactor,
        all: &'a [Write],
        markers: &'a [(usize, Arc<Marker>)],
        attempts: Vec<&'a Write>,
    ) -> Life<'a> {
        let first = &attempts[0].event;
        let live = view.get(&first.key).filter(|it| it.event.uid == first.uid);
        let latest = attempts.iter().rev().find_map(|write| write.after.as_ref());
        let schema = match live.as_ref().or(latest) {
            Some(version) => schema_in_its_time(view, &version.transient()),
            None => SchemaRef::Deduced,
        };
        let mut writes = attempts.clone();
        writes.retain(|write| !write.event.request.dry_run);
        Life {
            view,
            redactor,
            all,
            markers,
            attempts,
            writes,
            schema,
            live,
        }
    }

    pub(super) fn first(&self) -> &'a Event {
        &self.attempts[0].event
    }

    pub(super) fn key(&self) -> &'a ObjectKey {
        &self.first().key
    }

    /// Its changes, less those of a capture that may be the work of several writes.
    pub(super) fn edits(&self) -> impl Iterator<Item = Edit<'a>> {
        self.writes.iter().filter_map(|&write| {
            let event: &Event = &write.event;
            let is_one_write = event.doubts().all(|it| matches!(it, Doubt::Author(_)));
            event
                .change()
                .filter(|_| is_one_write && event.origin == Origin::Client)?;
            Some(Edit {
                write,
                event,
                before: write.before.as_ref()?.transient(),
                after: write.after.as_ref()?.transient(),
            })
        })
    }

    /// The writes to any object that came after a revision.
    pub(super) fn all_since(&self, revision: Revision) -> &'a [Write] {
        &self.all[self.all.partition_point(|it| it.revision <= revision)..]
    }

    pub(super) fn value<'v>(&'v self, version: &'v Version, path: &FieldPath) -> Option<&'v Value> {
        stored_at(version, &self.schema, &path.0)
    }

    /// A value as a finding may quote it.
    pub(super) fn quoted(&self, version: &Arc<Version>, path: &FieldPath) -> Option<Value> {
        self.value(&self.redactor.version(version), path).cloned()
    }

    /// The server's message in one line, without the diff that it adds for an immutable spec.
    pub(super) fn refusal(&self, event: &Event, status: &Value) -> String {
        let message = self.redactor.refusal(event, status);
        let lines = message.lines().take_while(|line| !line.starts_with("@@ "));
        Vec::from_iter(lines.map(str::trim).filter(|line| !line.is_empty())).join(" ")
    }

    pub(super) fn is_default(&self, version: &Version, path: &FieldPath) -> bool {
        is_default(&content(version), &self.schema, &path.0)
    }
}

impl Edit<'_> {
    /// Whether the two sides are of different versions, whose fields may have other names.
    pub(super) fn changes_version(&self) -> bool {
        self.before.at("apiVersion") != self.after.at("apiVersion")
    }
}

/// Whether a capture made up the verb and the body.
pub(super) fn is_inferred(event: &Event) -> bool {
    event.notes.contains(&Note::InferredRequest)
}

/// Such as `the update by operator`. An audit log does not show which of two types a patch had.
pub(super) fn the_write(event: &Event) -> String {
    let is_logged = event.source_version().is_some();
    match event.verb {
        Verb::Apply => format!("the apply by {}", author(event)),
        _ if is_inferred(event) => format!("a write by {}", author(event)),
        Verb::MergePatch | Verb::StrategicPatch if is_logged => {
            format!("the patch by {}", author(event))
        }
        verb => format!("the {verb} by {}", author(event)),
    }
}

/// What the sender of `event` owns by applying.
pub(super) fn applied_fields(version: &Version, event: &Event) -> FieldSet {
    let mut owners = version.stored.ownership.iter();
    let own = owners.find(|it| it.manager == event.manager && is_applier(&Claim::of(it), event));
    own.map(|own| own.fields.clone()).unwrap_or_default()
}

pub(super) fn is_applier(claim: &Claim, event: &Event) -> bool {
    claim.operation == Operation::Apply
        && claim.manager == event.manager
        && claim.subresource == event.subresource
}

pub(super) fn owners_of(version: &Version, path: &FieldPath) -> Vec<Claim> {
    claims(&version.stored.ownership, |fields| fields.contains(path))
}

/// The key in `fieldsV1` of each step.
pub(super) fn trie_keys(path: &FieldPath) -> Vec<Str> {
    let set = FieldSet::of(path);
    let nodes = std::iter::successors(set.as_value().entries().first(), |(_, node)| {
        node.entries().first()
    });
    nodes.map(|(key, _)| key.clone()).collect()
}

/// Whether anyone owns something inside a field.
fn has_owned_parts(owners: &[Owner], path: &FieldPath) -> bool {
    let keys = trie_keys(path);
    owners.iter().any(|owner| {
        let root = owner.fields.as_value();
        let node = keys.iter().fold(root, |node, key| &node[key.as_str()]);
        !node.is_empty()
    })
}

/// Whether a list or map is atomic. The owners say so even where a capture lacks the schema.
pub(super) fn is_atomic(life: &Life, version: &Version, path: &FieldPath) -> bool {
    let value = life.value(version, path).unwrap_or_default();
    let is_named = matches!(path.0.last(), Some(Step::Field(_)));
    let is_granular_map = schema_at(&life.schema, &path.0)
        .object
        .as_ref()
        .is_some_and(|object| !object.atomic);
    let may_be = !value.items().is_empty() || (!value.entries().is_empty() && !is_granular_map);
    is_named
        && may_be
        && !has_owned_parts(&version.stored.ownership, path)
        && !owners_of(version, path).is_empty()
}

/// Owned fields as a person names them: items whole, and no map or list that only holds others.
pub(super) fn plainly(
    paths: impl IntoIterator<Item = FieldPath>,
    owners: &[Owner],
) -> Vec<FieldPath> {
    let is_holder = |path: &FieldPath| {
        matches!(path.0.last(), Some(Step::Field(_))) && has_owned_parts(owners, path)
    };
    let mut paths = Vec::from_iter(paths.into_iter().filter(|path| !is_holder(path)));
    paths.sort();
    paths.dedup_by(|inner, outer| inner.0.starts_with(&outer.0));
    paths
}
