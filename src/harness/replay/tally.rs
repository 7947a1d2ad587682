//! What the subject has yet to do before the next cue, and how long that is worth waiting for.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Baseline, fields,
    pairs::Pairs,
    script::{Rest, is_delete},
    track::{Phase, State, Track, phase, written_in},
};
use crate::{
    history::value_at,
    log::{Collection, Event, ObjectKey},
    projection::View,
    value::Str,
};

/// How long to wait for an object that is not as it was in the recording.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Timeout {
    /// The recorded state may be one that this run skips.
    Brief,
    /// The subject has written another value, which may not be its last word.
    UntilQuiet,
    /// It has not written at all, and may only be short of CPU.
    Full,
}

/// What is owed: the most that any object is worth, and a count that goes up on any progress.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Debt {
    pub timeout: Timeout,
    progress: usize,
}

pub(super) struct Tally<'a> {
    baseline: &'a Baseline<'a>,
    pub pairs: Pairs<'a>,
    cue: usize,
    /// The first of the cues whose recorded changes are due.
    since: usize,
    /// The cues that followed the last likely rest, and the last certain one.
    after_likely: usize,
    after_certain: usize,
    /// By their keys in the recording.
    owed: FxHashMap<ObjectKey, Timeout>,
    counts: [usize; 3],
    progress: usize,
    /// The objects that the subject has changed since the last cue.
    changed: FxHashSet<ObjectKey>,
    /// How many it has created since then, under names that the recording lacks.
    strays: FxHashMap<Collection, usize>,
    /// The uids that it has deleted.
    deleted: FxHashSet<Str>,
}

impl<'a> Tally<'a> {
    pub(super) fn new(baseline: &'a Baseline<'a>) -> Tally<'a> {
        Tally {
            baseline,
            pairs: Pairs::new(baseline),
            cue: 0,
            since: 0,
            after_likely: 0,
            after_certain: 0,
            owed: FxHashMap::default(),
            counts: [0; 3],
            progress: 0,
            changed: FxHashSet::default(),
            strays: FxHashMap::default(),
            deleted: FxHashSet::default(),
        }
    }

    /// Goes on to the next cue. What is still owed is forgiven until the next rest.
    pub(super) fn expect(&mut self, cue: usize, live: &View) {
        let cues = &self.baseline.script.cues;
        self.cue = cue;
        self.since = match cues[cue].rest {
            Rest::No => cue,
            Rest::Likely => std::mem::replace(&mut self.after_likely, cue + 1),
            Rest::Certain => {
                self.after_likely = cue + 1;
                std::mem::replace(&mut self.after_certain, cue + 1)
            }
        };
        // Clearing would take as long as the largest that they have been.
        self.owed = FxHashMap::default();
        self.changed = FxHashSet::default();
        self.strays.clear();
        self.counts = [0; 3];
        self.take_in(live);
        let due: BTreeSet<_> = cues[self.since..=cue]
            .iter()
            .flat_map(|it| &it.changed)
            .collect();
        for key in due {
            self.assess(key, live);
        }
    }

    pub(super) fn debt(&mut self, live: &View) -> Option<Debt> {
        self.take_in(live);
        let mut timeouts = [Timeout::Full, Timeout::UntilQuiet, Timeout::Brief].into_iter();
        Some(Debt {
            timeout: timeouts.find(|it| self.counts[*it as usize] > 0)?,
            progress: self.progress,
        })
    }

    /// The objects that the subject has not touched, although it had by now in the recording.
    #[cfg(feature = "cli")]
    pub(super) fn untouched(&self) -> impl Iterator<Item = &ObjectKey> {
        let owed = self.owed.iter();
        owed.filter_map(|(key, timeout)| (*timeout == Timeout::Full).then_some(key))
    }

    /// Whether the subject has made this recorded delete.
    pub(super) fn has_made(&mut self, delete: &Event, live: &View) -> bool {
        self.take_in(live);
        self.deleted
            .contains(&*self.pairs.to_live.text(&delete.uid))
    }

    pub(super) fn take_in(&mut self, live: &View) {
        let mut stale = BTreeSet::new();
        for version in self.pairs.take_in(live) {
            let event = &version.event;
            if !self.baseline.is_subjects(event) {
                continue;
            }
            if is_delete(event) {
                self.deleted.insert(event.uid.clone());
            }
            if event.is_creation() && self.pairs.has_stray_for(&event.key) {
                let count = self.strays.entry(event.key.collection.clone()).or_default();
                *count += 1;
                self.progress += usize::from(*count <= self.owed.len());
                if *count == 1 {
                    stale.extend(self.owed.keys().cloned());
                }
            }
            if let Some(key) = self.pairs.recorded_key(&event.key) {
                self.changed.insert(key.clone());
                stale.extend(self.owed.contains_key(key).then(|| key.clone()));
            }
        }
        for key in stale {
            self.assess(&key, live);
        }
    }

    fn assess(&mut self, key: &ObjectKey, live: &View) {
        let track = self.baseline.tracks.get(key);
        let timeout = track.and_then(|track| self.timeout(key, track, live));
        let before = match timeout {
            Some(timeout) => {
                self.counts[timeout as usize] += 1;
                self.owed.insert(key.clone(), timeout)
            }
            None => self.owed.remove(key),
        };
        if let Some(before) = before {
            self.counts[before as usize] -= 1;
        }
        // A subject that writes for ever without getting closer must not hold the replay up.
        self.progress += usize::from(timeout < before);
    }

    fn timeout(&self, key: &ObjectKey, track: &Track, live: &View) -> Option<Timeout> {
        let due = track.during(self.since..=self.cue);
        let last = due.iter().rfind(|state| state.by_subject)?;
        let is_unborn = |it: &State| {
            it.by_subject
                && it.version.event.is_creation()
                && !self.pairs.is_paired(&it.version.event)
        };
        if due.iter().any(is_unborn) {
            let is_renamed = self.pairs.has_stray_for(key);
            return Some(if is_renamed {
                Timeout::UntilQuiet
            } else {
                Timeout::Full
            });
        }
        let now = live.last(self.pairs.live_key(key)?)?;
        if self.pairs.to_live.text(&last.version.event.uid) != *now.event.uid || !now.exists() {
            return None;
        }
        if phase(&now) < last.stage.phase {
            return Some(Timeout::Full);
        }
        let target = track
            .at(self.cue)
            .filter(|it| it.stage.phase != Phase::Gone)?;
        let mut written = written_in(due);
        // An object is created with all its fields at once.
        written.remove(&[][..]);
        if written.is_empty() {
            return None;
        }
        let schema = track.schema();
        let object = self
            .baseline
            .normaliser
            .object(&now, &self.pairs.to_recorded, schema);
        let mut missing = fields::changes(&target.object, &object, schema);
        missing.retain(|change| fields::overlaps(&written, &change.path.0));
        let rest = self.baseline.script.cues[self.cue].rest;
        let before = self.since.checked_sub(1).and_then(|cue| track.at(cue));
        let before = before.unwrap_or(&due[0]);
        let is_untouched = |path| value_at(&object, schema, path) == track.field(before, path);
        // In a burst, nobody waits for a status.
        let matters = |path| rest > Rest::No || !fields::is_in_status(path);
        if missing.is_empty() {
            None
        } else if missing
            .iter()
            .any(|it| matters(&it.path.0) && is_untouched(&it.path.0))
        {
            Some(Timeout::Full)
        } else if rest == Rest::Certain {
            Some(Timeout::UntilQuiet)
        } else {
            (rest == Rest::Likely || !self.changed.contains(key)).then_some(Timeout::Brief)
        }
    }
}
