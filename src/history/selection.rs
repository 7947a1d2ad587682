//! A stretch of the log, narrowed to the writes of interest.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use super::{
    Clients, Moment,
    filter::{Filter, OutcomeKind},
    naming,
    noise::Noise,
    spelling::parse_path,
};
use crate::{
    Result,
    api::collection_of,
    log::{Entry, Event, ObjectKey, Revision, Verb},
    projection::View,
    redact::Redactor,
    schema::Resource,
    test_failure,
};

/// The writes to a cluster up to the moment at which it was asked for. Each filter narrows it
/// further.
///
/// It displays as a [snapshot](History::changes) of who changed what.
///
/// ```
/// # use k8s_openapi::api::core::v1::ConfigMap;
/// # use kube::api::Api;
/// # use kube_rewind::Cluster;
/// # #[tokio::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() -> anyhow::Result<()> {
/// let shop = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {mode: safe}}";
/// let cluster = Cluster::builder().yaml(shop).build()?;
/// let before = cluster.revision();
/// let maps = Api::<ConfigMap>::default_namespaced(cluster.client("test"));
/// maps.delete("shop", &Default::default()).await?;
///
/// let history = cluster.history().since(before).kind("ConfigMap")?;
/// assert_eq!(history.writes(), ["delete ConfigMap default/shop"]);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct History {
    /// The end of the range.
    pub(super) view: View,
    /// All that is known, for resolving names.
    pub(super) head: View,
    pub(super) after: Revision,
    /// How many entries of the log come before the range, at the least.
    pub(super) skipped: usize,
    pub(super) filters: Vec<Filter>,
    pub(super) clients: Clients,
    /// Made when it is first needed, and shared by the histories that are narrowed from this one.
    pub(super) redactor: Arc<OnceLock<Arc<Redactor>>>,
    pub(super) make_redactor: fn(&View) -> Redactor,
}

impl History {
    pub(crate) fn new(view: View) -> History {
        History {
            head: view.clone(),
            view,
            after: Revision(0),
            skipped: 0,
            filters: Vec::new(),
            clients: Clients::default(),
            redactor: Arc::default(),
            make_redactor: |head| Redactor::for_reports([head]),
        }
    }

    /// What hides secrets in its diffs, blame, findings and snapshots.
    pub(crate) fn redactor(&self) -> &Arc<Redactor> {
        self.redactor
            .get_or_init(|| Arc::new((self.make_redactor)(&self.head)))
    }

    pub(crate) fn redacted_by(self, make_redactor: fn(&View) -> Redactor) -> History {
        History {
            redactor: Arc::default(),
            make_redactor,
            ..self
        }
    }

    /// With actors that are known even if they never wrote.
    pub(crate) fn knowing(self, clients: Clients) -> History {
        History { clients, ..self }
    }

    /// What happened between two moments. Unlike a revision, a moment also counts the writes that
    /// changed nothing.
    pub(crate) fn between(start: &View, end: View) -> History {
        History {
            after: start.revision(),
            skipped: start.length(),
            ..History::new(end)
        }
    }

    /// The past of `head` up to the moment `view`.
    pub(super) fn within(head: View, view: View) -> History {
        History {
            view,
            ..History::new(head)
        }
    }

    /// Only what happened after `revision`.
    ///
    /// A write that changes nothing takes no revision. Such writes count from the first time that
    /// [`Cluster::revision`](crate::Cluster::revision) gave this number, or else from when the
    /// revision was made. [`after`](History::after) needs no such rule.
    ///
    /// ```
    /// # use kube_rewind::Cluster;
    /// # use serde_json::json;
    /// let cluster = Cluster::new();
    /// let before = cluster.revision();
    /// cluster.add(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}}))?;
    /// assert_eq!(cluster.history().since(before).events()[0].key.name, "a");
    /// # anyhow::Ok(())
    /// ```
    #[must_use]
    pub fn since(&self, revision: impl Into<Revision>) -> History {
        let revision = revision.into();
        self.starting_at(revision, self.clients.length_at(revision))
    }

