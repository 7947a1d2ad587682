//! Learning from clean runs what is right, and judging a run with faults by that.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;

use super::{
    Options,
    aftermath::Aftermath,
    ending::{Baseline, Ending},
    symptom::Symptom,
    threads::map_on_threads,
    trial::{Stage, Stop, Trial},
};
use crate::{Fault, Result, history::IgnoredFields, value::Map};

pub(super) const CLEAN_RUNS: usize = 3;
/// Before a difference counts, this many more clean runs get to show it too.
pub(super) const MORE_CLEAN_RUNS: usize = 7;

pub(super) struct Judge<'a> {
    pub stage: Stage<'a>,
    pub options: &'a Options,
    pub ignored: IgnoredFields,
    /// Whether runs hold the clock for I/O, which only those that do some need to pay for.
    windows: AtomicBool,
    threads: AtomicUsize,
    learnt: OnceLock<Learnt>,
    /// How more clean runs stood after the time to recover.
    late: Mutex<BTreeMap<Stop, Arc<OnceLock<Late>>>>,
}

/// What clean runs agree on once they have had the time to recover.
type Late = Arc<Option<Baseline>>;

/// What the first clean runs showed.
struct Learnt {
    /// How many settles the scenario has.
    settles: usize,
    /// In order. The last is the scenario's end.
    checkpoints: Vec<Checkpoint>,
}

/// A moment at which runs are compared.
struct Checkpoint {
    stop: Stop,
    /// The index of the settle that is compared before it.
    previous: Option<usize>,
    /// The age at which a run is judged there for the last time: the first one's, and the time to
    /// recover.
    last_age: Duration,
    early: Baseline,
}

