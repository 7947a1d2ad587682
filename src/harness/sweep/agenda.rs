//! All that a sweep could try, in the order in which it does.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::{
    Perturbation,
    course::Course,
    drift,
    early_edit::EarlyEdits,
    edits::Edits,
    interleaving::Interleavings,
    judge::Judge,
    plan::{Id, Plan, number_of},
    points::Points,
    stale_restart,
    trial::Trial,
};
use crate::{Error, Fault, FaultKind, Result, Verb};

pub(super) struct Agenda {
    /// Of two that show one failure, the earlier is reported.
    plans: Vec<(Perturbation, Plan)>,
    /// The orderings that lead to the same state as one of `plans`.
    pruned: Vec<Plan>,
    /// The generated edits that are past the number that was asked for.
    spare: Vec<Plan>,
    pub points: Points,
    pub interleavings: Interleavings,
}

/// A plan that is to be tried.
#[derive(Clone)]
pub(super) struct Item {
    /// Its place in the agenda.
    pub rank: usize,
    /// `None` for a combination.
    pub kind: Option<Perturbation>,
    pub plan: Plan,
}

/// Which share of the runs is this process's.
#[derive(Clone, Copy)]
pub(super) struct Shard {
    /// From 0.
    pub index: usize,
    pub count: usize,
}

impl Shard {
    fn has(self, plan: &Plan) -> bool {
        let sum: usize = plan.id().0.iter().map(|it| *it as usize).sum();
        sum % self.count == self.index
    }
}

impl Agenda {
    pub(super) fn of(clean: &[Trial], judge: &Judge) -> Result<Agenda> {
        let options = judge.options;
        let start = judge.stage.opening.length();
        let courses = Vec::from_iter(clean.iter().map(|it| Course::of(it, clean, start)));
        let points = Points::of(&courses, options);
        if !points.has_work {
            let cause = "no controller wrote or was told anything; start one with `run` on the \
                         scenario's cluster";
            return Err(Error::BadSweep(cause.into()));
        }
        let interleavings = Interleavings::of(&courses, options.latency);
        let edits = EarlyEdits::of(&courses, options);
        let single = |it: &Fault| (Perturbation::of(it.what), Plan::Faults(vec![it.clone()]));
        let mut plans = Vec::from_iter(points.singles.iter().map(single));
        let mut add = |kind, more: Vec<Plan>| plans.extend(more.into_iter().map(|it| (kind, it)));
        add(Perturbation::StaleRestart, stale_restart::plans(&courses));
        add(
            Perturbation::Drift,
            courses.iter().flat_map(drift::plans).collect(),
        );
        add(Perturbation::Ordering, edits.plans);
        add(Perturbation::Ordering, interleavings.plans().collect());
        let slow_starts = points.slow_starts.iter().map(|it| Plan::Faults(it.into()));
        add(Perturbation::Ordering, slow_starts.collect());
        let generated = Edits::of(&courses[0], options);
        add(Perturbation::Edit, generated.plans);
        let mut pruned = edits.pruned;
        let mut seen = FxHashSet::default();
        plans.retain(|(_, plan)| seen.insert(plan.id()));
        pruned.retain(|plan| seen.insert(plan.id()));
        Ok(Agenda {
            plans,
            pruned,
            spare: generated.left_out,
            points,
            interleavings,
        })
    }

    /// The plans that need no other's result. The kinds take turns, so that a sweep which is cut
    /// short has tried some of each.
    pub(super) fn items(&self, judge: &Judge, shard: Shard) -> Result<Vec<Item>> {
        let options = judge.options;
        let is_skipped = |kind: Perturbation, plan: &Plan| {
            let crashes = plan.faults().iter().any(|it| it.what == FaultKind::Crash);
            options.skips(kind) || (crashes && options.skips(Perturbation::Crash))
        };
        let plans = self.plans.iter().enumerate();
        let mut plans = Vec::from_iter(plans.filter(|(_, (kind, plan))| !is_skipped(*kind, plan)));
        if plans.is_empty() {
            let cause = "everything that could go wrong in this scenario is skipped";
            return Err(Error::BadSweep(cause.into()));
        }
        plans.retain(|(_, (_, plan))| shard.has(plan));
        // A fault at a deletion is the likeliest to lose something, and deletions come late.
        let deletes = |fault: &Fault| fault.verb == Some(Verb::Delete);
        plans.sort_by_key(|(_, (_, plan))| !plan.faults().iter().any(deletes));
        let mut turns = BTreeMap::<Perturbation, usize>::new();
        let mut items = Vec::new();
        for (rank, (kind, plan)) in plans {
            let turn = turns.entry(*kind).or_default();
            *turn += 1;
            let kind = Some(*kind);
            let plan = plan.clone();
            items.push((*turn, Item { rank, kind, plan }));
        }
        items.sort_by_key(|(turn, _)| *turn);
        Ok(items.into_iter().map(|(_, item)| item).collect())
    }

    /// A rank after those of all `items`.
    pub(super) fn next_rank(&self) -> usize {
        self.plans.len()
    }

    pub(super) fn count_pruned(&self, shard: Shard) -> usize {
        self.pruned.iter().filter(|it| shard.has(it)).count()
    }

    pub(super) fn count_spare(&self, shard: Shard) -> usize {
        self.spare
            .iter()
            .skip(shard.index)
            .step_by(shard.count)
            .len()
    }

    pub(super) fn kind_of(&self, id: &Id) -> Option<Perturbation> {
        let found = self.plans.iter().find(|(_, plan)| plan.id() == *id);
        found.map(|(kind, _)| *kind)
    }

    pub(super) fn find(&self, id: &Id) -> Result<Plan> {
        let plans = self.plans.iter().map(|(_, plan)| plan).chain(&self.pruned);
        let mut plans = Vec::from_iter(plans.chain(&self.spare).cloned());
        // A failure may have been shrunk to a plan that is not tried by itself.
        let mut seen = FxHashSet::default();
        while let Some(plan) = plans.pop() {
            if plan.id() == *id {
                return Ok(plan);
            }
            plans.extend(plan.smaller().into_iter().filter(|it| seen.insert(it.id())));
        }
        let fault = |asked: &u32| {
            let faults = self.points.singles.iter().chain(&self.points.extras);
            let mut faults = faults.chain(self.interleavings.faults());
            let found = faults.find(|fault| number_of(fault) == *asked).cloned();
            found.ok_or_else(|| Error::BadSweep(format!("this scenario has no fault {asked:08x}")))
        };
        id.0.iter()
            .map(fault)
            .collect::<Result<_>>()
            .map(Plan::Faults)
    }
}
