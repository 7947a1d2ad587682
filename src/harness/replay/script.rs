//! A recording as a list of cues: when the subject starts, what the world sends, and where the
//! subject had come to rest.

use std::{collections::BTreeSet, fmt, mem::take, sync::Arc};

use chrono::{DateTime, TimeDelta, Utc};

use super::{Plan, subject::is_by_control_plane};
use crate::{
    Result,
    history::{
        Noise,
        text::{action, title},
    },
    log::{Effect, Entry, Event, Marker, ObjectKey, Origin, Outcome, Revision, Verb},
    projection::View,
};

/// A shorter pause before a write of the world is how long things took, and no wait that anybody
/// meant.
pub(super) const MIN_PAUSE: TimeDelta = TimeDelta::milliseconds(100);
/// A subject was at rest if it was silent for this many times as long as it usually takes to react,
/// within these limits.
const REACTIONS_IN_A_REST: i32 = 20;
const MIN_REST: TimeDelta = TimeDelta::milliseconds(250);
const MAX_REST: TimeDelta = TimeDelta::seconds(1);

pub(super) struct Script {
    /// The cluster before any client wrote.
    pub opening: View,
    /// What its clock read then.
    pub begins: DateTime<Utc>,
    pub cues: Vec<Cue>,
    pub noise: Noise,
}

/// Where a run was when a cue was played.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub revision: Revision,
    pub time: DateTime<Utc>,
}

pub(super) struct Cue {
    pub action: Action,
    pub mark: Mark,
    pub rest: Rest,
    /// Whether the subject can have seen only one new thing since it was last at rest.
    pub has_one_cause: bool,
    /// The objects that the subject changed since the last cue.
    pub changed: BTreeSet<ObjectKey>,
    /// When it made the last of those changes.
    pub changed_at: DateTime<Utc>,
    /// The objects for which it was waiting to try a lost race again.
    pub retrying: BTreeSet<ObjectKey>,
}

/// How sure it is that the subject had finished when a cue came.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rest {
    /// The cue is part of a burst.
    No,
    /// What it had written was its answer to the world so far, but it may have had more to do.
    Likely,
    Certain,
}

pub(super) enum Action {
    Start,
    Send(WorldWrite),
    End,
}

pub(super) struct WorldWrite {
    pub event: Arc<Event>,
    /// The recording just before it.
    pub before: View,
    /// Whether it is a delete that may have been the subject's, since deletes name no manager.
    pub is_unsigned: bool,
}

/// Such as `merge-patch /status of Job shop/backup by job-controller`.
impl fmt::Display for WorldWrite {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let event = &self.event;
        let action = action(event.verb, &event.subresource);
        let object = title(&event.kind, &event.key);
        write!(out, "{action} of {object} by {}", event.actor)
    }
}

impl Cue {
    pub(super) fn write(&self) -> Option<&WorldWrite> {
        match &self.action {
            Action::Send(write) => Some(write),
            Action::Start | Action::End => None,
        }
    }
}

impl Script {
    pub(super) fn of(plan: &Plan) -> Result<Script> {
        let recorded = &plan.recorded;
        let noise = Noise::new(recorded);
        let entries = recorded.entries_from(0);
        let events: Vec<_> = entries
            .iter()
            .filter_map(Entry::as_event)
            .cloned()
            .collect();
        plan.subject
            .check(&events, |event| plan.with_noise || !noise.covers(event))?;
        let setup = events.iter().take_while(|it| it.origin != Origin::Client);
        let revision = setup.filter_map(|event| event.revision()).last();
        let opening = moment(recorded, revision.unwrap_or_default());
        let begins = opening
            .time()
            .max(first_start(&entries[opening.length()..]));
        let mut reader = Reader::new(plan, &noise, &events, &opening, begins);
        for entry in &entries[opening.length()..] {
            match entry {
                Entry::Event(event) => reader.read(event),
                Entry::Marker(it) => reader.has_settled |= matches!(**it, Marker::Settled(_)),
            }
        }
        reader.cue(Action::End, recorded.time(), Rest::Certain);
        Ok(Script {
            cues: reader.cues,
            opening,
            begins,
            noise,
        })
    }

    /// The number of the first cue that came after a change.
    pub(super) fn cue_after(&self, revision: Revision) -> usize {
        self.cues.partition_point(|it| it.mark.revision < revision)
    }
}

struct Reader<'a> {
    plan: &'a Plan,
    noise: &'a Noise,
    /// The actors that sent both the subject's writes and the world's.
    shared_actors: BTreeSet<&'a str>,
    min_rest: TimeDelta,
    cues: Vec<Cue>,
    revision: Revision,
    previous: Option<Arc<Event>>,
    last_cue_at: DateTime<Utc>,
    /// The world's last change.
    world_change: Option<Arc<Event>>,
    has_started: bool,
    has_settled: bool,
    has_one_cause: bool,
    changed: BTreeSet<ObjectKey>,
    changed_at: DateTime<Utc>,
    retrying: BTreeSet<ObjectKey>,
}

