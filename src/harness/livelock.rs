//! Telling a controller that is busy from one that will never stop, and naming what it keeps
//! writing.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use rustc_hash::FxHashMap;

use crate::{
    Error, Result,
    history::{Noise, text::manager_of},
    log::{Effect, Event, ObjectKey},
    projection::View,
    store::Store,
    value::{Map, Value},
};

/// No controller needs this many changes to one object to get it right.
const MAX_CHANGES: usize = 500;
/// Besides these for each other object that is written, since a parent's status may follow its
/// children one by one.
const CHANGES_FOR_EACH_OBJECT: usize = 5;
/// Nor this many writes of any outcome to one object at one instant, or new objects from one
/// `generateName`.
const MAX_WRITES: usize = 5000;

/// The writes of one wait.
pub(super) struct Writes {
    head: View,
    objects: FxHashMap<ObjectKey, Tally>,
    maxima: Maxima,
}

#[derive(Default)]
struct Tally {
    writes: usize,
    changes: usize,
    /// The time of the last write, and how many of the above were made then.
    instant: DateTime<Utc>,
    writes_at_once: usize,
    changes_at_once: usize,
}

impl Tally {
    fn count(&mut self, time: DateTime<Utc>, is_change: bool) -> &Tally {
        if self.instant != time {
            self.instant = time;
            self.writes_at_once = 0;
            self.changes_at_once = 0;
        }
        self.writes += 1;
        self.writes_at_once += 1;
        self.changes += usize::from(is_change);
        self.changes_at_once += usize::from(is_change);
        self
    }
}

#[derive(Default)]
struct Maxima {
    changes: usize,
    changes_at_once: usize,
    writes_at_once: usize,
    /// New objects from one `generateName`.
    siblings: usize,
}

/// For a create with a generated name, a key that stands for all names with its prefix.
fn generated_from(head: &View, event: &Event) -> Option<ObjectKey> {
    let created = (event.change()?.effect == Effect::Created).then(|| head.last(&event.key))??;
    Some(ObjectKey {
        name: format!("{}*", created.metadata()["generateName"].as_str()?).into(),
        ..event.key.clone()
    })
}

impl Writes {
    pub(super) fn after(head: &View) -> Writes {
        Writes {
            head: head.clone(),
            objects: FxHashMap::default(),
            maxima: Maxima::default(),
        }
    }

    /// Counts what is new, and returns whether any of it is a change that matters.
    pub(super) fn take_in(&mut self, store: &Store) -> Result<bool> {
        let head = store.head();
        let seen = self.head.length();
        if head.length() == seen {
            return Ok(false);
        }
        let entries = store.entries_from(seen)?;
        let mut has_changed = false;
        self.head = head.clone();
        for event in entries
            .iter()
            .take(head.length() - seen)
            .filter_map(|entry| entry.as_event())
        {
            let is_change = event.change().is_some() && !Noise::is_heartbeat(&head, &event.key);
            let tally = self
                .objects
                .entry(event.key.clone())
                .or_default()
                .count(event.time, is_change);
            self.maxima.changes = self.maxima.changes.max(tally.changes);
            self.maxima.writes_at_once = self.maxima.writes_at_once.max(tally.writes_at_once);
            self.maxima.changes_at_once = self.maxima.changes_at_once.max(tally.changes_at_once);
            has_changed |= is_change;
            if let Some(prefix) = generated_from(&head, event).filter(|_| is_change) {
                let siblings = self
                    .objects
                    .entry(prefix)
                    .or_default()
                    .count(event.time, true);
                self.maxima.siblings = self.maxima.siblings.max(siblings.writes);
                self.maxima.writes_at_once =
                    self.maxima.writes_at_once.max(siblings.writes_at_once);
            }
        }
        Ok(has_changed)
    }

    pub(super) fn check(&self, only_at_once: bool) -> Result<()> {
        let (changes, writes) = match only_at_once {
            true => (self.maxima.changes_at_once, self.maxima.writes_at_once),
            false => (
                self.maxima.changes,
                self.maxima.writes_at_once.max(self.maxima.siblings),
            ),
        };
        let most_changes =
            MAX_CHANGES + CHANGES_FOR_EACH_OBJECT * self.objects.len().saturating_sub(1);
        if changes > most_changes || writes > MAX_WRITES {
            return Err(Error::NotSettling(format!(
                "the writes never stop{}",
                self.busiest()
            )));
        }
        Ok(())
    }

    /// A line for each of the most written objects, with the writers and fields of its latest
    /// changes.
    pub(super) fn busiest(&self) -> String {
        let mut objects: Vec<_> = self.objects.iter().collect();
        objects.sort_by_key(|(key, tally)| (std::cmp::Reverse(tally.writes), *key));
        let lines = objects.into_iter().take(5).map(|(key, tally)| {
            let mut writers = BTreeSet::new();
            let mut fields = BTreeSet::new();
            for pair in self
                .head
                .versions(key)
                .windows(2)
                .rev()
                .take(tally.changes.min(10))
            {
                writers.insert(writer(&pair[1].event));
                changed_fields(&pair[0].bare(), &pair[1].bare(), "", &mut fields);
            }
            let join = |names: BTreeSet<String>| Vec::from_iter(names).join(", ");
            let latest = if writers.is_empty() {
                String::new()
            } else {
                format!("; lately {} by {}", join(fields), join(writers))
            };
            format!(
                "\n  {key}: {} writes, {} of them changes{latest}",
                tally.writes, tally.changes
            )
        });
        lines.collect()
    }
}

/// Two actors can share a field manager, as two versions of one operator do.
fn writer(event: &Event) -> String {
    let actor = &event.actor;
    let manager = manager_of(event);
    if manager == actor {
        format!("{actor:?}")
    } else {
        format!("{actor:?} as {manager:?}")
    }
}

fn changed_fields(old: &Value, new: &Value, path: &str, fields: &mut BTreeSet<String>) {
    if old.as_map().is_some() && new.as_map().is_some() {
        for (key, old, new) in Map::zip(old.entries(), new.entries()) {
            changed_fields(
                old.unwrap_or_default(),
                new.unwrap_or_default(),
                &format!("{path}.{key}"),
                fields,
            );
        }
    } else if old != new && !matches!(path, ".metadata.resourceVersion" | ".metadata.generation") {
        fields.insert(crate::history::text::printable(path).into_owned());
    }
}
