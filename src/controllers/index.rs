//! Finding objects by their owners, labels and selectors, so that no sync lists a collection.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{
    CLAIMS, CLUSTER_ROLES, CONTROLLER_REVISIONS, DISRUPTION_BUDGETS, PODS, QUOTAS, REPLICA_SETS,
    SERVICES, VOLUMES, daemon_set,
    owner_refs::{controller_of, owners},
    volume_binding, workload,
};
use crate::{
    log::{Collection, ObjectKey},
    projection::Version,
    value::{Str, Value},
};

type Label = (Str, Value);

/// What an object is filed under. A *scope* is a key with no name, and stands for a collection in
/// one namespace.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Term {
    /// It names this uid as an owner.
    Owner(Str),
    /// It is in this scope and has this label. The empty label is on all.
    Label(ObjectKey, Str, Str),
    /// Like `Label`, for what no controller has: an orphan, or a volume with no claim.
    Orphan(ObjectKey, Str, Str),
    /// It selects within this scope, and by at least these labels.
    Selector(ObjectKey, Vec<(Str, Str)>),
    /// A pod on this node.
    Node(Str),
    /// The pod with this IP.
    PodAddress(Str),
    /// A pod of the DaemonSet with this uid, for this node.
    Daemon(Str, Str),
    /// A pod that has a node and mounts this claim.
    Mount(ObjectKey),
    /// A volume that is kept for this claim.
    Claim(ObjectKey),
    /// A claim or volume that names this VolumeAttributesClass.
    AttributesClass(Str),
    /// A quota in this namespace.
    Quota(Str),
}

/// The fields that terms come from.
const INDEXED: [&str; 6] = [
    "metadata.uid",
    "metadata.labels",
    "metadata.ownerReferences",
    "metadata.deletionTimestamp",
    "spec",
    "aggregationRule",
];

const ATTRIBUTES_CLASS_FIELDS: [&str; 3] = [
    "spec.volumeAttributesClassName",
    "status.currentVolumeAttributesClassName",
    "status.modifyVolumeStatus.targetVolumeAttributesClassName",
];

#[derive(Default)]
pub(super) struct Index {
    keys: FxHashMap<Term, BTreeSet<ObjectKey>>,
    /// For each scope, the lists of label keys that its selectors have used.
    selector_keys: FxHashMap<ObjectKey, BTreeSet<Vec<Str>>>,
}

impl Index {
    /// `new` may be a deletion.
    pub(super) fn update(&mut self, old: Option<&Version>, new: &Version) {
        let is_same = |old: &Version| INDEXED.iter().all(|path| old.at(path) == new.at(path));
        // Of a claim, the status counts too.
        if new.exists() && new.key().collection != CLAIMS && old.is_some_and(is_same) {
            return;
        }
        let before = old.map(terms).unwrap_or_default();
        let after = if new.exists() { terms(new) } else { Vec::new() };
        for term in before.iter().filter(|term| !after.contains(term)) {
            if let Some(keys) = self.keys.get_mut(term) {
                keys.remove(new.key());
                if keys.is_empty() {
                    self.keys.remove(term);
                }
            }
        }
        for term in after.into_iter().filter(|term| !before.contains(term)) {
            if let Term::Selector(scope, labels) = &term {
                let keys = labels.iter().map(|(key, _)| key.clone()).collect();
                let known = self.selector_keys.entry(scope.clone()).or_default();
                known.insert(keys);
            }
            self.keys.entry(term).or_default().insert(new.key().clone());
        }
    }

    pub(super) fn get(&self, term: &Term) -> &BTreeSet<ObjectKey> {
        static NONE: BTreeSet<ObjectKey> = BTreeSet::new();
        self.keys.get(term).unwrap_or(&NONE)
    }

    /// Those of one collection that name `owner` as one of theirs.
    pub(super) fn dependents_in<'a>(
        &'a self,
        owner: &Version,
        collection: &'a Collection,
    ) -> impl Iterator<Item = &'a ObjectKey> + use<'a> {
        let all = self.get(&Term::Owner(owner.metadata()["uid"].to_str()));
        let from_first = all.range(collection.key("", "")..);
        from_first.take_while(move |key| key.collection == *collection)
    }

    /// The objects in a scope that have the rarest of some labels. `term` is `Label` or `Orphan`.
    pub(super) fn candidates(
        &self,
        term: fn(ObjectKey, Str, Str) -> Term,
        scope: &ObjectKey,
        labels: &Value,
    ) -> &BTreeSet<ObjectKey> {
        let having =
            |(key, text): &Label| self.get(&term(scope.clone(), key.clone(), text.to_str()));
        let rarest = labels
            .entries()
            .iter()
            .map(having)
            .min_by_key(|it| it.len());
        rarest.unwrap_or_else(|| having(&Label::default()))
    }

    /// The objects that may select one with these labels. Their `matchExpressions` are not checked.
    pub(super) fn selecting<'a>(
        &'a self,
        scope: &'a ObjectKey,
        labels: &'a Value,
    ) -> impl Iterator<Item = &'a ObjectKey> {
        let lists = self.selector_keys.get(scope).into_iter().flatten();
        let terms = lists.filter_map(move |keys| {
            let label = |key: &Str| Some((key.clone(), labels.get(key)?.to_str()));
            let labels = keys.iter().map(label).collect::<Option<_>>()?;
            Some(Term::Selector(scope.clone(), labels))
        });
        terms.flat_map(|term| self.get(&term))
    }
}

