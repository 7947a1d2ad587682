//! What each change gives work to.

use std::sync::Arc;

use super::{
    CLAIMS, CLUSTER_ROLES, CONFIG_MAPS, DAEMON_SETS, DISRUPTION_BUDGETS, ENDPOINT_SLICES,
    ENDPOINTS, NODES, PODS, QUOTAS, SERVICE_ACCOUNTS, SERVICES, Task, VOLUMES, Workqueue,
    daemon_set, endpoints,
    index::{Term, is_orphan, scope_of},
    job_tracking,
    namespace_defaults::{ACCOUNT, ROOT_CA},
    owner_refs::{controller_of, locate, owners},
    protection::PROTECTED,
    rules::{self, Rules},
    volume_binding,
    workload::{self, KINDS},
};
use crate::{
    log::{Collection, ObjectKey},
    projection::Version,
    value::Str,
};

/// The tasks that look after each object of a collection, besides those of workloads.
static KEEPERS: [(Collection, Task); 11] = [
    (CLUSTER_ROLES, Task::AggregateRole),
    (Collection::NAMESPACES, Task::ServiceAccount),
    (Collection::NAMESPACES, Task::RootCa),
    (VOLUMES, Task::Volume),
    (VOLUMES, Task::OfferVolume),
    (CLAIMS, Task::BindClaim),
    (QUOTAS, Task::Quota),
    (DISRUPTION_BUDGETS, Task::DisruptionBudget),
    (SERVICES, Task::Endpoints),
    (SERVICES, Task::EndpointSlices),
    (ENDPOINTS, Task::Mirror),
];

/// Queues what may have to be done to an object itself.
pub(super) fn enqueue(workqueue: &mut Workqueue, object: &Version, concerns_collector: bool) {
    let key = object.key();
    let collection = &key.collection;
    let mut add = |task: Task| workqueue.add(task, key.clone());
    for (_, task) in KEEPERS.iter().filter(|it| it.0 == *collection) {
        add(*task);
    }
    if *collection == PODS {
        match object.at("spec.nodeName").is_empty() && !object.is_terminating() {
            true => add(Task::Schedule),
            false => add(Task::RunPod),
        }
        if job_tracking::is_tracked(object) {
            add(Task::ReleaseJobPod);
        }
    } else if let Some(kind) = workload::kind_of(collection) {
        add(kind.task);
    } else if *collection == ENDPOINTS && endpoints::is_managed(object) {
        add(Task::DropEndpoints);
    } else if object.is_terminating() && PROTECTED.contains(collection) {
        add(Task::ReleaseStorage);
    } else if object.is_terminating() && *collection == Collection::NAMESPACES {
        add(Task::EmptyNamespace);
    }
    if concerns_collector && (object.is_terminating() || !owners(object).is_empty()) {
        add(Task::Collect);
    }
}

/// `new` may be a deletion.
pub(super) fn on_change(workqueue: &mut Workqueue, old: Option<&Version>, new: &Version) {
    let key = new.key();
    let was = old.map(Version::metadata).unwrap_or_default();
    let differs = |field: &str| !new.exists() || was[field] != new.metadata()[field];
    let fields = ["uid", "ownerReferences", "finalizers", "deletionTimestamp"];
    let concerns_collector = fields.into_iter().any(differs);
    let replaced = old.filter(|_| differs("uid"));
    for gone in replaced.into_iter().chain((!new.exists()).then_some(new)) {
        enqueue_dependents(workqueue, gone.metadata()["uid"].to_str());
    }
    if new.exists() {
        enqueue(workqueue, new, concerns_collector);
    }
    if is_orphan(new) && (concerns_collector || differs("labels")) {
        for owner in selecting(workqueue, new) {
            if let Some(kind) = workload::kind_of(&owner.collection) {
                workqueue.add(kind.task, owner);
            }
        }
    }
    for version in old.into_iter().chain([new]) {
        enqueue_controller(workqueue, version);
        if concerns_collector {
            enqueue_terminating_owners(workqueue, version);
        }
        enqueue_related(workqueue, version);
    }
    for quota in workqueue
        .index
        .get(&Term::Quota(key.namespace.clone()))
        .clone()
    {
        workqueue.add_stale(Task::Quota, quota, key);
    }
    if workqueue.terminating_namespaces.contains(&key.namespace) {
        workqueue.add_stale(Task::EmptyNamespace, namespace_of(key), key);
    }
    if key.collection == NODES {
        for set in workqueue.head.list(&DAEMON_SETS, "") {
            workqueue.add_stale(Task::DaemonSet, set.key().clone(), key);
        }
        if !new.exists() {
            for pod in workqueue.index.get(&Term::Node(key.name.clone())).clone() {
                workqueue.add(Task::RunPod, pod);
            }
        }
    } else if key.collection == SERVICES {
        let endpoints = ENDPOINTS.key(&key.namespace, &key.name);
        if !new.exists() {
            workqueue.add(Task::DropEndpoints, endpoints.clone());
        }
        workqueue.add(Task::Mirror, endpoints);
    } else if key.collection == ENDPOINTS && !new.exists() {
        workqueue.add(Task::Endpoints, SERVICES.key(&key.namespace, &key.name));
    } else if *key == rules::key() {
        workqueue.rules = Rules::of(&workqueue.head);
        for pod in workqueue.head.list(&PODS, "") {
            workqueue.add(Task::Schedule, pod.key().clone());
            workqueue.add(Task::RunPod, pod.key().clone());
        }
    }
}

