//! A fault, and the requests that it is aimed at.

use std::{collections::BTreeSet, fmt, time::Duration};

use super::Mark;
use crate::{
    Error, Result,
    api::collection_of,
    history::{resource_named, slip, text::action},
    log::{Collection, Entry, Event, FaultKind, Revision, Verb},
    projection::View,
    value::Str,
};

/// Something that goes wrong, and when, for [`Cluster::inject`](crate::Cluster::inject).
///
/// By default it strikes once, at the next write by anyone, or for a fault of reads at the next get
/// or list. A fault of watches strikes at the next change, whoever makes it; there
/// [`actor`](Fault::actor) says whose watches suffer.
///
/// A fault that never strikes has tested nothing, so the cluster panics when it is dropped, unless
/// the fault is [optional](Fault::optional).
///
/// ```
/// # use k8s_openapi::api::core::v1::ConfigMap;
/// # use kube::api::Api;
/// # use kube_rewind::{Cluster, Fault, Verb};
/// # #[tokio::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() -> anyhow::Result<()> {
/// let shop = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {mode: safe}}";
/// let cluster = Cluster::builder().yaml(shop).build()?;
/// cluster.inject(Fault::error(500).verb(Verb::Delete).kind("ConfigMap"))?;
///
/// let maps = Api::<ConfigMap>::default_namespaced(cluster.client("test"));
/// assert!(maps.delete("shop", &Default::default()).await.is_err());
/// assert!(maps.delete("shop", &Default::default()).await.is_ok());
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use = "pass it to `Cluster::inject`"]
pub struct Fault {
    pub(crate) what: FaultKind,
    pub(crate) actor: Option<Str>,
    pub(crate) verb: Option<Verb>,
    subresource: Option<Str>,
    /// As the test spelt it, until it is resolved into `collection`.
    kind: Option<Str>,
    collection: Option<Collection>,
    namespace: Option<Str>,
    name: Option<Str>,
    pub(crate) nth: usize,
    times: usize,
    pub(super) is_optional: bool,
    /// Whether it passes over the reads that no reconcile sent.
    pub(super) is_of_reconciles: bool,
}

/// What a fault strikes at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    Write,
    Read,
    Change,
    Restart,
}

impl Fault {
    pub(super) fn new(what: FaultKind) -> Fault {
        let [actor, subresource, kind, namespace, name] = Default::default();
        Fault {
            what,
            actor,
            verb: None,
            subresource,
            kind,
            collection: None,
            namespace,
            name,
            nth: 1,
            times: 1,
            is_optional: false,
            is_of_reconciles: false,
        }
    }

    /// The write is not carried out, and is answered with this status code, from 400 to 599.
    pub fn error(code: u16) -> Fault {
        Fault::new(FaultKind::Error(code))
    }

    /// The write is refused with `409 Conflict`, as if someone else had just changed its object.
    pub fn conflict() -> Fault {
        Fault::new(FaultKind::Conflict)
    }

    /// The write is carried out, but answered with `504 Timeout`.
    pub fn lost_answer() -> Fault {
        Fault::new(FaultKind::LostAnswer)
    }

    /// The write is carried out and answered after this delay.
    pub fn latency(delay: Duration) -> Fault {
        Fault::new(FaultKind::Latency(delay))
    }

    /// The write is carried out, and the controller that sent it [crashes](crate::Cluster::crash)
    /// before it hears so.
    pub fn crash() -> Fault {
        Fault::new(FaultKind::Crash)
    }

    /// Watches stall for this long before they report the change, so the caches behind them go
    /// stale.
    pub fn lagging_watch(delay: Duration) -> Fault {
        Fault::new(FaultKind::WatchLag(delay))
    }

    /// Watches end before they report the change. A client that resumes misses nothing.
    pub fn dropped_watch() -> Fault {
        Fault::new(FaultKind::WatchDrop)
    }

    /// Watches get `410 Gone` in place of the change, so their clients list again and never see it
    /// as an event.
    pub fn expired_watch() -> Fault {
        Fault::new(FaultKind::WatchExpiry)
    }

    /// Watches stall for this long before the change, and then get `410 Gone`. Their clients list
    /// again, and never see the states in between.
    pub fn skipping_watch(delay: Duration) -> Fault {
        Fault::new(FaultKind::WatchGap(delay))
    }

    /// A get or list is answered with this status code, from 400 to 599.
    pub fn failed_read(code: u16) -> Fault {
        Fault::new(FaultKind::ReadError(code))
    }

    /// A get or list is carried out and answered after this delay.
    pub fn slow_read(delay: Duration) -> Fault {
        Fault::new(FaultKind::ReadLatency(delay))
    }

