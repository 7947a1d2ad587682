//! What a pod counts as in a quota.

use chrono::{DateTime, Utc};
use smol_str::format_smolstr;

use super::selects_class;
use crate::{
    api::{
        admission::resource_list::{self, ResourceList},
        kinds,
    },
    schema::{FeatureGates, check::amounts, quantity::Quantity, time},
    value::Value,
};

pub(super) fn uses(name: &str) -> bool {
    match name.split_once('.') {
        Some(("requests", name)) => amounts::is_compute(name) || amounts::is_extended(name),
        Some(("limits", name)) => is_limitable(name),
        _ => name == "pods" || amounts::is_compute(name),
    }
}

/// Whether a quota can bound the limits of this resource, and not only the requests.
fn is_limitable(name: &str) -> bool {
    matches!(name, "cpu" | "memory" | "ephemeral-storage")
}

/// What the `Terminating` scope means.
pub(super) fn has_deadline(pod: &Value) -> bool {
    !pod.nested("spec.activeDeadlineSeconds").is_null()
}

pub(super) fn is_in_scope(selector: &Value, pod: &Value) -> bool {
    match selector["scopeName"].text() {
        "Terminating" => has_deadline(pod),
        "NotTerminating" => !has_deadline(pod),
        "BestEffort" => is_best_effort(pod),
        "NotBestEffort" => !is_best_effort(pod),
        "PriorityClass" => selects_class(selector, &[pod.nested("spec.priorityClassName")]),
        "CrossNamespacePodAffinity" => ["podAffinity", "podAntiAffinity"]
            .iter()
            .any(|sort| crosses_namespaces(&pod.nested("spec.affinity")[*sort])),
        _ => false,
    }
}

/// The status of a fixture may have no class.
fn is_best_effort(pod: &Value) -> bool {
    let class = pod.nested("status.qosClass").as_str();
    class.unwrap_or_else(|| kinds::qos_class(&pod["spec"], FeatureGates::newest())) == "BestEffort"
}

fn crosses_namespaces(affinity: &Value) -> bool {
    let required = affinity["requiredDuringSchedulingIgnoredDuringExecution"].items();
    let preferred = affinity["preferredDuringSchedulingIgnoredDuringExecution"].items();
    let preferred = preferred.iter().map(|term| &term["podAffinityTerm"]);
    required
        .iter()
        .chain(preferred)
        .any(|term| !term["namespaces"].is_empty() || !term["namespaceSelector"].is_null())
}

/// Where CPU or memory is limited, each container must name its amount, unless the pod has its own.
pub(super) fn check_constraints(limited: &[&str], spec: &Value) -> Result<(), String> {
    let own = ["requests", "limits"].map(|side| spec["resources"][side].entries());
    if own
        .into_iter()
        .flatten()
        .any(|(name, _)| kinds::is_pod_level(name))
    {
        return Ok(());
    }
    let mut lacks = Vec::new();
    for &resource in limited {
        let (side, name) = resource.split_once('.').unwrap_or(("requests", resource));
        let containers = ["containers", "initContainers"].map(|list| spec[list].items());
        let mut lacking: Vec<_> = containers
            .into_iter()
            .flatten()
            .filter(|container| container["resources"][side][name].is_null())
            .map(|container| container["name"].text())
            .collect();
        lacking.sort_unstable();
        if matches!(name, "cpu" | "memory") && !lacking.is_empty() {
            lacks.push(format!("{resource} for: {}", lacking.join(",")));
        }
    }
    if lacks.is_empty() {
        Ok(())
    } else {
        Err(format!("must specify {}", lacks.join("; ")))
    }
}

pub(crate) fn usage(pod: &Value, now: DateTime<Utc>) -> ResourceList {
    let mut usage = ResourceList::new();
    if has_ended(pod, now) {
        return usage;
    }
    let spec = effective_spec(pod);
    let mut requests = resource_list::of_pod(&spec, "requests", kinds::is_pod_level);
    let mut limits = resource_list::of_pod(&spec, "limits", kinds::is_pod_level);
    for (name, overhead) in resource_list::parse(&spec["overhead"]) {
        resource_list::add(&mut requests, &name, overhead);
        // No limit, or one of zero, stays unlimited.
        if limits
            .get(&name)
            .is_some_and(|limit| *limit != Quantity::default())
        {
            resource_list::add(&mut limits, &name, overhead);
        }
    }
    usage.insert("pods".into(), Quantity::from(1));
    for (name, request) in requests {
        if amounts::is_compute(&name) || amounts::is_extended(&name) {
            usage.insert(format_smolstr!("requests.{name}"), request);
        }
        if amounts::is_compute(&name) {
            usage.insert(name, request);
        }
    }
    for (name, limit) in limits.into_iter().filter(|(name, _)| is_limitable(name)) {
        usage.insert(format_smolstr!("limits.{name}"), limit);
    }
    usage
}

/// A pod that is stuck in deletion counts no longer, since its node may be lost.
fn has_ended(pod: &Value, now: DateTime<Utc>) -> bool {
    let due = time::parse(pod.nested("metadata.deletionTimestamp").text());
    let grace = pod.nested("metadata.deletionGracePeriodSeconds").as_int();
    let is_stuck = due
        .zip(grace)
        .is_some_and(|(due, grace)| now.timestamp() - due.timestamp() > grace);
    is_stuck || matches!(pod.nested("status.phase").text(), "Succeeded" | "Failed")
}

/// During a resize a container counts with the larger of what it asks for and what it has. If the
/// node cannot carry the resize out, only what it has counts.
fn effective_spec(pod: &Value) -> Value {
    let status = &pod["status"];
    let conditions = status["conditions"].items();
    let is_infeasible = conditions
        .iter()
        .any(|it| it["type"] == "PodResizePending" && it["reason"] == "Infeasible");
    let mut spec = pod["spec"].clone();
    for (list, statuses) in [
        ("containers", "containerStatuses"),
        ("initContainers", "initContainerStatuses"),
    ] {
        for actual in status[statuses].items() {
            let is_it = |container: &&mut Value| {
                container["name"] == actual["name"]
                    && (list == "containers" || kinds::is_sidecar(container))
                    && !actual["resources"].is_null()
            };
            let Some(container) = spec.items_mut(list).iter_mut().find(is_it) else {
                continue;
            };
            if is_infeasible {
                container.remove("resources");
            }
            raise(
                container.slot("resources.requests"),
                &actual["allocatedResources"],
            );
            for path in ["resources.requests", "resources.limits"] {
                raise(container.slot(path), actual.nested(path));
            }
        }
    }
    spec
}

fn raise(list: &mut Value, floors: &Value) {
    for (name, floor) in floors.entries() {
        if Quantity::of(floor) > Quantity::of(&list[name.as_str()]) {
            list.map_mut().insert(name.clone(), floor);
        }
    }
}
