//! Comparing the fields of two states of an object, less what only shows how a run was timed.

use std::collections::BTreeSet;

use super::{
    Difference, Divergence,
    compare::Finding,
    fields,
    object::Comparison,
    owners,
    track::{State, written_in},
};
use crate::{
    history::FieldChange,
    log::Effect,
    value::{FieldPath, Step},
};

/// A field that is drawn anew in each write is looked at this often, which keeps the time linear.
const MAX_FINDINGS_PER_FIELD: usize = 8;

/// Two states to compare, and the states that led to each.
pub(super) struct Stretch<'a> {
    pub cue: usize,
    /// Whether the recorded subject is known to have had no more to do.
    pub is_certain: bool,
    pub recorded: &'a State,
    pub live: &'a State,
    pub recorded_steps: &'a [State],
    pub live_steps: &'a [State],
}

impl<'a> Comparison<'a> {
    pub(super) fn fields(&mut self, stretch: &Stretch<'a>, counts: impl Fn(&[Step]) -> bool) {
        let schema = self.recorded.schema();
        let mut changes = fields::changes(&stretch.recorded.object, &stretch.live.object, schema);
        if !changes.is_empty() {
            let is_subjects = subjects_fields(stretch);
            changes.retain(|change| {
                counts(&change.path.0)
                    && is_subjects(&change.path.0)
                    && self.has_room_for(&change.path)
                    && !self.is_down_to_timing(stretch, change)
            });
        }
        for change in fields::changes_across_keys(changes, schema) {
            let difference = self.difference(stretch, &change);
            self.note_field(stretch, difference, change);
        }
        for change in owners::changes(self, stretch.recorded, stretch.live) {
            if counts(&change.path.0) && self.has_room_for(&change.path) {
                self.note_field(stretch, Difference::OtherOwners, change);
            }
        }
    }

    fn has_room_for(&self, field: &FieldPath) -> bool {
        self.counts
            .get(field)
            .is_none_or(|count| *count < MAX_FINDINGS_PER_FIELD)
    }

    /// Whether the same code could have left the field so.
    fn is_down_to_timing(&self, stretch: &Stretch, change: &FieldChange) -> bool {
        let ahead = self.ahead(stretch, change);
        if stretch.is_certain {
            return ahead.is_some_and(|(later, made)| self.is_timed_alike(later, made));
        }
        let path = &change.path.0[..];
        // A field is not absent from a status that has yet to be written.
        let has_parent = |state| self.live.field(state, &path[..path.len() - 1]).is_some();
        let has_it = |state| {
            self.live.field(state, path) == change.old.as_ref()
                && (change.old.is_some() || has_parent(state))
        };
        ahead.is_some()
            || stretch
                .live_steps
                .iter()
                .chain(self.live.during(stretch.cue + 1..))
                .any(has_it)
    }

    /// If the subject has written what it wrote only later in the recording: those two writes.
    fn ahead<'s>(
        &'s self,
        stretch: &Stretch<'s>,
        change: &FieldChange,
    ) -> Option<(&'s State, &'s State)> {
        let path = &change.path.0;
        let made = stretch
            .live_steps
            .iter()
            .rfind(|state| state.writes(path))?;
        let mut later = self.recorded.during(stretch.cue + 1..).iter();
        let is_same =
            |it: &&State| it.writes(path) && self.recorded.field(it, path) == change.new.as_ref();
        Some((later.find(is_same)?, made))
    }

    fn difference(&self, stretch: &Stretch, change: &FieldChange) -> Difference {
        let path = &change.path.0;
        let [recorded, live] = [stretch.recorded_steps, stretch.live_steps]
            .map(|steps| steps.iter().rfind(|state| state.writes(path)));
        let is_change = |state: &State| !state.version.event.is_creation();
        if self.live.field(stretch.live, path) != change.new.as_ref() {
            // The item has another key.
            return Difference::OtherValue;
        }
        match (recorded.map(is_change), live.map(is_change)) {
            (None | Some(false), Some(true)) if self.ahead(stretch, change).is_some() => {
                self.early(stretch.cue, Effect::Modified)
            }
            (None | Some(false), Some(true)) => Difference::Extra(Effect::Modified),
            (Some(true), None | Some(false)) => Difference::Missing(Effect::Modified),
            _ => Difference::OtherValue,
        }
    }

    fn note_field(&mut self, stretch: &Stretch, difference: Difference, change: FieldChange) {
        *self.counts.entry(change.path.clone()).or_default() += 1;
        let is_writer = |state: &&State| state.writes(&change.path.0);
        let is_new = matches!(difference, Difference::Extra(_) | Difference::Early(..));
        let writer = stretch
            .recorded_steps
            .iter()
            .rfind(is_writer)
            .filter(|_| !is_new);
        let made = stretch
            .live_steps
            .iter()
            .rfind(is_writer)
            .unwrap_or(stretch.live);
        let revision = writer.map_or_else(|| self.place_of(made), |it| it.version.revision);
        let divergence = Divergence {
            is_of_owners: difference == Difference::OtherOwners,
            field: change.path,
            recorded: change.old,
            replayed: change.new,
            ..Divergence::new(revision, &stretch.recorded.version.event, difference)
        };
        let mut finding = Finding::new(stretch.cue, divergence);
        finding.is_racy = self.is_in_a_burst(writer.unwrap_or(made));
        if let Some(writer) = writer.filter(|_| finding.is_racy || !stretch.is_certain) {
            finding = finding.showing_versions_before(writer);
        }
        self.findings.push(finding);
    }
}

/// Tells the fields that the subject wrote in either run. Of an object that it created, those are
/// all that the world has not written since.
fn subjects_fields<'a>(stretch: &Stretch<'a>) -> impl Fn(&[Step]) -> bool + use<'a> {
    let mut written = written_in(stretch.recorded_steps);
    written.extend(written_in(stretch.live_steps));
    let was_created = written.remove(&[][..]);
    let steps = stretch.recorded_steps.iter().chain(stretch.live_steps);
    let changes = steps.filter(|it| !it.by_subject).flat_map(|it| &it.changes);
    let worlds: BTreeSet<_> = changes.map(|change| &change.path.0[..]).collect();
    move |path| {
        fields::overlaps(&written, path) || (was_created && !fields::overlaps(&worlds, path))
    }
}
