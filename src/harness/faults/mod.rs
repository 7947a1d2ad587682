//! The faults that are waiting to strike one cluster.

mod aim;
pub(super) mod answers;
mod fault;
mod lag;
mod mark;
mod repeat;
mod requests;
mod stale;
mod trace;
mod watches;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

pub(crate) use aim::{Aimer, aims};
pub use fault::Fault;
use fault::Occasion;
use fault::delay_of;
use lag::Lag;
pub(crate) use mark::Mark;
use parking_lot::Mutex;
use stale::Past;
use tokio::time::Instant;
pub(crate) use trace::{Sent, Trace, Waiting};
use watches::Due;

use super::Driver;
use crate::{
    Error, Result,
    history::Clients,
    log::{FaultKind, Marker, ObjectKey, Revision, Strike},
    server::{ApiServer, Incarnation},
    value::Str,
};

/// How long a crashed controller stays down.
pub(super) const DOWNTIME: Duration = Duration::from_secs(1);
/// How long a controller may take to retry after an error. That of controller-runtime stops growing
/// here.
pub(super) const MAX_BACKOFF: Duration = Duration::from_secs(1000);

pub(crate) struct Faults {
    server: Arc<ApiServer>,
    driver: Arc<dyn Driver>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    armed: Vec<Armed>,
    /// The present incarnation of each controller that can be started again.
    incarnations: Vec<(Str, Arc<Incarnation>)>,
    /// When the last delay or downtime ends.
    busy_until: Option<Instant>,
    last_strike: Option<Instant>,
    /// How many requests are being held.
    held: usize,
    lags: BTreeMap<Str, Lag>,
    /// The controllers whose present incarnation has a stale server.
    pasts: BTreeMap<Str, Past>,
    /// Set in a sweep.
    trace: Option<Trace>,
}

struct Armed {
    fault: Fault,
    /// Whether a person typed it. A sweep's or a replay's may come before their controller, and may
    /// never strike.
    is_tests: bool,
    has_struck: bool,
    /// How many occasions have fitted.
    occasions: usize,
    /// For a fault of watches, how much of the log has been searched for occasions, and the changes
    /// that are due.
    searched: usize,
    due: BTreeMap<Revision, Due>,
}

impl Faults {
    pub(super) fn new(server: Arc<ApiServer>, driver: Arc<dyn Driver>) -> Faults {
        Faults {
            server,
            driver,
            state: Mutex::default(),
        }
    }

    pub(crate) fn inject(&self, fault: Fault) -> Result<()> {
        self.arm(fault, false)
    }

    /// Like `inject`, for a fault that a person has typed.
    pub(crate) fn inject_for_test(&self, fault: Fault) -> Result<()> {
        self.arm(fault, true)
    }

    fn arm(&self, fault: Fault, is_tests: bool) -> Result<()> {
        let head = self.server.head();
        let armed = Armed {
            fault: fault.checked(&head)?,
            is_tests,
            has_struck: false,
            occasions: 0,
            searched: head.length(),
            due: BTreeMap::new(),
        };
        self.state.lock().armed.push(armed);
        Ok(())
    }

    /// The test's own faults that have yet to strike, each with how many occasions have fitted.
    fn waiting(&self) -> Vec<(Fault, usize)> {
        let state = self.state.lock();
        let waiting = state
            .armed
            .iter()
            .filter(|it| it.is_tests && !it.has_struck);
        waiting.map(|it| (it.fault.clone(), it.occasions)).collect()
    }

    /// Fails if one of the test's faults names an actor that has no client, or has a misspelt name.
    pub(super) fn check_targets(&self, clients: &Clients) -> Result<()> {
        for (fault, _) in self.waiting() {
            let cause = match &fault.actor {
                Some(actor) if !clients.may_have(actor) => {
                    let known = Vec::from_iter(clients.names());
                    Some(format!(
                        "its actor {actor:?} has no client; these have one: {known:?}"
                    ))
                }
                _ if fault.is_optional => None,
                _ => fault.misspelling(&self.server.head()),
            };
            if let Some(cause) = cause {
                return Err(Error::BadFault(cause));
            }
        }
        Ok(())
    }

    /// At the end of a test, fails if one of its faults never struck. In a sweep, another fault may
    /// have been in its way.
    pub(crate) fn check_struck(&self) -> Result<()> {
        let is_trial = self.state.lock().trace.is_some();
        let mut waiting = self.waiting().into_iter();
        let Some((fault, occasions)) = waiting.find(|(it, _)| !it.is_optional && !is_trial) else {
            return Ok(());
        };
        // Once is enough, so the cluster does not also panic when it is dropped.
        self.state.lock().armed.retain(|armed| !armed.is_tests);
        let cause = fault.misspelling(&self.server.head());
        Err(Error::FaultNeverStruck {
            fault: fault.to_string(),
            cause: cause.unwrap_or_else(|| match occasions {
                0 => "nothing fitted it.".into(),
                _ if fault.occasion() == Occasion::Restart && occasions >= fault.nth => {
                    "the controller sent no read with resourceVersion=0 after its restart, so no \
                     server can give it a stale answer."
                        .into()
                }
                _ => format!("the occasions that fitted it were only {occasions}."),
            }),
        })
    }

