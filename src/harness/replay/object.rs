//! Comparing what became of one object: where it came to rest, and its creations and deletions.

use std::{collections::BTreeMap, ops::RangeInclusive};

use super::{
    Difference, Divergence,
    compare::{Context, Finding},
    fields,
    script::{MIN_PAUSE, is_delete},
    stretch::Stretch,
    track::{Phase, State, Track},
    undo,
};
use crate::{
    log::{Effect, Revision},
    value::{FieldPath, Step, Value},
};

pub(super) struct Comparison<'a> {
    pub context: &'a Context<'a>,
    pub recorded: &'a Track,
    pub live: &'a Track,
    pub findings: Vec<Finding>,
    /// How many of them are about each field.
    pub counts: BTreeMap<FieldPath, usize>,
}

impl<'a> Comparison<'a> {
    pub(super) fn run(context: &'a Context, recorded: &'a Track, live: &'a Track) -> Vec<Finding> {
        let mut comparison = Comparison {
            context,
            recorded,
            live,
            findings: Vec::new(),
            counts: BTreeMap::new(),
        };
        comparison.deletions();
        for cues in comparison.stretches() {
            comparison.at_rest(cues);
        }
        undo::compare(&mut comparison);
        comparison.findings
    }

    /// The cues from one rest to the next, wherever the subject wrote between them in either run.
    fn stretches(&self) -> Vec<RangeInclusive<usize>> {
        let Context {
            rests,
            certain_rests,
            baseline,
            ..
        } = self.context;
        let mut starts = BTreeMap::new();
        let states = self.recorded.states.iter().chain(&self.live.states);
        for state in states.filter(|state| state.by_subject) {
            // Events are sent in the background, so nobody knows when one is late.
            let is_noise = baseline.script.noise.covers(&state.version.event);
            if is_noise {
                return vec![0..=baseline.marks.len() - 1];
            }
            for rests in [rests, certain_rests] {
                let next = rests.partition_point(|rest| *rest < state.cue);
                let start = rests[..next].last().map_or(0, |rest| rest + 1);
                let earliest = starts.entry(rests[next]).or_insert(start);
                *earliest = start.min(*earliest);
            }
        }
        starts.into_iter().map(|(end, start)| start..=end).collect()
    }

    fn at_rest(&mut self, cues: RangeInclusive<usize>) {
        let cue = *cues.end();
        let retrying = &self.context.baseline.script.cues[cue].retrying;
        let is_retrying = |state: &State| retrying.contains(state.version.key());
        let is_certain = self.context.certain_rests.binary_search(&cue).is_ok()
            && !self.recorded.states.first().is_some_and(is_retrying);
        let recorded_stage = self.recorded.stage_at(cue);
        let live_stage = self.live.stage_at(cue);
        if live_stage < recorded_stage {
            let missed = self.recorded.past(live_stage);
            self.note_whole(
                cue,
                Difference::Missing(live_stage.next_effect()),
                missed,
                None,
            );
        } else if live_stage > recorded_stage {
            let later = self
                .recorded
                .past(recorded_stage)
                .filter(|it| it.by_subject);
            let made = self.live.past(recorded_stage);
            let effect = recorded_stage.next_effect();
            match later.zip(made) {
                _ if !is_certain => {}
                Some((later, made)) if self.is_timed_alike(later, made) => {}
                Some(_) => self.note_whole(cue, self.early(cue, effect), None, made),
                None => self.note_whole(cue, Difference::Extra(effect), None, made),
            }
        } else if recorded_stage.phase != Phase::Gone
            && let Some((recorded, live)) = self.recorded.at(cue).zip(self.live.at(cue))
        {
            let stretch = Stretch {
                cue,
                is_certain,
                recorded,
                live,
                recorded_steps: self.recorded.during(cues.clone()),
                live_steps: self.live.during(cues),
            };
            self.fields(&stretch, |_| true);
        }
    }