    /// Only what happened after a moment, to the very write.
    ///
    /// ```
    /// # fn main() -> kube_rewind::Result<()> {
    /// let cluster = kube_rewind::Cluster::new();
    /// let before = cluster.now();
    /// cluster.add(&serde_json::json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}}))?;
    /// assert_eq!(cluster.history().after(&before).writes(), ["seed Secret default/a"]);
    /// # Ok(())
    /// # }
    /// ```
    #[must_use]
    pub fn after(&self, moment: &Moment) -> History {
        self.starting_at(moment.revision(), moment.view.length())
    }

    fn starting_at(&self, revision: Revision, length: usize) -> History {
        History {
            after: self.after.max(revision),
            skipped: self.skipped.max(length),
            ..self.clone()
        }
    }

    /// Only what happened up to and including `revision`. It ends where [`since`](History::since)
    /// starts.
    #[must_use]
    pub fn until(&self, revision: impl Into<Revision>) -> History {
        let revision = revision.into();
        let length = self.clients.length_at(revision).min(self.view.length());
        let end = self.view.at(revision).map(|end| end.extended_to(length));
        History {
            view: end.unwrap_or_else(|| self.view.clone()),
            ..self.clone()
        }
    }

    /// Only one object, and those that had its name before. The namespace is ignored for a kind
    /// that has none.
    #[cfg(feature = "kube")]
    pub fn of<K: kube::Resource<DynamicType = ()>>(
        &self,
        namespace: &str,
        name: &str,
    ) -> Result<History> {
        test_failure::noting(|| {
            self.only_object(&*naming::resource_of::<K>(&self.head)?, namespace, name)
        })
    }

    /// Only one kind.
    #[cfg(feature = "kube")]
    pub fn of_kind<K: kube::Resource<DynamicType = ()>>(&self) -> Result<History> {
        test_failure::noting(|| {
            Ok(self.with(Filter::Collection(collection_of(
                &*naming::resource_of::<K>(&self.head)?,
            ))))
        })
    }

    /// Only one object, whose kind is spelt as for kubectl: `deploy`, `Deployment` or
    /// `deployments.apps`.
    pub fn object(&self, kind: &str, namespace: &str, name: &str) -> Result<History> {
        test_failure::noting(|| {
            self.only_object(&*naming::resource_named(&self.head, kind)?, namespace, name)
        })
    }

    /// Only one kind, spelt as for kubectl.
    pub fn kind(&self, kind: &str) -> Result<History> {
        test_failure::noting(|| {
            Ok(
                self.with(Filter::Collection(collection_of(&*naming::resource_named(
                    &self.head, kind,
                )?))),
            )
        })
    }

    /// Only objects in one namespace.
    #[must_use]
    pub fn namespace(&self, namespace: &str) -> History {
        self.with(Filter::Namespace(namespace.into()))
    }

    /// Only what one actor sent. That is the name that its client was given, and not its field
    /// manager.
    ///
    /// ```
    /// # let cluster =
    /// #     include!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/doctests/conflict.rs"));
    /// // helm applied `mode: safe`, operator forced `mode: fast`, and helm then got a conflict.
    /// assert_eq!(cluster.history().actor("operator").writes(), ["apply ConfigMap default/shop"]);
    /// # anyhow::Ok(())
    /// ```
    #[must_use]
    pub fn actor(&self, actor: &str) -> History {
        self.with(Filter::Actor(actor.into()))
    }

    /// Only what was sent under one field manager's name.
    #[must_use]
    pub fn manager(&self, manager: &str) -> History {
        self.with(Filter::Manager(manager.into()))
    }

    /// Only one kind of write.
    #[must_use]
    pub fn verb(&self, verb: Verb) -> History {
        self.with(Filter::Verb(verb))
    }

    /// Only what one of the [reconciles](History::reconciles) sent.
    #[must_use]
    pub fn reconcile(&self, reconcile: &Arc<crate::Reconcile>) -> History {
        self.with(Filter::Reconcile(reconcile.clone()))
    }

