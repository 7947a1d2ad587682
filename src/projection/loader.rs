//! Rebuilding a timeline from a stored log. Every change is folded once, to check it, but a long history keeps only
//! some of the states and folds the others again when they are read.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Parts, Timeline, Version, View, timeline::FoldError};
use crate::{
    log::{Entry, Event, ObjectKey, Shelf},
    value::Str,
};

/// Reading any state folds at most this many changes.
const MOST_UNKEPT: u32 = 32;
/// Past this many distinct texts, the search for repeats starts afresh, so that it stays in the processor's cache.
const MOST_TEXTS: usize = 1 << 15;

pub(crate) struct Loader {
    timeline: Arc<Timeline>,
    /// The present state of each object whose latest version did not keep it, and how many in a row have not.
    /// Nothing else holds these, so a fold changes them in place.
    unkept: FxHashMap<ObjectKey, (Parts, u32)>,
    texts: FxHashSet<Str>,
}

impl Loader {
    pub(crate) fn onto(timeline: Arc<Timeline>) -> Loader {
        Loader { timeline, unkept: FxHashMap::default(), texts: FxHashSet::default() }
    }

    /// With a `shelf`, from which the entry can be read again, it is kept in little memory.
    pub(crate) fn push(&mut self, entry: Entry, shelf: Option<Shelf>) -> Result<(), FoldError> {
        let Entry::Event(mut shared) = entry else { return self.timeline.append(entry).map(drop) };
        let event = Arc::make_mut(&mut shared);
        self.share_texts(event);
        let Some(change) = event.change() else {
            shelf.into_iter().for_each(|shelf| event.stow(shelf));
            return self.timeline.append(Entry::Event(shared)).map(drop);
        };
        let mismatch = |_| FoldError::Mismatch(change.revision, Box::new(event.key.clone()));
        let (parts, unkept) = match self.unkept.get_mut(&event.key) {
            Some(state) => state,
            None => {
                let last = self.timeline.head().get(&event.key).map(|last| Parts::clone(&last.parts));
                self.unkept.entry(event.key.clone()).or_insert((last.unwrap_or_default(), 0))
            }
        };
        parts.fold(change).map_err(mismatch)?;
        let is_deleted = change.effect == crate::log::Effect::Deleted;
        *unkept = if shelf.is_some() { (*unkept + 1) % MOST_UNKEPT } else { 0 };
        let kept = (*unkept == 0).then(|| parts.clone());
        if is_deleted {
            self.unkept.remove(&event.key);
        }
        shelf.into_iter().for_each(|shelf| event.stow(shelf));
        self.timeline.append_with(Entry::Event(shared), |last, event| Version::after(last, event, kept)).map(drop)
    }

    /// Most of an event's long texts are those of an earlier one.
    fn share_texts(&mut self, event: &mut Event) {
        if self.texts.len() > MOST_TEXTS {
            self.texts.clear();
        }
        let Event { actor, manager, key, kind, uid, request, .. } = event;
        let of_key = [&mut key.collection.group, &mut key.collection.resource, &mut key.namespace, &mut key.name];
        let texts = [actor, manager, kind, uid, &mut request.uri, &mut request.content_type].into_iter().chain(of_key);
        for text in texts.filter(|text| text.is_heap_allocated()) {
            match self.texts.get(text) {
                Some(known) => *text = known.clone(),
                None => _ = self.texts.insert(text.clone()),
            }
        }
    }

    pub(crate) fn finish(self) -> View {
        let head = self.timeline.head();
        for (key, (parts, _)) in self.unkept {
            head.last(&key).expect("each of these has a version").parts.offer(parts);
        }
        head
    }
}
