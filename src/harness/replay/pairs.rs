//! Which object of a replay stands for which of the recording, whatever names the two were given.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Baseline, fields,
    swaps::Swaps,
    track::{changes_since, is_orphan},
};
use crate::{
    history::allocated,
    log::{Collection, Event, ObjectKey, Revision},
    projection::{Version, View},
    value::{Str, Value},
};

/// How many objects are tried in the search for the most similar one, which keeps pairing linear.
const MAX_CANDIDATES: usize = 32;
const GENERATED_SUFFIX: usize = 5;

/// What two creations can have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Key(ObjectKey),
    /// All but a generated name.
    Content(Collection, Value),
    /// The prefix of a generated name, and the owners.
    Family(ObjectKey, Value),
    /// The kind and namespace.
    Place(Collection, Str),
}

pub(super) struct Pairs<'a> {
    baseline: &'a Baseline<'a>,
    pub to_live: Swaps,
    pub to_recorded: Swaps,
    /// The subject's recorded creations, oldest first. Those that have been paired are passed over.
    candidates: BTreeMap<Likeness, VecDeque<Arc<Version>>>,
    /// Its new creations that are like none of those, by kind and namespace.
    strays: BTreeMap<Likeness, VecDeque<Arc<Version>>>,
    /// The recorded uids that have been paired.
    paired: FxHashSet<Str>,
    /// When the recording first gave an object each name.
    first_named: FxHashMap<Str, Revision>,
    live_keys: FxHashMap<ObjectKey, ObjectKey>,
    recorded_keys: FxHashMap<ObjectKey, ObjectKey>,
    /// The recorded and new creations whose names the subject chose, and chose differently.
    pub renamed: Vec<[Arc<Version>; 2]>,
    /// How much of the live log has been taken in.
    seen: usize,
}

