//! What is to go wrong in one run, and the id that names it on every machine.

use std::{fmt::Display, sync::Arc};

use xxhash_rust::xxh3::xxh3_64;

use super::{judge::Judge, trial::Trial};
use crate::{Error, Fault, Result};

#[derive(Clone)]
pub(super) enum Plan {
    /// The whole scenario with these faults, compared with the clean runs.
    Faults(Vec<Fault>),
    Experiment(Arc<dyn Experiment>),
}

/// A run that takes over from its scenario, and has a standard of its own. Its text gives its id,
/// so that must hold nothing that varies between runs.
pub(super) trait Experiment: Display + Send + Sync {
    /// Without `windows`, the clock is never held for I/O.
    fn play(&self, judge: &Judge, windows: bool) -> Result<Trial>;

    /// Simpler plans, which may fail in the same way.
    fn smaller(&self) -> Vec<Plan> {
        Vec::new()
    }
}

impl Plan {
    pub(super) fn play(&self, judge: &Judge, windows: bool) -> Result<Trial> {
        match self {
            Plan::Faults(faults) => {
                let trial = judge.play(faults, windows)?;
                let shows_something =
                    trial.was_struck || faults.is_empty() || !trial.symptoms.is_empty();
                Ok(trial.void_unless(shows_something))
            }
            Plan::Experiment(experiment) => experiment.play(judge, windows),
        }
    }

    pub(super) fn faults(&self) -> &[Fault] {
        match self {
            Plan::Faults(faults) => faults,
            Plan::Experiment(_) => &[],
        }
    }

    pub(super) fn smaller(&self) -> Vec<Plan> {
        match self {
            Plan::Faults(faults) if faults.len() > 1 => (0..faults.len())
                .map(|place| Plan::Faults([&faults[..place], &faults[place + 1..]].concat()))
                .collect(),
            Plan::Faults(_) => Vec::new(),
            Plan::Experiment(experiment) => experiment.smaller(),
        }
    }

    /// One for each thing that goes wrong.
    pub(super) fn parts(&self) -> Vec<String> {
        match self {
            Plan::Faults(faults) => faults.iter().map(ToString::to_string).collect(),
            Plan::Experiment(experiment) => vec![experiment.to_string()],
        }
    }

    pub(super) fn id(&self) -> Id {
        Id::of(&self.parts())
    }
}

/// A number for each part of a plan.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Id(pub Vec<u32>);

impl Id {
    pub(super) fn of(parts: &[String]) -> Id {
        Id(parts.iter().map(number_of).collect())
    }

    pub(super) fn parse(text: &str) -> Result<Id> {
        let numbers = text.split(',').map(|it| u32::from_str_radix(it.trim(), 16));
        numbers.collect::<Result<_, _>>().map(Id).map_err(|_| {
            let cause = format!("{text:?} is not the id that a failure printed, such as 3fa2b1c0");
            Error::BadSweep(cause)
        })
    }
}

impl Display for Id {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let numbers = Vec::from_iter(self.0.iter().map(|number| format!("{number:08x}")));
        out.write_str(&numbers.join(","))
    }
}

pub(super) fn number_of(part: &impl ToString) -> u32 {
    xxh3_64(part.to_string().as_bytes()) as u32
}
