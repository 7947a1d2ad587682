//! Controllers that restart on an API server which has fallen behind.

use std::{collections::BTreeMap, time::Duration};

use tokio::time::Instant;

use super::{Fault, Faults, Mark, Occasion, State};
use crate::{
    log::{Collection, FaultKind, Revision},
    projection::{Transition, View},
    server::interceptor::{Disruption, Watch},
    value::Str,
};

/// Between the times at which owners and their children catch up.
const GAP: Duration = Duration::from_millis(500);

/// The server of one incarnation.
pub(super) struct Past {
    fault: Fault,
    revision: Revision,
    lasting: Duration,
    /// When it begins to catch up. Its time runs from the first stale read, which may follow an
    /// election.
    ends: Option<Instant>,
    /// What has been read from it, and when the watches of that catch up.
    collections: BTreeMap<Collection, Instant>,
}

impl State {
    /// Call it when a controller is started again.
    pub(super) fn choose_server(&mut self, actor: &Str) {
        self.pasts.remove(actor);
        let due = self.due(Occasion::Restart, |fault| fault.strikes(actor));
        if let Some(fault) = due.map(|armed| armed.fault.clone())
            && let FaultKind::StaleRestart(revision, lasting) = fault.what
        {
            let past = Past {
                fault,
                revision,
                lasting,
                ends: None,
                collections: BTreeMap::new(),
            };
            self.pasts.insert(actor.clone(), past);
        }
    }

    /// Holds back a change that the watch's server does not have yet.
    pub(super) fn catch_up(
        &self,
        watch: &Watch,
        change: Revision,
        now: Instant,
    ) -> Option<Disruption> {
        let past = self.pasts.get(&watch.actor)?;
        let time = *past.collections.get(&watch.collection)?;
        (change > past.revision && now < time).then_some(Disruption::StallUntil(time))
    }
}

impl Faults {
    /// What a read that takes any version is answered from, unless that is the present.
    pub(super) fn stale_view(&self, state: &mut State, read: &Mark) -> Option<View> {
        let now = self.server.clock.instant();
        let past = state.pasts.get_mut(&read.actor)?;
        if past.ends.is_some_and(|ends| ends <= now) {
            return None;
        }
        // A data folder that cannot give its past fails the next write too.
        let head = self.server.store.whole().ok()?;
        let view = head.at(past.revision)?;
        let is_first = past.ends.is_none();
        let ends = *past.ends.get_or_insert(now + past.lasting);
        let collection = &read.key.collection;
        let changes = head.changes(collection, past.revision, usize::MAX);
        let turn = turn_to_catch_up(&head, read, &changes);
        past.collections
            .insert(collection.clone(), ends + GAP * turn);
        let fault = past.fault.clone();
        if is_first {
            let armed = state.armed.iter_mut().filter(|it| it.fault == fault);
            armed.for_each(|it| it.has_struck = true);
            let _ = self.mark(
                fault.what,
                &read.actor,
                Some(read.key.clone()),
                head.revision(),
            );
        }
        state.lag(&read.actor, now, ends + GAP * turn - now);
        Some(view)
    }
}

/// Owners catch up before their children. In the other order, a controller would meet new children
/// while their owner replays its past, which is a second fault and would strike by chance.
fn turn_to_catch_up(head: &View, read: &Mark, changes: &[Transition]) -> u32 {
    let is_childs = |Transition { before, after }: &Transition| {
        let mut versions = before.iter().chain([after]);
        (after.event.is_creation() && after.event.actor == read.actor)
            || versions.any(|it| !it.metadata()["ownerReferences"].is_empty())
    };
    let Collection { group, resource } = &read.key.collection;
    let definition = Collection::DEFINITIONS.key("", &format!("{resource}.{group}"));
    let is_built_in = head.get(&definition).is_none();
    u32::from(is_built_in) + 2 * u32::from(changes.iter().any(is_childs))
}