/// A clean run, with its ending and age at each stop that is worth comparing.
struct Lesson {
    trial: Trial,
    settles: usize,
    stops: BTreeMap<Stop, (Ending, Duration)>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(stage: Stage<'a>, options: &'a Options) -> Result<Judge<'a>> {
        // Every run reads the same state that the swept cluster exposes.
        let shares_state = !stage.base.exposed.lock().is_empty();
        let threads = if shares_state { 1 } else { options.threads };
        Ok(Judge {
            stage,
            options,
            ignored: IgnoredFields::parse(&options.ignored)?,
            windows: true.into(),
            threads: threads.into(),
            learnt: OnceLock::new(),
            late: Mutex::default(),
        })
    }

    /// How many runs may go on at once.
    pub(super) fn threads(&self) -> usize {
        self.threads.load(Ordering::Relaxed)
    }

    /// The same for runs that say what is right, which a shared mock must not disturb.
    pub(super) fn clean_threads(&self) -> usize {
        match self.options.is_isolated {
            true => self.threads(),
            false => 1,
        }
    }

    /// From now on, runs go one by one. Returns whether they did not until now.
    pub(super) fn take_turns(&self) -> bool {
        if self.options.is_isolated {
            return false;
        }
        self.late.lock().clear();
        self.threads.swap(1, Ordering::Relaxed) > 1
    }

    pub(super) fn has_windows(&self) -> bool {
        self.windows.load(Ordering::Relaxed)
    }

    /// From now on, runs hold the clock for I/O.
    pub(super) fn open_windows(&self) {
        self.windows.store(true, Ordering::Relaxed);
    }

    /// The clean runs up to their scenario's end, or the first that fails.
    pub(super) fn learn(&self, runs: usize) -> Result<Result<Vec<Trial>, Trial>> {
        let has_failed = AtomicBool::new(false);
        let lessons = map_on_threads(self.clean_threads(), runs, |number| {
            let lesson = (!has_failed.load(Ordering::Relaxed)).then(|| self.lesson(number == 0))?;
            has_failed.fetch_or(!matches!(lesson, Ok(Ok(_))), Ordering::Relaxed);
            Some(lesson)
        });
        let lessons: Result<Result<Vec<_>, _>> = lessons.into_iter().flatten().collect();
        let mut lessons = match lessons? {
            Ok(lessons) => lessons,
            Err(trial) => return Ok(Err(trial)),
        };
        let settles = lessons[0].settles;
        // A scenario that settles until something holds has no settles that runs share.
        let is_regular = lessons.iter().all(|lesson| lesson.settles == settles);
        let first = &lessons[0].stops;
        let ages: Vec<_> = first.iter().map(|(stop, it)| (*stop, it.1)).collect();
        let mut checkpoints = Vec::new();
        let mut previous = None;
        for (stop, age) in ages {
            let take = |lesson: &mut Lesson| Some(lesson.stops.remove(&stop)?.0);
            let endings: Option<Vec<_>> = lessons.iter_mut().map(take).collect();
            let early = endings.filter(|_| is_regular || stop == Stop::End);
            checkpoints.extend(early.and_then(Baseline::of).map(|early| Checkpoint {
                stop,
                previous,
                last_age: age + self.options.recovery,
                early,
            }));
            previous = stop.index();
        }
        self.learnt.get_or_init(|| Learnt {
            settles,
            checkpoints,
        });
        Ok(Ok(lessons.into_iter().map(|it| it.trial).collect()))
    }

    /// The first run also looks for fights after the scenario's end.
    fn lesson(&self, is_first: bool) -> Result<Result<Lesson, Trial>> {
        let mut stops = BTreeMap::new();
        let mut settles = 0;
        let mut outside = Map::new();
        let judge = async |run: Aftermath| {
            settles = run.settles();
            outside = run.harness.rest().outside?;
            let mut previous = None;
            for stop in run.distinct_stops() {
                let ending = run.ending_at(stop, previous, &self.ignored)?;
                stops.extend(ending.map(|ending| (stop, (ending, run.age_at(stop)))));
                previous = stop.index();
            }
            match is_first {
                true => run.rest_until(run.age() + self.options.recovery).await,
                false => Ok(Vec::new()),
            }
        };
        let trial = self.stage.play(&[], self.has_windows(), judge)?;
        let Some((ending, _)) = stops.get(&Stop::End).filter(|_| trial.symptoms.is_empty()) else {
            return Ok(Err(trial));
        };
        if is_first {
            let outside = Vec::from_iter(outside.values());
            self.ignored.check(&[&trial.view], &outside)?;
            self.windows.store(trial.does_io, Ordering::Relaxed);
        }
        let view = ending.view.clone();
        Ok(Ok(Lesson {
            trial: Trial { view, ..trial },
            settles,
            stops,
        }))
    }

    pub(super) fn play(&self, faults: &[Fault], windows: bool) -> Result<Trial> {
        let Some(learnt) = self.learnt.get() else {
            return self.stage.play(faults, windows, async |run: Aftermath| {
                run.rest_until(run.age() + self.options.recovery).await
            });
        };
        let (end, earlier) = learnt.checkpoints.split_last().expect("a run has an end");
        let mut doubt = None;
        let mut differing = None;
        let mut trial = self.stage.play(faults, windows, async |run: Aftermath| {
            let is_regular = run.settles() == learnt.settles;
            if is_regular {
                doubt = self.first_doubt(&run, earlier)?;
            }
            // A controller that was left behind at one settle may rightly skip a step after it.
            let has_steps = is_regular && doubt.is_none();
            differing = self.recover(&run, end, has_steps).await?;
            Ok(Vec::new())
        })?;
        trial.symptoms.extend(self.confirm(end, differing));
        let Some(doubt) = doubt.filter(|_| trial.symptoms.is_empty()) else {
            return Ok(trial);
        };
        // The scenario went on at once, so only another run can tell whether time would have helped.
        let mut differing = None;
        let judge = async |run: Aftermath| {
            differing = self.recover(&run, doubt, true).await?;
            Ok(Vec::new())
        };
        let mut trial = self.stage.play_to(doubt.stop, faults, windows, judge)?;
        trial.symptoms.extend(self.confirm(doubt, differing));
        if let Some((index, first)) = trial.stop.index().zip(trial.symptoms.first_mut()) {
            let place = format!("at settle {} of {}", index + 1, learnt.settles);
            first.text = format!("{place}, {}", first.text);
        }
        Ok(trial)
    }

    /// The first settle at which a run differed from the clean ones.
    fn first_doubt<'c>(
        &self,
        run: &Aftermath,
        checkpoints: &'c [Checkpoint],
    ) -> Result<Option<&'c Checkpoint>, String> {
        for checkpoint in checkpoints {
            let ending = run.ending_at(checkpoint.stop, checkpoint.previous, &self.ignored)?;
            if ending.is_some_and(|it| !checkpoint.early.symptoms(&it, false).is_empty()) {
                return Ok(Some(checkpoint));
            }
        }
        Ok(None)
    }

    /// Gives a run that differs the time to recover, since what a periodic requeue puts right is no
    /// bug. Returns its ending if it still differs.
    async fn recover(
        &self,
        run: &Aftermath<'_>,
        checkpoint: &Checkpoint,
        has_steps: bool,
    ) -> Result<Option<Ending>, String> {
        if run.stop != checkpoint.stop {
            return Ok(None);
        }
        let ending = || match has_steps {
            true => run.ending_since(checkpoint.previous, &self.ignored),
            false => run.ending(&self.ignored),
        };
        let matches = || Ok(checkpoint.early.symptoms(&ending()?, true).is_empty());
        match run.rest_unless(checkpoint.last_age, matches).await? {
            true => Ok(None),
            false => ending().map(Some),
        }
    }

    /// What is wrong with an ending that had the time to recover.
    fn confirm(&self, checkpoint: &Checkpoint, ending: Option<Ending>) -> Vec<Symptom> {
        let Some(ending) = ending else {
            return Vec::new();
        };
        let late = self.late(checkpoint);
        let baseline = late.as_ref().as_ref().unwrap_or(&checkpoint.early);
        baseline.symptoms(&ending, checkpoint.stop == Stop::End)
    }

    /// Makes the clean runs now that the first run which differs at its end would have to wait for.
    pub(super) fn prepare(&self) {
        if let Some(end) = self.learnt.get().and_then(|it| it.checkpoints.last()) {
            self.late(end);
        }
    }

    fn late(&self, checkpoint: &Checkpoint) -> Late {
        let ending = |_| {
            self.ending_after(&[], checkpoint, async |run: &Aftermath| {
                run.rest_until(checkpoint.last_age).await.map(drop)
            })
        };
        let learn = || {
            let endings = map_on_threads(self.clean_threads(), MORE_CLEAN_RUNS, ending);
            Arc::new(Baseline::of(endings.into_iter().flatten().collect()))
        };
        // Runs that wait for another checkpoint need not wait for this one.
        let late = self.late.lock().entry(checkpoint.stop).or_default().clone();
        late.get_or_init(learn).clone()
    }

    /// How a run stands at a checkpoint after `more`, unless it fails.
    fn ending_after(
        &self,
        faults: &[Fault],
        checkpoint: &Checkpoint,
        more: impl AsyncFnOnce(&Aftermath) -> Result<(), String>,
    ) -> Option<Ending> {
        let mut ending = None;
        let judge = async |run: Aftermath| {
            more(&run).await?;
            ending = Some(run.ending_since(checkpoint.previous, &self.ignored)?);
            Ok(Vec::new())
        };
        let windows = self.has_windows();
        let trial = self.stage.play_to(checkpoint.stop, faults, windows, judge);
        ending.filter(|_| trial.is_ok_and(|trial| trial.stop == checkpoint.stop))
    }

    /// Whether the run with `faults` stands as a clean one does once its controllers have looked at
    /// everything again, and looking yet again changes nothing. Then the clean run was not done.
    pub(super) fn is_clean_run_wrong(&self, faults: &[Fault], trial: &Trial) -> bool {
        let is_wrong = || {
            let checkpoints = &self.learnt.get()?.checkpoints;
            let checkpoint = checkpoints.iter().find(|it| it.stop == trial.stop)?;
            let runs = [(&[][..], 1), (&[], 2), (faults, 0)];
            let endings = map_on_threads(self.clean_threads(), runs.len(), |number| {
                let (faults, restarts) = runs[number];
                self.ending_after(faults, checkpoint, async |run: &Aftermath| {
                    for _ in 0..restarts {
                        run.restart().await?;
                    }
                    Ok(())
                })
            });
            let mut endings = endings.into_iter();
            let restarted = endings.next()??;
            let differs = !checkpoint.early.symptoms(&restarted, true).is_empty();
            let restarted = Baseline::of(vec![restarted])?;
            let ends_so = |ending: Ending| restarted.symptoms(&ending, true).is_empty();
            Some(differs && endings.all(|ending| ending.is_some_and(ends_so)))
        };
        !faults.is_empty() && is_wrong() == Some(true)
    }
}