    /// For a test that has asked for [`check_struck`](Faults::check_struck) itself, or has failed.
    #[cfg(feature = "cli")]
    pub(crate) fn disarm(&self) {
        self.state.lock().armed.clear();
    }

    pub(crate) fn has_trial_struck(&self) -> bool {
        let state = self.state.lock();
        state.armed.iter().any(|it| !it.is_tests && it.has_struck)
    }

    /// From now on, keeps a trace, and keeps the cluster from being quiet while a retry is owed.
    pub(crate) fn begin_trial(&self) {
        self.state.lock().trace = Some(Trace::default());
    }

    pub(crate) fn controllers(&self) -> BTreeSet<Str> {
        self.state
            .lock()
            .incarnations
            .iter()
            .map(|(actor, _)| actor.clone())
            .collect()
    }

    /// The controllers that are neither stopped nor down.
    pub(super) fn running_actors(&self) -> BTreeSet<Str> {
        self.state
            .lock()
            .running()
            .map(|(actor, _)| actor.clone())
            .collect()
    }

    /// Begins an incarnation, in place of the one before.
    pub(super) fn new_incarnation(
        &self,
        actor: &Str,
        previous: Option<&Arc<Incarnation>>,
    ) -> Arc<Incarnation> {
        let incarnation = Arc::<Incarnation>::default();
        let mut state = self.state.lock();
        if previous.is_some() {
            state.choose_server(actor);
        }
        let incarnations = &mut state.incarnations;
        incarnations.retain(|(_, incarnation)| {
            previous.is_none_or(|previous| !Arc::ptr_eq(incarnation, previous))
        });
        incarnations.push((actor.clone(), incarnation.clone()));
        incarnation
    }

    pub(crate) fn crash(&self, actor: &str) -> Result<()> {
        let actor = Str::from(actor);
        let mut state = self.state.lock();
        if !state.is_running(&actor) {
            let running = state
                .running()
                .map(|(actor, _)| actor.to_string())
                .collect();
            return Err(Error::NotRunning {
                actor: actor.to_string(),
                running,
            });
        }
        state.kill(&actor, self.server.clock.instant());
        self.mark(
            FaultKind::Crash,
            &actor,
            None,
            self.server.head().revision(),
        )
        .map_err(Error::Unrecorded)
    }

    fn mark(
        &self,
        fault: FaultKind,
        actor: &Str,
        object: Option<ObjectKey>,
        revision: Revision,
    ) -> std::io::Result<()> {
        let time = self.server.clock.now();
        self.server.store.mark(Marker::Fault(Strike {
            time,
            fault,
            actor: actor.clone(),
            object,
            revision,
        }))
    }

    /// When the last thing that a fault has set in motion is due, unless that is past.
    pub(super) fn pending_until(&self) -> Option<Instant> {
        let state = self.state.lock();
        let retry = state
            .last_strike
            .filter(|_| self.driver.owes_a_retry())
            .map(|at| at + MAX_BACKOFF);
        state
            .busy_until
            .max(retry)
            .filter(|until| *until > self.server.clock.instant())
    }
}

impl State {
    fn running(&self) -> impl Iterator<Item = &(Str, Arc<Incarnation>)> {
        self.incarnations
            .iter()
            .filter(|(_, incarnation)| !incarnation.is_over())
    }

    fn is_running(&self, actor: &Str) -> bool {
        self.running().any(|(name, _)| name == actor)
    }

    fn kill(&mut self, actor: &Str, now: Instant) {
        self.incarnations
            .iter()
            .filter(|(name, _)| name == actor)
            .for_each(|(_, incarnation)| incarnation.end());
        self.strike(now, DOWNTIME);
    }

    /// Counts an occasion for each fault that `fits` it, and returns the first that is due.
    fn due(&mut self, occasion: Occasion, fits: impl Fn(&Fault) -> bool) -> Option<&mut Armed> {
        let mut due = None;
        for armed in &mut self.armed {
            if armed.fault.occasion() == occasion && fits(&armed.fault) {
                let is_due = armed.fault.is_due(armed.occasions + 1);
                // A test's fault that loses its turn to another takes the next one.
                armed.occasions += usize::from(!(is_due && due.is_some() && armed.is_tests));
                if is_due && due.is_none() {
                    due = Some(armed);
                }
            }
        }
        due
    }

    /// Takes in that the actor's caches are stale for this long.
    fn lag(&mut self, actor: &Str, now: Instant, lasting: Duration) {
        self.strike(now, lasting);
        self.stay_stale(actor, now + lasting);
    }

    fn stay_stale(&mut self, actor: &Str, ends: Instant) {
        if self.lags.get(actor).is_none_or(|lag| lag.ends() < ends) {
            self.lags.insert(actor.clone(), Lag::until(ends));
        }
    }

    fn strike(&mut self, now: Instant, lasting: Duration) {
        self.last_strike = Some(now);
        self.busy_until = self.busy_until.max(Some(now + lasting));
    }
}
