//! A recording as a list of cues: when the subject starts, what the world sends, and what must have happened first.

use std::{collections::BTreeSet, sync::Arc};

use chrono::{DateTime, Utc};
use rustc_hash::FxHashMap;

use super::Plan;
use crate::{
    Error, Result,
    history::Noise,
    log::{Effect, Event, ObjectKey, Origin, Outcome, Revision, Verb},
    projection::View,
    value::Str,
};

/// Whose writes are made again by running code.
#[derive(Clone)]
pub(crate) enum Subject {
    Actor(Str),
    Manager(Str),
}

impl Subject {
    pub(super) fn sent(&self, event: &Event) -> bool {
        event.origin == Origin::Client && self.name_in(event) == self.name()
    }

    fn name(&self) -> &Str {
        let (Subject::Actor(name) | Subject::Manager(name)) = self;
        name
    }

    fn name_in<'a>(&self, event: &'a Event) -> &'a Str {
        if matches!(self, Subject::Actor(_)) { &event.actor } else { &event.manager }
    }

    /// The subject's name in the replay, which no write of the world has.
    pub(super) fn live_actor(&self) -> Str {
        match self {
            Subject::Actor(name) => name.clone(),
            Subject::Manager(name) => format!("{name} (replayed)").into(),
        }
    }
}

pub(super) struct Script {
    /// The cluster before any client wrote.
    pub opening: View,
    pub cues: Vec<Cue>,
}

/// For each family of objects that the subject changed since the last cue, how many changes it has made to it in all.
type Counts = Vec<(ObjectKey, usize)>;

pub(super) enum Cue {
    Start(DateTime<Utc>),
    Send(WorldWrite),
    End(DateTime<Utc>, Counts),
}

pub(super) struct WorldWrite {
    pub event: Arc<Event>,
    /// The recording just before it.
    pub before: View,
    /// The recording's revision once it was done.
    pub revision: Revision,
    counts: Counts,
}

impl Cue {
    pub(super) fn timing(&self) -> (DateTime<Utc>, &[(ObjectKey, usize)]) {
        match self {
            Cue::Start(time) => (*time, &[]),
            Cue::Send(write) => (write.event.time, &write.counts),
            Cue::End(time, counts) => (*time, counts),
        }
    }
}

impl Script {
    pub(super) fn of(plan: &Plan) -> Result<Script> {
        let (recorded, noise) = (&plan.recorded, Noise::new(&plan.recorded));
        let events: Vec<_> = recorded.entries_from(0).iter().filter_map(|entry| entry.as_event().cloned()).collect();
        if !events.iter().any(|event| plan.subject.sent(event) && (plan.with_noise || !noise.covers(event))) {
            let clients = events.iter().filter(|event| event.origin == Origin::Client && !plan.subject.sent(event));
            let others: BTreeSet<_> = clients.map(|event| plan.subject.name_in(event).to_string()).collect();
            return Err(Error::NothingToReplay {
                subject: plan.subject.name().to_string(),
                others: others.into_iter().collect(),
            });
        }
        let at = |revision| recorded.at(revision).unwrap_or_else(|| recorded.clone());
        let (setup, events) = events.split_at(events.iter().take_while(|event| event.origin != Origin::Client).count());
        let mut revision = setup.iter().rev().find_map(|event| event.revision()).unwrap_or_default();
        let mut script = Script { opening: at(revision), cues: Vec::new() };
        let (mut totals, mut counts, mut has_started) = (FxHashMap::<_, usize>::default(), Counts::new(), false);
        let mut time = script.opening.time();

        for (place, event) in events.iter().enumerate() {
            let before = revision;
            revision = event.revision().unwrap_or(revision);
            if plan.subject.sent(event) {
                // The log does not say when it started; the latest moment that fits is the world's last write.
                script.cues.extend((!std::mem::replace(&mut has_started, true)).then_some(Cue::Start(time)));
                if event.change().is_some() && !noise.covers(event) {
                    let family = family(recorded, event);
                    let total = totals.entry(family.clone()).or_default();
                    *total += 1;
                    counts.push((family, *total));
                }
            } else if is_resent(event, place.checked_sub(1).map(|place| &*events[place])) {
                let counts = std::mem::take(&mut counts);
                script.cues.push(Cue::Send(WorldWrite { event: event.clone(), before: at(before), revision, counts }));
                time = event.time;
            }
        }
        script.cues.push(Cue::End(recorded.time(), counts));
        Ok(script)
    }
}

/// The server does its own work again. A lost race or a missing permission says nothing about the subject.
fn is_resent(event: &Event, previous: Option<&Event>) -> bool {
    let effect = |event: &Event| event.change().map(|change| change.effect);
    match (event.origin, &event.outcome) {
        (Origin::Fixture, _) => effect(event) == Some(Effect::Created),
        (Origin::Client, Outcome::Rejected(status)) => {
            status["code"] != 403 && !status["message"].text().contains("the object has been modified")
        }
        (Origin::Client, _) => {
            // One delete with no grace period left both marks and removes its object.
            let marked =
                |it: &Event| (&it.key, &it.request, effect(it)) == (&event.key, &event.request, Some(Effect::Modified));
            let is_delete = matches!(event.verb, Verb::Delete | Verb::DeleteCollection);
            !(is_delete && effect(event) == Some(Effect::Deleted) && previous.is_some_and(marked))
        }
        _ => false,
    }
}

/// An object's key, with the prefix in place of a generated name.
fn family(view: &View, event: &Event) -> ObjectKey {
    let prefix = view.last(&event.key).map(|version| version.metadata()["generateName"].to_str());
    ObjectKey {
        name: prefix.filter(|prefix| !prefix.is_empty()).unwrap_or_else(|| event.key.name.clone()),
        ..event.key.clone()
    }
}

/// How many changes the subject has made in the replay.
pub(super) struct Tally {
    actor: Str,
    counted: usize,
    made: FxHashMap<ObjectKey, usize>,
}

impl Tally {
    pub(super) fn after(opening: &View, actor: &Str) -> Tally {
        Tally { actor: actor.clone(), counted: opening.length(), made: FxHashMap::default() }
    }

    /// Strikes out the families in which the subject has caught up, and returns whether none is left.
    pub(super) fn has_paid(&mut self, live: &View, owed: &mut FxHashMap<ObjectKey, usize>) -> bool {
        for entry in live.entries_from(std::mem::replace(&mut self.counted, live.length())) {
            if let Some(event) = entry.as_event().filter(|event| event.actor == self.actor && event.change().is_some())
            {
                *self.made.entry(family(live, event)).or_default() += 1;
            }
        }
        owed.retain(|family, count| self.made.get(family).is_none_or(|made| made < count));
        owed.is_empty()
    }
}
