//! Writes that no longer wait for a world that answered at once.
//!
//! A stand-in's Job ends in no time, so the recording shows no rest before its end. But it shows
//! that one reconcile ended without a write, and that a later one made it.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    Difference, Divergence,
    compare::{Context, Finding},
    fields,
    reconciles::{self, Place},
    track::{State, Track},
};
use crate::{
    history::FieldChange,
    log::{Effect, Revision},
    projection::Version,
};

/// A write that both runs made, other than to a status.
struct Write {
    recorded: Arc<Version>,
    recorded_cue: usize,
    live: Revision,
    live_cue: usize,
    /// `None` for a creation.
    change: Option<FieldChange>,
}

#[derive(Default)]
pub(super) struct Writes(Vec<Write>);

impl Writes {
    pub(super) fn take_in(&mut self, recorded: &Track, live: &Track) {
        let mut live_writes = BTreeMap::<_, Vec<_>>::new();
        for (state, change) in writes(live).rev() {
            let what = change.map(|it| (&it.path, &it.new));
            live_writes.entry(what).or_default().push(state);
        }
        for (state, change) in writes(recorded) {
            let what = change.map(|it| (&it.path, &it.new));
            if let Some(again) = live_writes.get_mut(&what).and_then(Vec::pop) {
                self.0.push(Write {
                    recorded: state.version.clone(),
                    recorded_cue: state.cue,
                    live: again.version.revision,
                    live_cue: again.cue,
                    change: change.cloned(),
                });
            }
        }
    }

    /// The writes that have moved into the reconcile before their own.
    pub(super) fn findings(self, context: &Context) -> Vec<Finding> {
        let [recorded, live] = reconciles::of_both(context.baseline, &context.run.live);
        let mut writes: Vec<(&Place, &Place, &Write)> = (self.0.iter())
            .filter_map(|it| {
                Some((
                    recorded.places.get(&it.recorded.revision)?,
                    live.places.get(&it.live)?,
                    it,
                ))
            })
            .collect();
        writes.sort_by_key(|(place, _, write)| (&place.reconcile, write.recorded.revision));
        let reconciles: Vec<_> = writes
            .chunk_by(|a, b| a.0.reconcile == b.0.reconcile)
            .collect();
        let mut findings = Vec::new();
        for pair in reconciles.windows(2) {
            // Amid a burst, the next reconcile may have waited only for a cache to catch up.
            if !context.baseline.script.cues[pair[0][0].2.recorded_cue].has_one_cause {
                continue;
            }
            let (ended, ended_now, last) = pair[0][pair[0].len() - 1];
            if recorded.cut_short.contains(&ended.reconcile) {
                continue;
            }
            for (place, place_now, write) in pair[1] {
                let is_of_one_object = place.reconcile.0 == ended.reconcile.0;
                if is_of_one_object && place_now.reconcile == ended_now.reconcile {
                    findings.extend(finding(context, last, write, place.began));
                }
            }
        }
        findings
    }
}

/// One run only suspects a write. The next holds the world back after the write `before` it, and
/// finds it if it comes all the same.
fn finding(context: &Context, before: &Write, write: &Write, began: Revision) -> Option<Finding> {
    let Context { baseline, run, .. } = context;
    let first = before.recorded_cue;
    let last = baseline.script.cue_after(began).min(write.recorded_cue);
    let awaited = baseline.script.cues.get(first..last)?.last()?.write()?;
    if run.holds.contains(&first) && write.live_cue > first {
        return None;
    }
    let effect = write
        .change
        .as_ref()
        .map_or(Effect::Created, |_| Effect::Modified);
    let difference = Difference::Early(effect, awaited.to_string());
    let mut divergence =
        Divergence::new(before.recorded.revision, &write.recorded.event, difference);
    if let Some(change) = write.change.clone() {
        divergence.field = change.path;
        divergence.recorded = change.old;
        divergence.replayed = change.new;
    }
    Some(Finding {
        holds: first..first + 1,
        is_suspicion: !run.holds.contains(&first),
        ..Finding::new(first, divergence)
    })
}

fn writes(track: &Track) -> impl DoubleEndedIterator<Item = (&State, Option<&FieldChange>)> {
    track
        .states
        .iter()
        .filter(|it| it.by_subject)
        .flat_map(|state| {
            let creation = state.version.event.is_creation().then_some(None);
            let changes = state
                .changes
                .iter()
                .filter(|it| !fields::is_in_status(&it.path.0));
            creation
                .into_iter()
                .chain(changes.map(Some))
                .map(move |change| (state, change))
        })
}