impl<'a> Pairs<'a> {
    pub(super) fn new(baseline: &'a Baseline<'a>) -> Pairs<'a> {
        let mut pairs = Pairs {
            baseline,
            to_live: Swaps::default(),
            to_recorded: Swaps::default(),
            candidates: BTreeMap::new(),
            strays: BTreeMap::new(),
            paired: FxHashSet::default(),
            first_named: FxHashMap::default(),
            live_keys: FxHashMap::default(),
            recorded_keys: FxHashMap::default(),
            renamed: Vec::new(),
            seen: baseline.script.opening.length(),
        };
        let recorded = &baseline.plan.recorded;
        for birth in changes_since(recorded, 0) {
            let name = birth.key().name.clone();
            pairs.first_named.entry(name).or_insert(birth.revision);
            if birth.event.is_creation()
                && baseline.was_subjects(&birth.event)
                && !is_orphan(recorded, &birth)
            {
                let mut likenesses = pairs.likenesses(&birth);
                likenesses.push(pairs.place(&birth));
                for likeness in likenesses {
                    let candidates = pairs.candidates.entry(likeness).or_default();
                    candidates.push_back(birth.clone());
                }
            }
        }
        pairs
    }

    /// `None` if the object under that key stands for another.
    pub(super) fn live_key<'k>(&'k self, recorded: &'k ObjectKey) -> Option<&'k ObjectKey> {
        let same = || (!self.recorded_keys.contains_key(recorded)).then_some(recorded);
        self.live_keys.get(recorded).or_else(same)
    }

    /// `None` if the object under that key has another standing for it.
    pub(super) fn recorded_key<'k>(&'k self, live: &'k ObjectKey) -> Option<&'k ObjectKey> {
        let same = || (!self.live_keys.contains_key(live)).then_some(live);
        self.recorded_keys.get(live).or_else(same)
    }

    /// Whether the subject has created an object that may yet be taken for this recorded one.
    pub(super) fn has_stray_for(&self, recorded: &ObjectKey) -> bool {
        let place = Likeness::Place(recorded.collection.clone(), recorded.namespace.clone());
        self.strays.contains_key(&place)
    }

    pub(super) fn is_paired(&self, recorded: &Event) -> bool {
        self.paired.contains(&recorded.uid)
    }

    /// Pairs what the subject has created since the last call, and returns all the new changes.
    pub(super) fn take_in(&mut self, live: &View) -> Vec<Arc<Version>> {
        let changes = changes_since(live, std::mem::replace(&mut self.seen, live.length()));
        for version in &changes {
            if version.event.is_creation()
                && self.baseline.is_subjects(&version.event)
                && !is_orphan(live, version)
            {
                let mut likenesses = self.likenesses(version).into_iter();
                match likenesses.find_map(|it| self.most_similar(&it, version, |_| true)) {
                    Some(recorded) => self.join(&recorded, version),
                    None => {
                        let strays = self.strays.entry(self.place(version)).or_default();
                        strays.push_back(version.clone());
                    }
                }
            }
            if version.event.kind == "Service" {
                self.join_addresses(live, version.key());
            }
        }
        changes
    }

    /// Takes strays for the creations that were due by a cue and did not come. This waits until
    /// then, so that an extra object does not take the place of one that is only late.
    pub(super) fn adopt_strays(&mut self, cue: usize) {
        let due = self.baseline.script.cues[cue].mark.revision;
        for (place, mut strays) in std::mem::take(&mut self.strays) {
            while let Some(stray) = strays.front()
                && let Some(recorded) = self.most_similar(&place, stray, |it| it.revision <= due)
            {
                if !(is_generated(&recorded) && is_generated(stray)) {
                    self.renamed.push([recorded.clone(), stray.clone()]);
                }
                self.join(&recorded, stray);
                strays.pop_front();
            }
            if !strays.is_empty() {
                self.strays.insert(place, strays);
            }
        }
    }

    pub(super) fn join(&mut self, recorded: &Version, live: &Version) {
        self.paired.insert(recorded.event.uid.clone());
        self.swap(&recorded.event.uid, &live.event.uid);
        if recorded.key() == live.key() {
            return;
        }
        self.live_keys
            .insert(recorded.key().clone(), live.key().clone());
        self.recorded_keys
            .insert(live.key().clone(), recorded.key().clone());
        // A child often has its parent's name, and the parent keeps it.
        let name = &recorded.key().name;
        if self.first_named.get(name) == Some(&recorded.revision) {
            self.swap(name, &live.key().name);
        }
    }

    fn join_addresses(&mut self, live: &View, key: &ObjectKey) {
        let Some(recorded_key) = self.recorded_key(key) else {
            return;
        };
        let mut recorded = allocated(&self.baseline.plan.recorded.versions(recorded_key));
        for new in allocated(&live.versions(key)) {
            if let Some(at) = recorded.iter().position(|old| old.what == new.what) {
                self.swap(&recorded.remove(at).drawn, &new.drawn);
            }
        }
    }

    fn swap(&mut self, recorded: &str, live: &str) {
        self.to_live.insert(recorded, live);
        self.to_recorded.insert(live, recorded);
    }

    fn content(&self, birth: &Version, swaps: &Swaps) -> Value {
        let schema = self.baseline.schema(birth);
        self.baseline.normaliser.object(birth, swaps, &schema)
    }

    fn key(&self, birth: &Version, name: &str) -> ObjectKey {
        let key = birth.key();
        let namespace = self.to_recorded.text(&key.namespace);
        key.collection.key(&namespace, &self.to_recorded.text(name))
    }

    fn place(&self, birth: &Version) -> Likeness {
        let key = self.key(birth, "");
        Likeness::Place(key.collection, key.namespace)
    }

    /// The surest first.
    fn likenesses(&self, birth: &Version) -> Vec<Likeness> {
        if !is_generated(birth) {
            return vec![Likeness::Key(self.key(birth, &birth.key().name))];
        }
        let content = self.content(birth, &self.to_recorded);
        let prefix = self.key(birth, birth.metadata()["generateName"].text());
        let owners = content.nested("metadata.ownerReferences").clone();
        vec![
            Likeness::Content(birth.key().collection.clone(), content),
            Likeness::Family(prefix, owners),
        ]
    }

    fn most_similar(
        &mut self,
        likeness: &Likeness,
        live: &Version,
        is_due: impl Fn(&Version) -> bool,
    ) -> Option<Arc<Version>> {
        let is_free = |it: &Arc<Version>| !self.paired.contains(&it.event.uid);
        let queue = self.candidates.get_mut(likeness)?;
        let taken = queue.iter().take_while(|it| !is_free(it)).count();
        queue.drain(..taken);
        let mut candidates = self.candidates[likeness]
            .iter()
            .take_while(|it| is_due(it))
            .filter(|it| is_free(it))
            .take(MAX_CANDIDATES)
            .peekable();
        candidates.peek()?;
        if matches!(likeness, Likeness::Key(_) | Likeness::Content(..)) {
            return candidates.next().cloned();
        }
        let content = self.content(live, &self.to_recorded);
        let schema = self.baseline.schema(live);
        let distance = |it: &&Arc<Version>| {
            fields::changes(&self.content(it, &Swaps::default()), &content, &schema).len()
        };
        candidates.min_by_key(distance).cloned()
    }
}

/// Whether the server chose an object's name. It shortens a long prefix to make room.
fn is_generated(birth: &Version) -> bool {
    let name = &birth.key().name;
    let prefix = name.get(..name.len().saturating_sub(GENERATED_SUFFIX));
    let asked = birth.metadata()["generateName"].text();
    prefix.is_some_and(|prefix| !prefix.is_empty() && asked.starts_with(prefix))
}
