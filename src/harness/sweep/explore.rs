//! Trying the plans of an agenda on all cores.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::{
    Coverage, Perturbation,
    agenda::{Agenda, Item, Shard},
    causes::{Causes, Known, causes_of},
    judge::Judge,
    plan::{Plan, number_of},
    threads::on_threads,
    trial::Trial,
};
use crate::{Error, Result};

/// How many orderings with two held requests are tried at the most. Their number grows as a square.
const MAX_FURTHER_ORDERINGS: usize = 200;

/// By kind, where `None` is for combinations.
pub(super) type Coverages = BTreeMap<Option<Perturbation>, Coverage>;

#[derive(Default)]
pub(super) struct Explored {
    pub failed: Vec<(Item, Trial)>,
    pub coverage: Coverages,
    /// Whether runs were left out because one had failed.
    pub is_cut_short: bool,
    /// The interleavings that were survived, each with the order that it led to.
    orders: Vec<(Item, u64)>,
    /// When a run first failed in a way that is not accepted.
    first_failure: Option<Instant>,
    error: Option<Error>,
    done: usize,
    planned: usize,
}

struct Explorer<'a> {
    judge: &'a Judge<'a>,
    agenda: &'a Agenda,
    known: &'a Known,
    began: Instant,
    time_after_failure: Duration,
    explored: Mutex<Explored>,
}

pub(super) fn explore(
    judge: &Judge,
    agenda: &Agenda,
    known: &Known,
    shard: Shard,
    time_after_failure: Duration,
) -> Result<Explored> {
    let options = judge.options;
    let explorer = Explorer {
        judge,
        agenda,
        known,
        began: Instant::now(),
        time_after_failure,
        explored: Mutex::default(),
    };
    let items = agenda.items(judge, shard)?;
    let numbers = (shard.index..options.combinations).step_by(shard.count);
    explorer.explored.lock().planned = items.len() + numbers.len();
    explorer.try_all(&items)?;

    let mut explored = explorer.explored.lock();
    if !options.skips(Perturbation::Ordering) {
        explored.of(Some(Perturbation::Ordering)).pruned += agenda.count_pruned(shard);
    }
    if !options.skips(Perturbation::Edit) {
        explored.of(Some(Perturbation::Edit)).undrawn += agenda.count_spare(shard);
    }
    let further = explored.further_orderings(agenda);
    explored.planned += further.len();
    // A combination with a fault that fails alone would only be shrunk to that.
    let alone = explored
        .failed
        .iter()
        .filter_map(|(item, _)| match item.plan.faults() {
            [fault] => Some(number_of(fault)),
            _ => None,
        });
    let alone = FxHashSet::from_iter(alone);
    drop(explored);
    let combinations = numbers.filter_map(|it| agenda.points.combination(options.seed, it));
    let combinations =
        combinations.filter(|it| !it.iter().any(|it| alone.contains(&number_of(it))));
    let further = further
        .into_iter()
        .map(|it| (Some(Perturbation::Ordering), it));
    let plans = further.chain(combinations.map(|it| (None, Plan::Faults(it))));
    let items = plans
        .zip(agenda.next_rank()..)
        .map(|((kind, plan), rank)| Item { rank, kind, plan });
    explorer.try_all(&Vec::from_iter(items))?;
    Ok(explorer.explored.into_inner())
}

impl Explorer<'_> {
    fn try_all(&self, items: &[Item]) -> Result<()> {
        on_threads(self.judge.threads(), items.len(), |place| {
            self.try_one(&items[place]);
            true
        });
        self.explored.lock().error.take().map_or(Ok(()), Err)
    }

    fn is_time_up(&self) -> bool {
        let options = self.judge.options;
        let mut explored = self.explored.lock();
        let since_failure = explored.first_failure.map(|it| it.elapsed());
        explored.is_cut_short |= since_failure.is_some_and(|it| it >= self.time_after_failure);
        explored.error.is_some()
            || explored.is_cut_short
            || (explored.done > 0 && options.budget.is_some_and(|it| self.began.elapsed() >= it))
    }

    fn try_one(&self, item: &Item) {
        if self.is_time_up() {
            self.explored.lock().of(item.kind).left_out += 1;
            return;
        }
        let played = item.plan.play(self.judge, self.judge.has_windows());
        let mut explored = self.explored.lock();
        let trial = match played {
            Ok(trial) => trial,
            Err(error) => {
                explored.error.get_or_insert(error);
                return;
            }
        };
        explored.done += 1;
        if let Some(progress) = &self.judge.options.progress {
            progress(explored.done, explored.planned);
        }
        if trial.is_void {
            explored.of(item.kind).unreached += 1;
            return;
        }
        explored.of(item.kind).tried += 1;
        if self.known.is_new(&trial) {
            explored.first_failure.get_or_insert_with(Instant::now);
            if let Some(tell) = self.judge.options.on_suspicion {
                explored.suspicion(item, &trial).as_deref().map(tell);
            }
        }
        if !trial.symptoms.is_empty() {
            explored.failed.push((item.clone(), trial));
        } else if item.kind == Some(Perturbation::Ordering) && item.plan.faults().len() == 1 {
            let order = self.agenda.interleavings.order(&trial.view);
            explored.orders.push((item.clone(), order));
        }
    }
}

impl Explored {
    fn of(&mut self, kind: Option<Perturbation>) -> &mut Coverage {
        self.coverage.entry(kind).or_default()
    }

    /// A failed run in one line, unless the earlier ones have shown all that it does.
    fn suspicion(&self, item: &Item, trial: &Trial) -> Option<String> {
        let earlier = Causes::from_iter(self.failed.iter().flat_map(|it| causes_of(&it.1)));
        let symptom = trial.symptoms.first()?.text.lines().next()?;
        let parts = item.plan.parts().join(", and ");
        (!causes_of(trial).is_subset(&earlier)).then(|| format!("{parts}: {symptom}"))
    }

    /// Takes each interleaving that has led to a new order a step further.
    fn further_orderings(&mut self, agenda: &Agenda) -> Vec<Plan> {
        let mut orders = std::mem::take(&mut self.orders);
        orders.sort_by_key(|(item, _)| item.rank);
        let mut seen = agenda.interleavings.seen.clone();
        let mut plans = Vec::new();
        for (item, order) in orders {
            let further = agenda.interleavings.further(&item.plan);
            let coverage = self.of(Some(Perturbation::Ordering));
            if !seen.insert(order) {
                coverage.pruned += further.len();
            } else if plans.len() + further.len() > MAX_FURTHER_ORDERINGS {
                coverage.left_out += further.len();
            } else {
                plans.extend(further);
            }
        }
        plans
    }
}