pub(super) fn scope_of(key: &ObjectKey) -> ObjectKey {
    key.collection.key(&key.namespace, "")
}

/// Whether a workload might adopt it.
pub(super) fn is_orphan(object: &Version) -> bool {
    [PODS, REPLICA_SETS, CONTROLLER_REVISIONS].contains(&object.key().collection)
        && object.exists()
        && controller_of(object).is_none()
        && !object.is_terminating()
}

fn terms(object: &Version) -> Vec<Term> {
    let key = object.key();
    let collection = &key.collection;
    let uids = owners(object).iter().map(|owner| owner["uid"].to_str());
    let mut terms: Vec<_> = uids.map(Term::Owner).collect();
    let mut add_labels = |term: fn(ObjectKey, Str, Str) -> Term, scope: ObjectKey| {
        let any = [Label::default()];
        let labels = object.metadata()["labels"].entries().iter().chain(&any);
        terms.extend(labels.map(|(key, text)| term(scope.clone(), key.clone(), text.to_str())));
    };
    if *collection == PODS {
        add_labels(Term::Label, scope_of(key));
    }
    if is_orphan(object) {
        add_labels(Term::Orphan, scope_of(key));
    } else if volume_binding::is_free(object) {
        add_labels(Term::Orphan, volume_binding::class_scope(object));
    }
    for (scope, labels) in selectors(object) {
        let labels = labels.entries().iter();
        let labels = labels.map(|(key, text)| (key.clone(), text.to_str()));
        terms.push(Term::Selector(scope, labels.collect()));
    }
    if *collection == PODS {
        if let Some(node) = object.at("spec.nodeName").as_str() {
            terms.push(Term::Node(node.into()));
            terms.extend(volume_binding::mounted(object).map(Term::Mount));
        }
        let address = object.at("status.podIP").as_str();
        terms.extend(address.map(|it| Term::PodAddress(it.into())));
        if let Some(owner) = controller_of(object).filter(|it| it["kind"] == "DaemonSet") {
            let node = daemon_set::node_of(object);
            terms.push(Term::Daemon(owner["uid"].to_str(), node.into()));
        }
    } else if *collection == VOLUMES && !object.at("spec.claimRef").is_null() {
        terms.push(Term::Claim(volume_binding::claim_of(object)));
    } else if *collection == QUOTAS {
        terms.push(Term::Quota(key.namespace.clone()));
    }
    if *collection == CLAIMS || *collection == VOLUMES {
        let names = ATTRIBUTES_CLASS_FIELDS
            .iter()
            .filter_map(|path| object.at(path).as_str());
        terms.extend(names.map(|name| Term::AttributesClass(name.into())));
    }
    terms
}

/// Where an object selects, and by which labels.
fn selectors(object: &Version) -> Vec<(ObjectKey, &Value)> {
    let key = object.key();
    let collection = &key.collection;
    let pods = || PODS.key(&key.namespace, "");
    let selector = object.at("spec.selector");
    if *collection == SERVICES && !selector.is_empty() {
        vec![(pods(), selector)]
    } else if *collection == DISRUPTION_BUDGETS && !selector.is_null() {
        vec![(pods(), &selector["matchLabels"])]
    } else if *collection == CLAIMS && object.at("spec.volumeName").is_empty() {
        vec![(
            volume_binding::class_scope(object),
            &selector["matchLabels"],
        )]
    } else if *collection == CLUSTER_ROLES {
        let all = object.at("aggregationRule.clusterRoleSelectors").items();
        all.iter()
            .map(|it| (scope_of(key), &it["matchLabels"]))
            .collect()
    } else if let Some(kind) = workload::kind_of(collection) {
        let scopes = kind.adopts.iter().map(|it| it.key(&key.namespace, ""));
        let labels = workload::match_labels(object);
        scopes.map(|scope| (scope, labels)).collect()
    } else {
        Vec::new()
    }
}
