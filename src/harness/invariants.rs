//! What must hold after every change, checked at once, while the world outside the cluster is still as it was.

use parking_lot::Mutex;

use crate::{Moment, Result, history::broken_invariant, log::Revision, projection::View};

type Check = Box<dyn Fn(&Moment) -> bool + Send>;

#[derive(Default)]
pub(crate) struct Invariants(Mutex<State>);

#[derive(Default)]
struct State {
    checks: Vec<(String, Check)>,
    checked: Revision,
    /// The first that failed, and on what. If that was no new change, the outside world broke it.
    broken: Option<(String, View, bool)>,
}

impl Invariants {
    pub(crate) fn add(&self, head: &View, name: &str, check: Check) {
        self.check_changes(head);
        let mut state = self.0.lock();
        state.checks.push((name.into(), check));
        state.checked = head.revision();
        state.check(head.clone(), false);
    }

    pub(super) fn check_changes(&self, head: &View) {
        let mut state = self.0.lock();
        while !state.checks.is_empty() && state.checked < head.revision() {
            state.checked = state.checked.next();
            if let Some(view) = head.at(state.checked) {
                state.check(view, true);
            }
        }
    }

    /// Checks once more although nothing has changed in the cluster.
    pub(super) fn check_again(&self, head: &View) {
        self.check_changes(head);
        self.0.lock().check(head.clone(), false);
    }

    pub(super) fn verdict(&self) -> Result<()> {
        self.0.lock().broken.as_ref().map_or(Ok(()), |(name, view, is_new)| Err(broken_invariant(name, view, *is_new)))
    }
}

impl State {
    fn check(&mut self, view: View, is_new: bool) {
        if self.broken.is_none() {
            let moment = Moment::new(view.clone());
            self.broken = self.checks.iter().find(|(_, holds)| !holds(&moment)).map(|it| (it.0.clone(), view, is_new));
        }
    }
}