    /// Only writes that ended one way.
    ///
    /// ```
    /// # use kube_rewind::OutcomeKind;
    /// # let cluster =
    /// #     include!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/doctests/conflict.rs"));
    /// // helm applied `mode: safe`, operator forced `mode: fast`, and helm then got a conflict.
    /// let refused = cluster.history().outcome(OutcomeKind::Rejected);
    /// assert_eq!(refused.writes(), ["apply ConfigMap default/shop (409)"]);
    /// # anyhow::Ok(())
    /// ```
    #[must_use]
    pub fn outcome(&self, outcome: OutcomeKind) -> History {
        self.with(Filter::Outcome(outcome))
    }

    /// Only writes that changed a field's value or owners, or were refused over it.
    /// [`Blame::field`](crate::Blame::field) has the syntax.
    ///
    /// ```
    /// # let cluster =
    /// #     include!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/doctests/conflict.rs"));
    /// // helm applied `mode: safe`, operator forced `mode: fast`, and helm then got a conflict.
    /// let shop = cluster.history().object("cm", "default", "shop")?;
    /// assert_eq!(shop.field("data.mode")?.events().len(), 3);
    /// # anyhow::Ok(())
    /// ```
    pub fn field(&self, path: &str) -> Result<History> {
        test_failure::noting(|| Ok(self.with(Filter::Field(parse_path(path)?))))
    }

    /// Without Kubernetes Events, leaders' Leases, and what the server and the installing of CRDs
    /// write. A refused write always stays.
    #[must_use]
    pub fn without_noise(&self) -> History {
        self.with(Filter::NotNoise(Arc::new(Noise::new(&self.head))))
    }

    /// The selected writes, oldest first.
    pub fn events(&self) -> Vec<Arc<Event>> {
        self.dated_events()
            .into_iter()
            .map(|(_, event)| event)
            .collect()
    }

    fn with(&self, filter: Filter) -> History {
        let mut narrower = self.clone();
        narrower.filters.push(filter);
        narrower
    }

    fn only_object(&self, resource: &Resource, namespace: &str, name: &str) -> Result<History> {
        let key = naming::key_of(resource, namespace, name);
        let is_about_it = |entry: &Entry| entry.as_event().is_some_and(|event| event.key == key);
        let is_known =
            self.head.last(&key).is_some() || self.head.entries_from(0).iter().any(is_about_it);
        if !is_known {
            return Err(naming::no_such_object(
                &self.head,
                &self.head,
                &resource.kind,
                &key,
            ));
        }
        Ok(self.only(key))
    }

    pub(super) fn only(&self, key: ObjectKey) -> History {
        self.with(Filter::Object(key, Arc::default()))
    }

    /// Widens the choice of an object to all that it ever owned, directly or through others.
    #[cfg(feature = "cli")]
    pub(crate) fn with_dependents(mut self) -> History {
        for filter in &mut self.filters {
            if let Filter::Object(key, dependents) = filter {
                *dependents = super::dependents::with_dependents(&self.head, key);
            }
        }
        self
    }

    /// Whether a kind or object was asked for by name, in which case it is no noise.
    pub(super) fn names_its_objects(&self) -> bool {
        self.filters
            .iter()
            .any(|filter| matches!(filter, Filter::Collection(_) | Filter::Object(..)))
    }

    /// Without the noise, unless that was asked for by name.
    pub(crate) fn telling(&self) -> History {
        if self.names_its_objects() {
            self.clone()
        } else {
            self.without_noise()
        }
    }

    /// All that is known, with no range or filter.
    #[cfg(feature = "cli")]
    pub(crate) fn whole(&self) -> History {
        History::new(self.head.clone())
    }
}

impl fmt::Display for History {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.changes().fmt(out)
    }
}

impl fmt::Debug for History {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("History")
            .field("since", &self.after)
            .field("until", &self.view.revision())
            .finish()
    }
}
