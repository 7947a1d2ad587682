//! Whose writes a replay makes again, and whether a recording can tell them from the others.

use std::{collections::BTreeSet, sync::Arc};

use crate::{
    Error, Result,
    log::{Collection, Event, Origin},
    value::Str,
};

/// Whose writes are made again by running code.
#[derive(Clone)]
pub(crate) enum Subject {
    Actor(Str),
    Manager(Str),
}

impl Subject {
    pub(super) fn sent(&self, event: &Event) -> bool {
        // An updated recording has the subject under its own actor.
        event.origin == Origin::Client
            && (self.name_in(event) == self.name()
                || event.actor.strip_suffix(REPLAYED) == Some(self.name()))
    }

    pub(crate) fn name(&self) -> &Str {
        let (Subject::Actor(name) | Subject::Manager(name)) = self;
        name
    }

    fn name_in<'a>(&self, event: &'a Event) -> &'a Str {
        match self {
            Subject::Actor(_) => &event.actor,
            Subject::Manager(_) => &event.manager,
        }
    }

    /// The subject's name in the replay, which no write of the world has.
    pub(super) fn live_actor(&self) -> Str {
        match self {
            Subject::Actor(name) => name.clone(),
            Subject::Manager(name) => smol_str::format_smolstr!("{name}{REPLAYED}"),
        }
    }

    /// Fails unless the subject made changes that `count`, and only a controller's.
    pub(super) fn check(
        &self,
        events: &[Arc<Event>],
        counts: impl Fn(&Event) -> bool,
    ) -> Result<()> {
        let clients = events.iter().filter(|it| it.origin == Origin::Client);
        let (own, others): (Vec<_>, Vec<_>) = clients.partition(|event| self.sent(event));
        let subject = self.name().to_string();
        if !own.iter().any(|event| counts(event)) {
            let others: BTreeSet<_> = others.iter().map(|it| self.name_in(it)).collect();
            let others = others.into_iter().map(Str::to_string).collect();
            return Err(Error::NothingToReplay { subject, others });
        }
        if !own.iter().any(|it| counts(it) && it.change().is_some()) {
            return Err(Error::NothingToCompare { subject });
        }
        let is_alone = others.iter().all(|event| is_by_control_plane(event));
        if self.is_also_the_test(&own, is_alone) {
            return Err(Error::SharedManager { subject });
        }
        Ok(())
    }

    /// Go names a test's binary `PACKAGE.test`, and client-go names its manager after the binary.
    /// Under any other name, the sign is one client that plays every part.
    fn is_also_the_test(&self, own: &[&Arc<Event>], is_alone: bool) -> bool {
        let definitions = own.iter().filter(|it| it.is_creation());
        let definitions: BTreeSet<_> = definitions
            .filter(|event| event.key.collection == Collection::DEFINITIONS)
            .map(|event| event.key.name.as_str())
            .collect();
        if self.name().trim_end_matches(".exe").ends_with(".test") {
            return is_alone || !definitions.is_empty();
        }
        let asked_for: BTreeSet<_> = own
            .iter()
            .filter(|it| it.is_creation() && definitions.contains(&*it.key.collection.to_string()))
            .map(|event| &event.uid)
            .collect();
        let answers = |it: &&Arc<Event>| it.subresource == "status" && asked_for.contains(&it.uid);
        is_alone && own.iter().any(answers)
    }
}

const REPLAYED: &str = " (replayed)";

/// These react at once, whether or not the subject has finished. Stand-ins use the same names.
pub(crate) fn is_by_control_plane(event: &Event) -> bool {
    matches!(
        event.manager.as_str(),
        "kube-controller-manager" | "kube-scheduler" | "kubelet"
    )
}
