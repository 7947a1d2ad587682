//! A sweep from its clean runs to its verdict: exploring, and then confirming, shrinking and
//! grouping what failed.

use std::{
    cmp::Reverse,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::{
    Coverage, Options, Perturbation, Swept,
    agenda::{Agenda, Item, Shard},
    causes::{Failure, Known, causes_of},
    explore::{Coverages, explore},
    judge::{CLEAN_RUNS, Judge, MORE_CLEAN_RUNS},
    plan::{Id, Plan},
    report,
    threads::{aside, map_on_threads, on_threads},
    trial::{Stage, Trial},
};
use crate::{Error, Result};

/// How often a smaller plan gets to fail, since reconcile order varies.
const SHRINK_TRIES: usize = 3;
/// Once a rerun has failed, no further one begins after this long.
const RERUN_TIME: Duration = Duration::from_millis(750);
const MAX_FAILURES: usize = 10;

pub(super) struct Search<'a> {
    judge: Judge<'a>,
    options: &'a Options,
    known: Known,
    notes: Vec<String>,
}

/// A failed run that has been shrunk and run again.
struct Examined {
    rank: usize,
    plan: Plan,
    trial: Trial,
    reruns: Vec<Trial>,
}

impl<'a> Search<'a> {
    pub(super) fn new(stage: Stage<'a>, options: &'a Options) -> Result<Search<'a>> {
        Ok(Search {
            judge: Judge::new(stage, options)?,
            options,
            known: Known::default(),
            notes: Vec::new(),
        })
    }

    /// `only` is the id of the one plan to try, if any.
    pub(super) fn run(mut self, only: Option<Id>, shard: Shard) -> Result<Swept> {
        let began = Instant::now();
        let accepted = self.options.accepted()?;
        // A fault may be aimed at a request that only some runs send.
        let looks_up = only.is_some() || !accepted.is_empty();
        let runs = CLEAN_RUNS + if looks_up { MORE_CLEAN_RUNS } else { 0 };
        let clean = match self.judge.learn(runs)? {
            Ok(clean) => clean,
            Err(trial) => return Err(self.fail_without_faults(trial)),
        };
        let agenda = Agenda::of(&clean, &self.judge)?;
        let coverage = match only {
            Some(id) => self.repeat(&agenda, &id)?,
            None => {
                accepted
                    .iter()
                    .try_for_each(|id| self.accept(id, &agenda))?;
                self.search(&agenda, shard)?
            }
        };
        if self.known.failures.is_empty() {
            return Ok(Swept::new(coverage, self.notes, began.elapsed()));
        }
        let left_out: usize = coverage.values().map(|it| it.left_out).sum();
        Err(report::failed(&self.judge, self.known, left_out))
    }

    fn fail_without_faults(mut self, trial: Trial) -> Error {
        let plan = Plan::Faults(Vec::new());
        let reruns = self.rerun(&plan).unwrap_or_default();
        let mut failure = Failure::new(plan, trial, 0);
        failure.add(reruns, &self.known);
        if failure.trial.has_exited && failure.reproduced == 0 {
            return interrupted();
        }
        self.known.failures.push(failure);
        report::failed(&self.judge, self.known, 0)
    }

    fn repeat(&mut self, agenda: &Agenda, id: &Id) -> Result<Coverages> {
        let plan = agenda.find(id)?;
        let mut reruns = self.rerun_patiently(&plan)?;
        if reruns.iter().all(|it| it.is_void) {
            let cause = format!("no run reaches the place that {id} names");
            return Err(Error::BadSweep(cause));
        }
        let kind = match plan.faults() {
            [fault] => Some(Perturbation::of(fault.what)),
            [] => agenda.kind_of(id),
            _ => None,
        };
        let coverage = Coverage {
            tried: reruns.len(),
            ..Coverage::default()
        };
        if let Some(place) = reruns.iter().position(|it| self.known.is_new(it)) {
            let mut failure = Failure::new(plan, reruns.remove(place), 0);
            failure.reruns = 1;
            failure.reproduced = 1;
            failure.add(reruns, &self.known);
            self.known.failures.push(failure);
        }
        Ok([(kind, coverage)].into())
    }

    fn accept(&mut self, id: &Id, agenda: &Agenda) -> Result<()> {
        let refuse = |why| Error::BadSweep(format!("{id} is accepted, but {why}; remove it"));
        let plan = agenda
            .find(id)
            .map_err(|_| refuse("this scenario has no such fault"))?;
        let reruns = self.rerun_patiently(&plan)?;
        let failed = reruns.iter().find(|it| !it.symptoms.is_empty());
        let failed = failed.ok_or_else(|| refuse("it no longer fails"))?;
        let symptom = failed.symptoms[0].text.lines().next().unwrap_or_default();
        self.notes.push(format!("accepted {id}: {symptom}"));
        self.known
            .accepted
            .extend(reruns.iter().flat_map(causes_of));
        Ok(())
    }

    fn search(&mut self, agenda: &Agenda, shard: Shard) -> Result<Coverages> {
        let mut time_after_failure = self.options.time_after_failure;
        loop {
            let explored = std::thread::scope(|scope| {
                if self.options.is_isolated {
                    scope.spawn(|| self.judge.prepare());
                }
                explore(&self.judge, agenda, &self.known, shard, time_after_failure)
            })?;
            if !self.sort(explored.failed)? {
                continue;
            } else if !explored.is_cut_short || !self.known.failures.is_empty() {
                return Ok(explored.coverage);
            }
            // The failure that stopped it did not come again, and a pass needs every run.
            time_after_failure = Duration::MAX;
        }
    }

    /// Groups failed runs by their causes. Returns false if they turn out to have been disturbed,
    /// by other runs or by a clock that did not wait for I/O. Runs from then on are not.
    fn sort(&mut self, mut failed: Vec<(Item, Trial)>) -> Result<bool> {
        let began = Instant::now();
        // The run that shows the most stands for those that show a part of it.
        failed.sort_by_cached_key(|(item, trial)| {
            (
                item.plan.faults().len().max(1),
                Reverse(causes_of(trial).len()),
                item.rank,
            )
        });
        let has_news = failed.iter().any(|(_, trial)| self.known.is_new(trial));
        // A signal ends only the runs that are under way. A port that they share ends many more.
        let exits = failed.iter().filter(|(_, trial)| trial.has_exited).count();
        let may_be_a_signal = exits <= self.judge.threads();
        let had_company = has_news && self.judge.take_turns();
        self.known.unsorted = 0;
        while self.options.is_isolated && self.confirm_at_once(&mut failed)? {}
        for (item, trial) in failed {
            let had_company = had_company && !(trial.has_exited && may_be_a_signal);
            let found = self.known.failures.len();
            let is_time_up = found > 0 && began.elapsed() >= self.options.time_after_failure;
            if !self.known.is_new(&trial) {
                self.known.count(&trial);
            } else if found == MAX_FAILURES || is_time_up {
                self.known.unsorted += 1;
            } else if self.turns_out_to_do_io(&item.plan, &trial)?
                || !self.confirm(self.examine(item, trial)?, had_company)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Takes out the runs that show something new, and looks into them side by side. Returns
    /// whether there were any.
    fn confirm_at_once(&mut self, failed: &mut Vec<(Item, Trial)>) -> Result<bool> {
        let mut shown = self.known.accepted.clone();
        shown.extend(self.known.failures.iter().flat_map(|it| it.causes.clone()));
        let leads = failed.extract_if(.., |(_, trial)| {
            let count = shown.len();
            shown.extend(causes_of(trial));
            shown.len() > count
        });
        let leads = Vec::from_iter(leads.take(MAX_FAILURES - self.known.failures.len()));
        let count = leads.len();
        let leads = Mutex::new(leads);
        let examined = map_on_threads(
            self.judge.threads().div_ceil(self.options.reruns),
            count,
            |_| {
                let (item, trial) = leads.lock().remove(0);
                self.examine(item, trial)
            },
        );
        for examined in examined {
            let examined = examined?;
            if self.known.is_new(&examined.trial) {
                self.confirm(examined, false)?;
            } else {
                self.known.count(&examined.trial);
            }
        }
        Ok(count > 0)
    }

    fn examine(&self, item: Item, trial: Trial) -> Result<Examined> {
        let (plan, trial) = self.shrink(item.plan, trial)?;
        Ok(Examined {
            rank: item.rank,
            reruns: self.rerun(&plan)?,
            plan,
            trial,
        })
    }

    /// Adds a failure once it is shrunk, and has been run again with no other run going on, with
    /// which it may share a mock. Returns false if it needs such company.
    fn confirm(&mut self, examined: Examined, had_company: bool) -> Result<bool> {
        let Examined {
            rank,
            plan,
            trial,
            mut reruns,
        } = examined;
        let alone = reruns.iter().position(|it| self.known.is_new(it));
        let mut failure = match alone {
            None if had_company => return Ok(false),
            None if trial.has_exited && trial.has_virtual_time => return Err(interrupted()),
            None if !trial.has_virtual_time => {
                let symptom = trial.symptoms[0].text.lines().next().unwrap_or_default();
                let id = plan.id();
                self.notes
                    .push(format!("{id} failed once, and in no rerun: {symptom}"));
                return Ok(true);
            }
            // Other runs may have added to its symptoms.
            Some(place) if had_company => Failure {
                reruns: 1,
                reproduced: 1,
                ..Failure::new(plan, reruns.remove(place), rank)
            },
            _ => Failure::new(plan, trial, rank),
        };
        failure.add(reruns, &self.known);
        self.known.failures.push(failure);
        Ok(true)
    }

    /// A fault can lead to I/O that no clean run does, and the clock must then wait for it.
    fn turns_out_to_do_io(&self, plan: &Plan, failed: &Trial) -> Result<bool> {
        let does_io = !self.judge.has_windows()
            && failed.has_virtual_time
            && aside(|| plan.play(&self.judge, true))?.does_io;
        if does_io {
            self.judge.open_windows();
        }
        Ok(does_io)
    }

    /// Takes a smaller plan for as long as one still fails.
    fn shrink(&self, mut plan: Plan, mut trial: Trial) -> Result<(Plan, Trial)> {
        loop {
            let smaller = plan.smaller();
            let tries = smaller.iter().cycle().take(smaller.len() * SHRINK_TRIES);
            let tries = Vec::from_iter(tries);
            let played = self.play_all(&tries, |_| false)?;
            let Some((place, failed)) = played.into_iter().find(|it| self.known.is_new(&it.1))
            else {
                return Ok((plan, trial));
            };
            plan = tries[place].clone();
            trial = failed;
        }
    }

    fn rerun(&self, plan: &Plan) -> Result<Vec<Trial>> {
        let played = self.play_all(&vec![plan; self.options.reruns], |it| it < RERUN_TIME)?;
        Ok(played.into_iter().map(|(_, trial)| trial).collect())
    }

    fn rerun_patiently(&self, plan: &Plan) -> Result<Vec<Trial>> {
        let reruns = self.rerun(plan)?;
        match reruns.iter().find(|it| !it.symptoms.is_empty()) {
            Some(failed) if self.turns_out_to_do_io(plan, failed)? => self.rerun(plan),
            _ => Ok(reruns),
        }
    }

    /// The runs with their places, each played with no company that could disturb it. After a new
    /// failure, another begins only if it `goes_on` at the time since the first began.
    fn play_all(
        &self,
        plans: &[&Plan],
        goes_on: impl Fn(Duration) -> bool + Sync,
    ) -> Result<Vec<(usize, Trial)>> {
        let began = Instant::now();
        let played = Mutex::new(Vec::new());
        on_threads(self.judge.clean_threads(), plans.len(), |place| {
            let trial = plans[place].play(&self.judge, self.judge.has_windows());
            let mut played = played.lock();
            played.push(trial.map(|trial| (place, trial)));
            let has_failed = played.iter().flatten().any(|it| self.known.is_new(&it.1));
            played.iter().all(Result::is_ok) && (!has_failed || goes_on(began.elapsed()))
        });
        played.into_inner().into_iter().collect()
    }
}

fn interrupted() -> Error {
    let cause = "a controller exited in one run, and in no rerun of it; this process may have \
                 got a signal such as SIGTERM";
    Error::BadSweep(cause.into())
}
