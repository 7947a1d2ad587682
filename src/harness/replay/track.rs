//! The states that one object went through in one run.

use std::{collections::BTreeSet, ops::RangeBounds, sync::Arc};

use super::{Baseline, fields, script::Mark, swaps::Swaps};
use crate::{
    api::Target,
    history::{FieldChange, value_at},
    log::{Effect, Entry, Event, ObjectKey},
    projection::{Version, View},
    schema::SchemaRef,
    value::{Step, Value},
};

/// How far the objects under a key have come: each is created, may be terminating, and is gone.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stage {
    pub incarnation: u32,
    pub phase: Phase,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Present,
    Terminating,
    #[default]
    Gone,
}

impl Stage {
    /// What it takes to get past this stage.
    pub(super) fn next_effect(self) -> Effect {
        match self.phase {
            Phase::Gone => Effect::Created,
            Phase::Present | Phase::Terminating => Effect::Deleted,
        }
    }
}

pub(super) struct State {
    pub version: Arc<Version>,
    /// The number of the first cue after it.
    pub cue: usize,
    pub by_subject: bool,
    pub stage: Stage,
    /// Normalised. After a deletion, it is what the object held last.
    pub object: Value,
    /// From the state before. A creation has none.
    pub changes: Vec<FieldChange>,
}

#[derive(Default)]
pub(super) struct Track {
    pub states: Vec<State>,
    schema: Option<SchemaRef>,
}

/// One of the two runs that are compared.
pub(super) struct Side<'a> {
    pub view: &'a View,
    pub marks: &'a [Mark],
    /// To the recording's names.
    pub swaps: &'a Swaps,
    pub is_subjects: &'a dyn Fn(&Event) -> bool,
}

impl Track {
    pub(super) fn new(baseline: &Baseline, side: &Side, key: &ObjectKey) -> Track {
        let mut track = Track::default();
        for (version, stage) in stages(side.view, key) {
            let schema = track
                .schema
                .get_or_insert_with(|| baseline.schema(&version));
            let object = baseline.normaliser.object(&version, side.swaps, schema);
            let changes = match track.states.last() {
                Some(last) if !version.event.is_creation() => {
                    fields::changes(&last.object, &object, schema)
                }
                _ => Vec::new(),
            };
            track.states.push(State {
                cue: side
                    .marks
                    .partition_point(|it| it.revision < version.revision),
                by_subject: (side.is_subjects)(&version.event),
                version,
                stage,
                object,
                changes,
            });
        }
        track
    }

    pub(super) fn schema(&self) -> &SchemaRef {
        self.schema.as_ref().unwrap_or(&SchemaRef::Deduced)
    }

    /// The states that came just before these cues.
    pub(super) fn during(&self, cues: impl RangeBounds<usize>) -> &[State] {
        let is_before =
            |it: &State| !(cues.start_bound(), std::ops::Bound::Unbounded).contains(&it.cue);
        let rest = &self.states[self.states.partition_point(is_before)..];
        &rest[..rest.partition_point(|it| cues.contains(&it.cue))]
    }

    /// The state when a cue was played.
    pub(super) fn at(&self, cue: usize) -> Option<&State> {
        self.during(..=cue).last()
    }

    pub(super) fn stage_at(&self, cue: usize) -> Stage {
        self.at(cue).map(|state| state.stage).unwrap_or_default()
    }

    /// The state that got past a stage.
    pub(super) fn past(&self, stage: Stage) -> Option<&State> {
        self.states
            .get(self.states.partition_point(|it| it.stage <= stage))
    }

    pub(super) fn field<'a>(&'a self, state: &'a State, path: &[Step]) -> Option<&'a Value> {
        value_at(&state.object, self.schema(), path)
    }
}

impl State {
    /// The fields that the subject wrote to make this state. A creation writes the empty path.
    pub(super) fn written(&self) -> impl Iterator<Item = &[Step]> {
        let whole = self.version.event.is_creation().then_some(&[][..]);
        let fields = self.changes.iter().map(|change| &change.path.0[..]);
        whole.into_iter().chain(fields).filter(|_| self.by_subject)
    }

    pub(super) fn writes(&self, path: &[Step]) -> bool {
        self.written()
            .any(|it| it.starts_with(path) || path.starts_with(it))
    }
}

pub(super) fn written_in(states: &[State]) -> BTreeSet<&[Step]> {
    states.iter().flat_map(State::written).collect()
}

/// The versions that a log has made from a position on.
pub(super) fn changes_since(view: &View, start: usize) -> Vec<Arc<Version>> {
    let entries = view.entries_from(start);
    let made = |event: &Arc<Event>| view.at(event.revision()?)?.last(&event.key);
    entries
        .iter()
        .filter_map(Entry::as_event)
        .filter_map(made)
        .collect()
}

pub(super) fn phase(version: &Version) -> Phase {
    if !version.exists() {
        Phase::Gone
    } else if version.is_terminating() {
        Phase::Terminating
    } else {
        Phase::Present
    }
}

/// The versions under a key, but for those of orphans.
pub(super) fn stages(view: &View, key: &ObjectKey) -> Vec<(Arc<Version>, Stage)> {
    let versions = view.versions(key);
    let incarnations = versions.chunk_by(|a, b| a.incarnation == b.incarnation);
    let mut stages = Vec::new();
    for (versions, incarnation) in incarnations.filter(|it| !is_orphan(view, &it[0])).zip(1..) {
        for version in versions {
            let phase = phase(version);
            stages.push((version.clone(), Stage { incarnation, phase }));
        }
    }
    stages
}

/// Whether an object was created for an owner that had been deleted, or created again for one that
/// was being deleted. Any controller does that when it hears of a child's end before its owner's.
pub(super) fn is_orphan(view: &View, birth: &Version) -> bool {
    let is_over = |reference: &Value| {
        let then = view.at(birth.revision)?;
        let kind = reference["kind"].text();
        let resource = then.resource_of_kind(reference["apiVersion"].text(), kind)?;
        let namespace = if resource.namespaced {
            birth.key().namespace.as_str()
        } else {
            ""
        };
        let owner =
            then.last(&Target::new(&resource, namespace, reference["name"].text()).key())?;
        let is_over = !owner.exists() || (owner.is_terminating() && birth.incarnation > 1);
        Some(is_over && reference["uid"] == *owner.event.uid)
    };
    let owners = birth.metadata()["ownerReferences"].items();
    !owners.is_empty() && owners.iter().all(|it| is_over(it) == Some(true))
}