    /// After its next crash, the controller connects to an API server that is still at `revision`,
    /// and that catches up `lasting` later.
    ///
    /// As on a real server, only reads that ask for any version, with `resourceVersion=0`, are
    /// stale. The first lists of client-go's informers do, and those of a kube `watcher` with
    /// `streaming_lists`, or with `any_semantic` and no `page_size`. The fault strikes at the first
    /// such read.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use futures_util::StreamExt;
    /// # use k8s_openapi::api::core::v1::ConfigMap;
    /// # use kube::{Api, runtime::watcher};
    /// # use kube_rewind::{Cluster, Fault};
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> anyhow::Result<()> {
    /// let cluster = Cluster::new();
    /// cluster.run("operator", |client| {
    ///     let any_version = watcher::Config::default().streaming_lists();
    ///     watcher(Api::<ConfigMap>::all(client), any_version).for_each(|_| async {})
    /// });
    /// cluster.settle().await?;
    /// cluster.inject(Fault::stale_restart(cluster.revision(), Duration::from_secs(30)))?;
    /// cluster.crash("operator")?;
    /// cluster.settle().await?;
    /// assert_eq!(cluster.history().faults().len(), 2);
    /// # Ok(())
    /// # }
    /// ```
    pub fn stale_restart(revision: Revision, lasting: Duration) -> Fault {
        Fault::new(FaultKind::StaleRestart(revision, lasting))
    }

    /// Strikes only this actor. [`settle`](crate::Cluster::settle) fails while it has no client.
    pub fn actor(self, actor: &str) -> Fault {
        Fault {
            actor: Some(actor.into()),
            ..self
        }
    }

    /// Only at this kind of write.
    pub fn verb(self, verb: Verb) -> Fault {
        Fault {
            verb: Some(verb),
            ..self
        }
    }

    /// Only at writes to this subresource, or with `""` to none.
    pub fn subresource(self, subresource: &str) -> Fault {
        Fault {
            subresource: Some(subresource.into()),
            ..self
        }
    }

    /// Only at objects of this kind, spelt as for kubectl: `deploy`, `Deployment` or
    /// `deployments.apps`.
    pub fn kind(self, kind: &str) -> Fault {
        Fault {
            kind: Some(kind.into()),
            ..self
        }
    }

    /// Only at objects in this namespace.
    pub fn namespace(self, namespace: &str) -> Fault {
        Fault {
            namespace: Some(namespace.into()),
            ..self
        }
    }

    /// Only at objects with this name. A final `*` stands for any ending, as of a generated name.
    pub fn name(self, name: &str) -> Fault {
        Fault {
            name: Some(name.into()),
            ..self
        }
    }

    /// Not before the `nth` occasion that fits, counted from 1 and from the injection.
    pub fn nth(self, nth: usize) -> Fault {
        Fault { nth, ..self }
    }

    /// On this many occasions in a row. `usize::MAX` is for ever.
    pub fn times(self, times: usize) -> Fault {
        Fault { times, ..self }
    }

    /// Allows it never to strike.
    ///
    /// ```
    /// # use kube_rewind::{Cluster, Fault};
    /// let cluster = Cluster::new();
    /// cluster.inject(Fault::error(503).kind("Secret").optional())?;
    /// # anyhow::Ok(())
    /// ```
    pub fn optional(self) -> Fault {
        Fault {
            is_optional: true,
            ..self
        }
    }

    /// Says which of its names was never written to, and is one slip from one that was.
    pub(super) fn misspelling(&self, head: &View) -> Option<String> {
        let entries = head.entries_from(0);
        let events = entries.iter().filter_map(Entry::as_event);
        let events = events.filter(|event| {
            self.collection
                .as_ref()
                .is_none_or(|only| *only == event.key.collection)
        });
        let check = |role: &str, typed: &Option<Str>, of: fn(&Event) -> &Str| {
            let typed = typed.as_ref().filter(|typed| !typed.ends_with('*'))?;
            let known: BTreeSet<_> = events.clone().map(|event| of(event)).collect();
            let meant = slip(typed, known.iter().map(|it| it.to_string()).collect())?;
            (!known.contains(typed))
                .then(|| format!("nothing has the {role} {typed:?}; did you mean {meant:?}?"))
        };
        check("name", &self.name, |event| &event.key.name)
            .or_else(|| check("namespace", &self.namespace, |event| &event.key.namespace))
            .or_else(|| check("subresource", &self.subresource, |event| &event.subresource))
    }

    pub(super) fn in_collection(self, collection: Collection) -> Fault {
        Fault {
            collection: Some(collection),
            ..self
        }
    }

    /// The same aim with another fault.
    pub(crate) fn with(&self, what: FaultKind) -> Fault {
        Fault {
            what,
            ..self.clone()
        }
    }

    /// Resolves its kind, and refuses what could never strike.
    pub(super) fn checked(mut self, head: &View) -> Result<Fault> {
        if let Some(kind) = self.kind.take() {
            self.collection = Some(collection_of(&*resource_named(head, &kind)?));
        }
        let names = [&self.subresource, &self.namespace, &self.name];
        let is_narrowed =
            self.verb.is_some() || self.collection.is_some() || names.iter().any(|it| it.is_some());
        let cause = match self.what {
            FaultKind::Error(code) | FaultKind::ReadError(code) if !(400..600).contains(&code) => {
                "an error's status code is from 400 to 599"
            }
            FaultKind::StaleRestart(revision, _) if revision > head.revision() => {
                "a stale restart needs a revision that the cluster has reached"
            }
            FaultKind::StaleRestart(..) if is_narrowed => {
                "a stale restart is narrowed only by its actor; aim the crash before it instead"
            }
            _ if self.occasion() == Occasion::Read && self.verb.is_some() => {
                "`verb` names a kind of write, and this is a fault of reads"
            }
            what if delay_of(what) > MAX_DELAY => "a delay is at most a year",
            _ if self.nth == 0 || self.times == 0 => "`nth` and `times` count from 1",
            _ => return Ok(self),
        };
        Err(Error::BadFault(cause.into()))
    }

    pub(super) fn occasion(&self) -> Occasion {
        use FaultKind::*;
        match self.what {
            Error(_) | Conflict | LostAnswer | Latency(_) | Crash => Occasion::Write,
            ReadError(_) | ReadLatency(_) => Occasion::Read,
            WatchLag(_) | WatchDrop | WatchExpiry | WatchGap(_) => Occasion::Change,
            StaleRestart(..) => Occasion::Restart,
        }
    }

    pub(super) fn strikes(&self, actor: &Str) -> bool {
        self.actor.as_ref().is_none_or(|only| only == actor)
    }

    pub(super) fn fits(
        &self,
        Mark {
            actor,
            verb,
            subresource,
            key,
            is_in_reconcile,
        }: &Mark,
    ) -> bool {
        let is_named = |name: &Str| {
            name.strip_suffix('*')
                .map_or(*name == key.name, |prefix| key.name.starts_with(prefix))
        };
        self.collection
            .as_ref()
            .is_none_or(|only| *only == key.collection)
            && self.name.as_ref().is_none_or(is_named)
            && self
                .namespace
                .as_ref()
                .is_none_or(|only| *only == key.namespace)
            && self.verb.is_none_or(|only| Some(only) == *verb)
            && (*is_in_reconcile || !self.is_of_reconciles)
            && self
                .subresource
                .as_ref()
                .is_none_or(|only| only == subresource)
            && (self.occasion() == Occasion::Change || self.strikes(actor))
    }

    /// Whether it strikes on this occasion, counted from 1.
    pub(super) fn is_due(&self, occasion: usize) -> bool {
        occasion
            .checked_sub(self.nth)
            .is_some_and(|past| past < self.times)
    }
}

/// How long a fault goes on for.
pub(crate) fn delay_of(fault: FaultKind) -> Duration {
    use FaultKind::*;
    match fault {
        Latency(delay) | ReadLatency(delay) | WatchLag(delay) | WatchGap(delay) => delay,
        StaleRestart(_, lasting) => lasting,
        Error(_) | ReadError(_) | Conflict | LostAnswer | Crash | WatchDrop | WatchExpiry => {
            Duration::ZERO
        }
    }
}

const MAX_DELAY: Duration = Duration::from_secs(366 * 24 * 3600);

impl Fault {
    fn is_of_a_list(&self) -> bool {
        self.occasion() == Occasion::Read && self.name.as_deref() == Some("")
    }

