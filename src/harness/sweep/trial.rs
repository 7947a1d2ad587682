//! One run of a scenario, on a cluster and a clock of its own.

use std::{collections::BTreeSet, panic::AssertUnwindSafe, pin::pin, sync::Arc, time::Duration};

use futures_util::{
    FutureExt,
    future::{Either, LocalBoxFuture, select},
};
use tokio::runtime::Runtime;

use super::{aftermath::Aftermath, symptom::Symptom};
use crate::{
    harness::{
        Harness, SettleOptions,
        faults::{Fault, Trace},
        panic_message,
    },
    projection::View,
    value::Str,
};

pub(crate) type Steps<'a> = LocalBoxFuture<'a, Result<(), String>>;

/// A test's steps, under the driver that runs its controllers.
pub(crate) trait Scenario: Sync {
    /// What one run is to run on.
    fn runtime(&self) -> crate::Result<Runtime>;

    /// A new cluster that continues from `opening`, and the steps on it, which have not begun.
    fn fork(
        &self,
        opening: View,
        options: SettleOptions,
    ) -> crate::Result<(Arc<Harness>, Steps<'_>)>;
}

/// What every run starts from.
pub(super) struct Stage<'a> {
    pub scenario: &'a dyn Scenario,
    pub base: &'a Harness,
    pub opening: View,
}

/// A run that is over.
pub(super) struct Trial {
    pub view: View,
    /// Empty if all went well.
    pub symptoms: Vec<Symptom>,
    /// How far its scenario was played.
    pub stop: Stop,
    pub controllers: BTreeSet<Str>,
    /// What the controllers asked and were told while the scenario ran, and after that.
    pub trace: Trace,
    pub later_trace: Trace,
    /// The cluster at each of the scenario's settles, if it was quiet.
    pub rests: Vec<Option<View>>,
    /// Whether what was planned for it could not be brought about, so that it shows nothing.
    pub is_void: bool,
    /// Whether one of the sweep's faults struck.
    pub was_struck: bool,
    pub does_io: bool,
    pub has_virtual_time: bool,
    /// Whether a controller returned, as one does that shuts down on a signal.
    pub has_exited: bool,
}

impl Trial {
    pub(super) fn void_unless(mut self, has_struck: bool) -> Trial {
        if !has_struck {
            self.is_void = true;
            self.symptoms.clear();
        }
        self
    }
}

/// How far a scenario is played.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stop {
    /// Until the settle with this index is about to return.
    Settle(usize),
    /// Until the wait with this index, a settle or an advance, is about to begin.
    Wait(usize),
    End,
}

impl Stop {
    pub(super) fn index(self) -> Option<usize> {
        match self {
            Stop::Settle(index) => Some(index),
            Stop::Wait(_) | Stop::End => None,
        }
    }
}

impl Stage<'_> {
    /// Plays the scenario with these faults, and leaves the verdict to `judge`. Without `windows`,
    /// the clock is never held for I/O.
    pub(super) fn play(
        &self,
        faults: &[Fault],
        windows: bool,
        judge: impl AsyncFnOnce(Aftermath) -> Result<Vec<Symptom>, String>,
    ) -> crate::Result<Trial> {
        self.play_to(Stop::End, faults, windows, judge)
    }

    /// The same, up to `stop` if the scenario gets there.
    pub(super) fn play_to(
        &self,
        mut stop: Stop,
        faults: &[Fault],
        windows: bool,
        judge: impl AsyncFnOnce(Aftermath) -> Result<Vec<Symptom>, String>,
    ) -> crate::Result<Trial> {
        self.scenario.runtime()?.block_on(async {
            let mut options = self.base.settle_options;
            options.io_window = options.io_window.or((!windows).then_some(Duration::ZERO));
            let (harness, mut steps) = self.scenario.fork(self.opening.clone(), options)?;
            harness
                .checks
                .invariants
                .inherit(&self.base.checks.invariants, self.opening.revision());
            for actor in self.base.checks.failures.allowed() {
                harness.checks.failures.allow(&actor);
            }
            harness.exposed.lock().clone_from(&self.base.exposed.lock());
            let began = harness.server.clock.instant();
            harness.faults.begin_trial();
            faults
                .iter()
                .try_for_each(|fault| harness.faults.inject(fault.clone()))?;
            let mut trace = Trace::default();
            let mut views = Vec::new();
            let run = async {
                harness.rests.begin(stop.index());
                if let Stop::Wait(index) = stop {
                    harness.rests.stop_before_wait(index);
                }
                // Stopped steps are kept, with whatever they hold, until the verdict is in.
                let played = pin!(in_time(&harness, &mut steps));
                let outcome = match select(played, pin!(harness.rests.stopped())).await {
                    Either::Left((outcome, _)) => Some(outcome),
                    Either::Right(_) => None,
                };
                let rests = harness.rests.end();
                if let Some(outcome) = outcome {
                    stop = Stop::End;
                    outcome?;
                    harness.settle().await.map_err(|error| error.to_string())?;
                }
                trace = harness.faults.take_trace();
                views = rests
                    .iter()
                    .map(|it| Some(it.as_ref()?.view.clone()))
                    .collect();
                judge(Aftermath {
                    harness: &harness,
                    began,
                    opening: self.opening.length(),
                    stop,
                    rests,
                })
                .await
            };
            let symptoms = match AssertUnwindSafe(run).catch_unwind().await {
                Ok(verdict) => verdict.unwrap_or_else(|error| vec![error.into()]),
                Err(panic) => {
                    vec![format!("the scenario panicked: {}", panic_message(&*panic)).into()]
                }
            };
            let controllers = harness.faults.controllers();
            let does_io = harness.driver.does_io();
            let has_exited = match harness.driver.check() {
                Err(crate::Error::ControllerEnded { cause, .. }) => cause.starts_with("exited"),
                _ => false,
            };
            Ok(Trial {
                view: harness.server.head(),
                symptoms,
                controllers,
                trace,
                later_trace: harness.faults.take_trace(),
                rests: views,
                is_void: false,
                was_struck: harness.faults.has_trial_struck(),
                does_io,
                stop,
                has_virtual_time: harness.driver.has_virtual_time(),
                has_exited,
            })
        })
    }
}

/// A fault can keep what a scenario awaits from ever happening.
async fn in_time(harness: &Harness, scenario: &mut Steps<'_>) -> Result<(), String> {
    let timeout = harness.settle_options.timeout;
    let activity = &harness.server.activity;
    let watchdog = async {
        let began = std::time::Instant::now();
        // Twice a wait's limit, so that a wait gets to give its own, better, account.
        while began.elapsed() < timeout.saturating_mul(2) {
            select(
                pin!(activity.beyond(activity.count())),
                pin!(harness.server.clock.sleep(Duration::from_secs(24 * 3600))),
            )
            .await;
        }
        began.elapsed()
    };
    match select(scenario, pin!(watchdog)).await {
        Either::Left((result, _)) => result,
        Either::Right((elapsed, _)) => {
            Err(format!("the scenario has not returned after {elapsed:.1?}"))
        }
    }
}