impl<'a> Reader<'a> {
    fn new(
        plan: &'a Plan,
        noise: &'a Noise,
        events: &'a [Arc<Event>],
        opening: &View,
        begins: DateTime<Utc>,
    ) -> Reader<'a> {
        let is_subjects = |event: &Event| plan.subject.sent(event);
        let own_names = [plan.subject.name().clone(), plan.subject.live_actor()];
        let shared_actors = events
            .iter()
            .filter(|event| is_subjects(event) && !own_names.contains(&event.actor))
            .map(|event| event.actor.as_str())
            .collect();
        let mut reactions: Vec<_> = events
            .windows(2)
            .filter(|pair| is_subjects(&pair[1]) && pair[1].change().is_some())
            .map(|pair| pair[1].time - pair[0].time)
            .collect();
        reactions.sort();
        let usual = reactions.get(reactions.len() / 2).copied();
        let min_rest = usual.unwrap_or_default().min(MAX_REST) * REACTIONS_IN_A_REST;
        Reader {
            plan,
            noise,
            shared_actors,
            min_rest: min_rest.clamp(MIN_REST, MAX_REST),
            cues: Vec::new(),
            revision: opening.revision(),
            previous: None,
            last_cue_at: begins,
            world_change: None,
            has_started: false,
            has_settled: false,
            has_one_cause: true,
            changed: BTreeSet::new(),
            changed_at: DateTime::default(),
            retrying: BTreeSet::new(),
        }
    }

    fn read(&mut self, event: &Arc<Event>) {
        let is_unsigned = is_delete(event)
            && event.origin == Origin::Client
            && self.shared_actors.contains(event.actor.as_str());
        if self.plan.subject.sent(event) {
            self.read_subjects(event);
        } else if is_resent(event, self.previous.as_deref())
            && !(is_unsigned && event.change().is_none())
        {
            self.read_worlds(event, is_unsigned && self.has_started);
        }
        self.revision = event.revision().unwrap_or(self.revision);
        self.previous = Some(event.clone());
    }

    fn read_subjects(&mut self, event: &Event) {
        if !self.has_started {
            // The log does not say when it started; the latest moment that fits is the world's last
            // write.
            self.cue(Action::Start, self.last_cue_at, Rest::No);
            self.has_started = true;
        }
        if self.noise.covers(event) {
            return;
        }
        if has_lost_a_race(event) {
            self.retrying.insert(event.key.clone());
        } else {
            self.retrying.remove(&event.key);
        }
        if event.change().is_some() {
            self.changed.insert(event.key.clone());
            self.changed_at = event.time;
            self.has_settled = false;
        }
    }

    fn read_worlds(&mut self, event: &Arc<Event>, is_unsigned: bool) {
        let is_news = event.change().is_some() && !self.noise.covers(event);
        let last_change = self.world_change.as_ref().map(|it| it.time);
        let silence = event.time - self.changed_at.max(last_change.unwrap_or_default());
        let has_answered = self.has_one_cause && !self.changed.is_empty();
        let rest = if !is_news || !self.has_started {
            Rest::No
        } else if self.has_settled || silence >= self.min_rest {
            Rest::Certain
        } else if !is_by_control_plane(event) && (silence >= MIN_PAUSE || has_answered) {
            Rest::Likely
        } else {
            Rest::No
        };
        let write = WorldWrite {
            event: event.clone(),
            before: moment(&self.plan.recorded, self.revision),
            is_unsigned,
        };
        self.cue(Action::Send(write), event.time, rest);
        if !is_news {
            return;
        }
        // Before the subject starts, objects of other kinds are the test's setup.
        let is_unlike = |last: &Arc<Event>| last.key.collection != event.key.collection;
        let is_first = event.is_creation() && self.world_change.as_ref().is_none_or(is_unlike);
        self.has_one_cause = rest > Rest::No || (!self.has_started && is_first);
        self.has_settled = false;
        self.world_change = Some(event.clone());
    }

    fn cue(&mut self, action: Action, time: DateTime<Utc>, rest: Rest) {
        let retrying = if rest == Rest::Certain {
            take(&mut self.retrying)
        } else {
            BTreeSet::new()
        };
        self.last_cue_at = time;
        self.cues.push(Cue {
            action,
            mark: Mark {
                revision: self.revision,
                time,
            },
            rest,
            has_one_cause: self.has_one_cause,
            changed: take(&mut self.changed),
            changed_at: self.changed_at,
            retrying,
        });
    }
}

fn moment(recorded: &View, revision: Revision) -> View {
    recorded.at(revision).unwrap_or_else(|| recorded.clone())
}

/// What the clock read when the cluster that the first client wrote to was started.
fn first_start(entries: &[Entry]) -> DateTime<Utc> {
    let before_any_event = entries.iter().take_while(|it| it.as_event().is_none());
    let starts = before_any_event.filter_map(|entry| match entry {
        Entry::Marker(marker) if let Marker::Settings(settings) = **marker => Some(settings.time),
        _ => None,
    });
    starts.last().unwrap_or_default()
}

pub(super) fn is_delete(event: &Event) -> bool {
    matches!(event.verb, Verb::Delete | Verb::DeleteCollection)
}

/// Whether a write named a version or uid that its object no longer had. A conflict between field
/// managers has the same reason, but lists its fields as causes.
pub(super) fn is_stale(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Rejected(status)
        if status["reason"] == "Conflict" && status.nested("details.causes").is_empty())
}

fn has_lost_a_race(event: &Event) -> bool {
    event.fault().is_none() && is_stale(&event.outcome)
}

/// The server does its own work again. A lost race, a missing permission or a fault says nothing
/// about the subject.
fn is_resent(event: &Event, previous: Option<&Event>) -> bool {
    let effect = |event: &Event| event.change().map(|change| change.effect);
    match (event.origin, &event.outcome) {
        (Origin::Fixture, _) => event.is_creation(),
        (Origin::Client, Outcome::Rejected(status)) => {
            event.fault().is_none() && status["code"] != 403 && !is_stale(&event.outcome)
        }
        (Origin::Client, _) => {
            // One delete with no grace period left both marks and removes its object.
            let marked = |it: &Event| {
                (&it.key, &it.request, effect(it))
                    == (&event.key, &event.request, Some(Effect::Modified))
            };
            !(is_delete(event)
                && effect(event) == Some(Effect::Deleted)
                && previous.is_some_and(marked))
        }
        _ => false,
    }
}
