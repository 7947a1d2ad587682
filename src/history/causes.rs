//! The reconciles and injected faults behind a history's writes.

use std::sync::Arc;

use super::History;
use crate::log::{Entry, Marker, Note, Reconcile, Strike};

impl History {
    /// The reconciles that sent the selected writes, in the order in which they began.
    pub fn reconciles(&self) -> Vec<Arc<Reconcile>> {
        let mut all: Vec<_> = self.events().iter().filter_map(|event| event.reconcile().cloned()).collect();
        all.sort_by_key(|reconcile| (reconcile.before, reconcile.number));
        all.dedup();
        all
    }

    /// Each time that an injected fault struck a selected write, or the watches or controller of a selected actor.
    pub fn faults(&self) -> Vec<Strike> {
        let (mut strikes, mut others) = (Vec::new(), self.faults_between_writes().into_iter().peekable());
        for (place, (revision, event)) in self.dated_events().into_iter().enumerate() {
            strikes.extend(std::iter::from_fn(|| others.next_if(|(before, _)| *before <= place)).map(|it| it.1));
            for note in &event.notes {
                if let Note::Fault(fault) = *note {
                    let (actor, object) = (event.actor.clone(), Some(event.key.clone()));
                    strikes.push(Strike { time: event.time, fault, actor, object, revision });
                }
            }
        }
        strikes.extend(others.map(|(_, strike)| strike));
        strikes
    }

    /// The faults that no write has a note of, each with how many selected writes came before it.
    pub(crate) fn faults_between_writes(&self) -> Vec<(usize, Strike)> {
        let Some(start) = self.view.at(self.after) else { return Vec::new() };
        let (selected, mut before, mut strikes) = (self.events(), 0, Vec::new());
        for entry in self.view.entries_from(start.length().max(self.skipped)) {
            match entry {
                Entry::Event(event) => {
                    before += usize::from(selected.get(before).is_some_and(|it| Arc::ptr_eq(it, &event)))
                }
                Entry::Marker(marker) => match &*marker {
                    Marker::Fault(strike) if self.selects_strike(strike) => strikes.push((before, strike.clone())),
                    _ => {}
                },
            }
        }
        strikes
    }
}
