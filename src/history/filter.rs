//! Which entries of the log a history selects.

use std::{collections::BTreeSet, sync::Arc};

use super::{History, blame, noise::Noise, shape::schema_of};
use crate::{
    log::{Collection, Entry, Event, Marker, ObjectKey, Outcome, Revision, Verb},
    value::{Str, TypedPath},
};

/// What came of a write, without the details.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutcomeKind {
    /// It changed its object.
    Changed,
    /// It was accepted and changed nothing.
    Unchanged,
    /// It was refused.
    Rejected,
}

#[derive(Clone)]
pub(super) enum Filter {
    Collection(Collection),
    /// One object, and perhaps its dependents.
    Object(ObjectKey, Arc<BTreeSet<ObjectKey>>),
    Namespace(Str),
    Actor(Str),
    Manager(Str),
    Verb(Verb),
    Reconcile(Arc<crate::Reconcile>),
    Outcome(OutcomeKind),
    Field(TypedPath),
    NotNoise(Arc<Noise>),
}

impl OutcomeKind {
    fn of(outcome: &Outcome) -> OutcomeKind {
        match outcome {
            Outcome::Changed(_) => OutcomeKind::Changed,
            Outcome::Unchanged => OutcomeKind::Unchanged,
            Outcome::Rejected(_) => OutcomeKind::Rejected,
        }
    }
}

impl History {
    /// Each selected write with the cluster's revision once it was done.
    pub(crate) fn dated_events(&self) -> Vec<(Revision, Arc<Event>)> {
        let event = |(revision, entry): (_, Entry)| Some((revision, entry.as_event()?.clone()));
        self.dated_entries().into_iter().filter_map(event).collect()
    }

    /// Like `dated_events`, with the markers among them.
    pub(crate) fn dated_entries(&self) -> Vec<(Revision, Entry)> {
        let Some(start) = self.view.at(self.after) else {
            return Vec::new();
        };
        let first = start.length().max(self.skipped);
        let mut revision = self.after;
        let dated = (first..)
            .zip(self.view.entries_from(first))
            .filter_map(|(place, entry)| {
                let made = entry.as_event().and_then(|event| event.revision());
                revision = made.unwrap_or_else(|| self.revision_met(place, revision));
                let is_selected = match &entry {
                    Entry::Event(event) => self.selects(revision, event),
                    Entry::Marker(marker) => self.selects_marker(marker),
                };
                is_selected.then_some((revision, entry))
            });
        dated.collect()
    }

    /// The revision that the entry at `place` met. That is the one of the `last` change, but in an
    /// excerpt of a log.
    fn revision_met(&self, place: usize, last: Revision) -> Revision {
        let is_earlier = |revision: u64| {
            let then = self.view.at(Revision(revision));
            then.is_some_and(|then| then.length() <= place)
        };
        let mut met = last.0;
        let mut stride = 1;
        while stride > 0 {
            if is_earlier(met + stride) {
                met += stride;
                stride *= 2;
            } else {
                stride /= 2;
            }
        }
        Revision(met)
    }

    /// A marker is about the whole cluster, so it goes with any choice of objects, and with no
    /// choice of writes.
    fn selects_marker(&self, marker: &Marker) -> bool {
        match marker {
            Marker::Fault(strike) => {
                return self.selects_actor(&strike.actor, strike.object.as_ref());
            }
            Marker::RefusedRead(read) => return self.selects_actor(&read.actor, Some(&read.key())),
            Marker::FailedReconcile(failed) => {
                let key = super::naming::reconciled_key(&self.view, failed);
                return self.selects_actor(&failed.actor, key.as_ref());
            }
            _ => {}
        }
        self.filters.iter().all(|filter| match filter {
            Filter::Collection(_)
            | Filter::Object(..)
            | Filter::Namespace(_)
            | Filter::NotNoise(_) => !Noise::covers_marker(marker),
            _ => false,
        })
    }

    fn selects(&self, revision: Revision, event: &Event) -> bool {
        self.selects_key(&event.key)
            && self.filters.iter().all(|filter| match filter {
                Filter::Collection(_) | Filter::Object(..) | Filter::Namespace(_) => true,
                Filter::Actor(actor) => event.actor == *actor,
                Filter::Manager(manager) => event.manager == *manager,
                Filter::Verb(verb) => event.verb == *verb,
                Filter::Reconcile(reconcile) => event.reconcile() == Some(reconcile),
                Filter::Outcome(outcome) => OutcomeKind::of(&event.outcome) == *outcome,
                Filter::NotNoise(noise) => !noise.covers(event),
                Filter::Field(path) => {
                    let Some(last) = self
                        .view
                        .at(revision)
                        .and_then(|then| then.last(&event.key))
                    else {
                        return false;
                    };
                    let schema = schema_of(&self.view, &last);
                    blame::concerns(path, event, &self.view.transition(last), &schema)
                }
            })
    }

    /// A fault that struck no write has no manager, verb, outcome or field.
    fn selects_actor(&self, who: &Str, object: Option<&ObjectKey>) -> bool {
        object.is_none_or(|key| self.selects_key(key))
            && self.filters.iter().all(|filter| match filter {
                Filter::Actor(actor) => who == actor,
                Filter::Collection(_)
                | Filter::Object(..)
                | Filter::Namespace(_)
                | Filter::NotNoise(_) => true,
                _ => false,
            })
    }

    pub(super) fn selects_key(&self, key: &ObjectKey) -> bool {
        self.filters.iter().all(|filter| match filter {
            Filter::Collection(collection) => key.collection == *collection,
            Filter::Object(only, dependents) => key == only || dependents.contains(key),
            Filter::Namespace(namespace) => key.namespace == *namespace,
            _ => true,
        })
    }
}