    /// An object can come and go between two rests. Who deleted it counts, and so does what the
    /// subject had put in it.
    fn deletions(&mut self) {
        let lives = |track: &'a Track| {
            track
                .states
                .chunk_by(|a, b| a.stage.incarnation == b.stage.incarnation)
        };
        let is_deletion = |state: &&State| state.by_subject && is_delete(&state.version.event);
        for (recorded_steps, live_steps) in lives(self.recorded).zip(lives(self.live)) {
            let again = live_steps.iter().find(is_deletion);
            match (recorded_steps.iter().find(is_deletion), again) {
                (Some(deletion), Some(again)) => self.propagation(deletion, again),
                (Some(deletion), None) => {
                    let difference = Difference::Missing(Effect::Deleted);
                    self.note_whole(deletion.cue, difference, Some(deletion), None);
                }
                (None, _) => {}
            }
            let recorded = &recorded_steps[recorded_steps.len() - 1];
            let live = &live_steps[live_steps.len() - 1];
            if recorded.stage.phase == Phase::Gone && live.stage.phase == Phase::Gone {
                self.last_states(&Stretch {
                    cue: recorded.cue,
                    is_certain: false,
                    recorded,
                    live,
                    recorded_steps,
                    live_steps,
                });
            }
        }
    }

    /// The world's garbage collector does as it did in the recording, so nothing later shows this.
    fn propagation(&mut self, recorded: &State, live: &State) {
        let finalizer = Value::from("foregroundDeletion");
        let mut field = FieldPath::dotted("metadata.finalizers");
        field.0.push(Step::Member(finalizer));
        let divergence = Divergence {
            recorded: self.recorded.field(recorded, &field.0).cloned(),
            replayed: self.live.field(live, &field.0).cloned(),
            field,
            ..Divergence::new(
                recorded.version.revision,
                &recorded.version.event,
                Difference::OtherValue,
            )
        };
        if divergence.recorded != divergence.replayed {
            self.note(recorded.cue, divergence);
        }
    }

    /// A last status may show only what the subject had seen by then, unless it had but one thing
    /// to see.
    fn last_states(&mut self, stretch: &Stretch<'a>) {
        let cues = &self.context.baseline.script.cues;
        let counts = |path: &[Step]| {
            let writer = || stretch.recorded_steps.iter().rfind(|it| it.writes(path));
            !fields::is_in_status(path) || writer().is_some_and(|it| cues[it.cue].has_one_cause)
        };
        self.fields(stretch, counts);
    }

    /// Whether a write took about as long as in the recording. It is then on a timer, which only
    /// happened to fire on the other side of the world's write.
    pub(super) fn is_timed_alike(&self, recorded: &State, live: &State) -> bool {
        let cue = live.cue.saturating_sub(1);
        let then = recorded.version.event.time - self.context.baseline.marks[cue].time;
        let now = live.version.event.time - self.context.run.marks[cue].time;
        then >= MIN_PAUSE && now >= then * 3 / 4
    }

    pub(super) fn early(&self, cue: usize, effect: Effect) -> Difference {
        let write = self.context.baseline.script.cues[cue].write();
        write.map_or(Difference::Extra(effect), |it| {
            Difference::Early(effect, it.to_string())
        })
    }

    /// For a creation or deletion that only one of the runs has made.
    fn note_whole(
        &mut self,
        cue: usize,
        difference: Difference,
        recorded: Option<&State>,
        live: Option<&State>,
    ) {
        let Some(state) = recorded.or(live) else {
            return;
        };
        let revision = match recorded {
            Some(state) => state.version.revision,
            None => self.place_of(state),
        };
        let exists = Some(state.object.clone());
        let is_birth = state.version.event.is_creation();
        let (in_recording, in_replay) = if is_birth == recorded.is_some() {
            (exists, None)
        } else {
            (None, exists)
        };
        let named = self.recorded.states.first().unwrap_or(state);
        let divergence = Divergence {
            recorded: in_recording,
            replayed: in_replay,
            ..Divergence::new(revision, &named.version.event, difference)
        };
        let mut finding = Finding {
            is_stray: self.recorded.states.is_empty(),
            is_racy: self.is_in_a_burst(state),
            ..Finding::new(cue, divergence)
        };
        if let Some(missed) = recorded.filter(|_| finding.is_racy) {
            finding = finding.showing_versions_before(missed);
        }
        self.findings.push(finding);
    }

    pub(super) fn is_in_a_burst(&self, state: &State) -> bool {
        !self.context.baseline.script.cues[state.cue].has_one_cause
    }

    pub(super) fn note(&mut self, cue: usize, divergence: Divergence) {
        self.findings.push(Finding::new(cue, divergence));
    }

    /// The recording's revision after which a new change would stand: as far from the last cue as
    /// it is in the replay.
    pub(super) fn place_of(&self, live: &State) -> Revision {
        let recorded = &self.context.baseline.marks;
        let cue = live.cue.saturating_sub(1);
        let since = live
            .version
            .revision
            .0
            .saturating_sub(self.context.run.marks[cue].revision.0 + 1);
        Revision(recorded[cue].revision.0 + since).min(recorded[live.cue].revision)
    }
}