    /// Such as `secrets default/key`.
    pub(crate) fn object(&self) -> String {
        let kind = self.collection.as_ref().map(ToString::to_string);
        let kind = kind
            .as_deref()
            .or(self.kind.as_deref())
            .unwrap_or("any kind");
        let namespace = self.namespace.as_deref().unwrap_or_default();
        let slash = if namespace.is_empty() { "" } else { "/" };
        let name = self.name.as_deref().filter(|_| !self.is_of_a_list());
        format!("{kind} {namespace}{slash}{}", name.unwrap_or("*"))
    }

    /// Such as `create #1 of secrets default/key`.
    pub(crate) fn place(&self) -> String {
        let occasion = match self.occasion() {
            Occasion::Write => "write",
            Occasion::Read if self.is_of_a_list() => "list",
            Occasion::Read => "read",
            Occasion::Change => "change",
            Occasion::Restart => "restart",
        };
        let verb = self.verb.map_or(occasion.into(), |verb| verb.to_string());
        let occasion = action(verb, self.subresource.as_deref().unwrap_or(""));
        let sender = if self.is_of_reconciles {
            " in a reconcile"
        } else {
            ""
        };
        format!("{occasion} #{} of {}{sender}", self.nth, self.object())
    }
}

/// Such as `crash for operator at create #1 of secrets key-*`.
impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let actor = self.actor.as_deref().unwrap_or("anyone");
        write!(out, "{} for {actor}", self.what)?;
        if self.occasion() != Occasion::Restart {
            write!(out, " at {}", self.place())?;
        }
        if self.times != 1 {
            write!(out, ", {} times", self.times)?;
        }
        Ok(())
    }
}