fn namespace_of(key: &ObjectKey) -> ObjectKey {
    Collection::NAMESPACES.key("", &key.namespace)
}

/// The objects whose selectors may take this one.
fn selecting(workqueue: &Workqueue, object: &Version) -> Vec<ObjectKey> {
    let scope = scope_of(object.key());
    let labels = &object.metadata()["labels"];
    workqueue.index.selecting(&scope, labels).cloned().collect()
}

/// Queues the dependents of an owner that is gone.
fn enqueue_dependents(workqueue: &mut Workqueue, uid: Str) {
    let dependents = workqueue.index.get(&Term::Owner(uid.clone())).clone();
    if !dependents.is_empty() {
        workqueue.absent_owners.insert(uid);
    }
    for dependent in dependents {
        if dependent.collection == PODS {
            workqueue.add(Task::ReleaseJobPod, dependent.clone());
        }
        workqueue.add(Task::Collect, dependent);
    }
}

fn enqueue_controller(workqueue: &mut Workqueue, object: &Version) {
    let key = object.key();
    let Some(controller) = controller_of(object) else {
        return;
    };
    let owner_in = |it: &Collection| it.key(&key.namespace, controller["name"].text());
    if let Some(kind) = KINDS.iter().find(|it| controller["kind"] == it.name) {
        let owner = owner_in(&kind.collection);
        if key.collection == PODS && kind.task == Task::DaemonSet {
            let node = NODES.key("", daemon_set::node_of(object));
            workqueue.add_stale(kind.task, owner.clone(), &node);
        } else if key.collection == PODS
            && let Some(pods) = workqueue.owned_pods.get_mut(&owner)
        {
            Arc::make_mut(pods).stale.insert(key.name.clone());
        }
        workqueue.add(kind.task, owner);
    } else if key.collection == ENDPOINT_SLICES && controller["kind"] == "Endpoints" {
        workqueue.add(Task::Mirror, owner_in(&ENDPOINTS));
    } else if key.collection == ENDPOINT_SLICES {
        workqueue.add(Task::EndpointSlices, owner_in(&SERVICES));
    }
}

fn enqueue_terminating_owners(workqueue: &mut Workqueue, object: &Version) {
    for reference in owners(object) {
        let key = locate(&workqueue.head, &object.key().namespace, reference);
        let owner = key.and_then(|key| workqueue.head.get(&key));
        if let Some(owner) = owner.filter(|owner| owner.is_terminating()) {
            workqueue.add(Task::Collect, owner.key().clone());
        }
    }
}

/// Queues what selects one version of an object, and what that names.
fn enqueue_related(workqueue: &mut Workqueue, object: &Version) {
    let key = object.key();
    let collection = &key.collection;
    if *collection == PODS {
        for other in selecting(workqueue, object) {
            if other.collection == SERVICES {
                workqueue.add(Task::Endpoints, other.clone());
                workqueue.add(Task::EndpointSlices, other);
            } else if other.collection == DISRUPTION_BUDGETS {
                workqueue.add_stale(Task::DisruptionBudget, other, key);
            }
        }
        if let Some(node) = object.at("spec.nodeName").as_str() {
            let node = NODES.key("", node);
            if workqueue.totals.contains_key(&node) {
                workqueue.add_stale(Task::FillNode, node, key);
            }
            for claim in volume_binding::mounted(object) {
                workqueue.add(Task::BindClaim, claim);
            }
        }
    } else if *collection == CLUSTER_ROLES {
        for role in selecting(workqueue, object) {
            workqueue.add(Task::AggregateRole, role);
        }
    } else if *collection == SERVICE_ACCOUNTS && key.name == ACCOUNT {
        workqueue.add(Task::ServiceAccount, namespace_of(key));
    } else if *collection == CONFIG_MAPS && key.name == ROOT_CA {
        workqueue.add(Task::RootCa, namespace_of(key));
    } else if *collection == CLAIMS {
        for volume in workqueue.index.get(&Term::Claim(key.clone())).clone() {
            workqueue.add(Task::Volume, volume);
        }
    } else if *collection == VOLUMES {
        workqueue.add(Task::BindClaim, volume_binding::claim_of(object));
    }
}
