//! The `resize` subresource of a pod.

use super::{
    container::is_sidecar,
    resources::{default_pod_level, qos_class},
    update::{RESIZABLE_LISTS, forbid_whole, is_semantically_equal, is_static, replace_spec},
};
use crate::{
    api::{Status, Transaction},
    schema::check::Check,
    value::{Value, map},
};

const POD_LEVEL_GATE: &str = "InPlacePodLevelResourcesVerticalScaling";

pub(super) fn prepare(
    tx: &mut Transaction,
    pod: &mut Value,
    old: Option<&Value>,
) -> Result<(), Status> {
    let old = old.unwrap_or_default();
    let mut spec = old["spec"].clone();
    for list in RESIZABLE_LISTS {
        let sent = pod["spec"][list].items();
        let kept = spec.items_mut(list);
        // A list that no longer lines up is taken as it is, to be refused.
        if sent.len() != kept.len() {
            spec.copy_from(&pod["spec"], list);
            continue;
        }
        for (sent, kept) in sent.iter().zip(kept) {
            for field in ["name", "resources", "resizePolicy"] {
                kept.copy_from(sent, field);
            }
        }
    }
    let gates = &tx.view.profile().gates;
    let is_fixed = gates.is_enabled("PodLevelResourcesFixDefaulting");
    if gates.is_enabled(POD_LEVEL_GATE) && !(is_fixed && pod["spec"]["resources"].is_null()) {
        spec.copy_from(&pod["spec"], "resources");
    }
    if is_fixed {
        default_pod_level(&mut spec, gates);
    }
    replace_spec(pod, old, spec);
    Ok(())
}

pub(super) fn validate(pod: Check) {
    let spec = pod.at("spec");
    let old = pod.old().unwrap_or_default();
    if is_static(pod) {
        return forbid_whole(pod, "static pods cannot be resized");
    } else if old.nested("spec.os.name") == "windows" {
        return forbid_whole(pod, "windows pods cannot be resized");
    } else if !old.nested("spec.resources").is_null() && !pod.since(35) {
        return forbid_whole(pod, "pods with pod-level resources cannot be resized");
    }
    super::check_whole(pod);
    let has_own = !old.nested("spec.resources").is_empty() || !spec.value["resources"].is_empty();
    if has_own && !pod.is_enabled(POD_LEVEL_GATE) {
        return forbid_whole(
            pod,
            "resize of pods with pod-level resources is forbidden when \
             InPlacePodLevelResourcesVerticalScalingEnabled feature gate is disabled",
        );
    }
    let class = qos_class(spec.value, pod.gates());
    if *old.nested("status.qosClass") != class {
        spec.invalid_text(
            old.nested("status.qosClass").text(),
            "Pod QOS Class may not change as a result of resizing",
        );
    }
    let running = old
        .nested("status.containerStatuses")
        .items()
        .iter()
        .find(|status| !status.nested("state.running").is_null());
    if running.is_some_and(|status| status["resources"].is_null()) {
        spec.forbidden("Pod running on node without support for resize");
    }
    if has_own {
        resized_pod(spec);
    }
    let before = pod.error_count();
    for list in RESIZABLE_LISTS {
        let containers = spec.at(list);
        if containers.value.items().len() != old["spec"][list].items().len() {
            containers.forbidden(format_args!("{list} may not be added or removed on resize"));
            continue;
        }
        for container in containers
            .items()
            .filter(|container| container.at("name").changed())
        {
            container.at("name").forbidden(format_args!(
                "{list} may not be renamed or reordered on resize"
            ));
        }
    }
    if pod.error_count() == before {
        resized_containers(spec);
    }
}

fn resized_pod(spec: Check) {
    let resources = spec.at("resources");
    if resources.value.is_null() {
        return resources.forbidden("pod-level resources cannot be removed");
    }
    keeps_names(resources, "pod-level ");
    if changes_others(resources) {
        spec.forbidden("only cpu and memory resources are mutable at pod-level");
    }
}

fn keeps_names(resources: Check, lead: &str) {
    for side in ["requests", "limits"] {
        let amounts = resources.at(side);
        let mut old = amounts.old().unwrap_or_default().entries().iter();
        if old.any(|(name, _)| amounts.value.get(name).is_none()) {
            amounts.forbidden(format_args!("{lead}resource {side} cannot be removed"));
        }
    }
}

/// Whether anything but cpu and memory changes.
fn changes_others(resources: Check) -> bool {
    let others = |resources: &Value| {
        let mut rest = map! {"claims" => &resources["claims"]};
        for side in ["requests", "limits"] {
            let amounts = resources[side].entries().iter();
            let amounts = amounts.filter(|(name, _)| name != "cpu" && name != "memory");
            rest.set(side, Value::Map(amounts.cloned().collect()));
        }
        rest
    };
    let old = resources.old().unwrap_or_default();
    // An older server loses the sent claims before it compares them.
    (!old["claims"].is_empty() && !resources.since(37))
        || !is_semantically_equal(&others(resources.value), &others(old))
}

fn resized_containers(spec: Check) {
    let init = spec.at("initContainers");
    let regular = spec.at("containers");
    let may_resize_init = spec.is_enabled("InPlacePodVerticalScalingInitContainers");
    let may_resize = |container: &Check| may_resize_init || is_sidecar(container.value);
    for container in init.items().filter(may_resize).chain(regular.items()) {
        keeps_names(container.at("resources"), "");
    }
    for _ in regular
        .items()
        .filter(|it| changes_others(it.at("resources")))
    {
        spec.forbidden("only cpu and memory resources are mutable");
    }
    for container in init.items() {
        if is_semantically_equal(container.value, container.old().unwrap_or_default()) {
            continue;
        }
        if !may_resize(&container) {
            spec.forbidden("resources for non-sidecar init containers are immutable");
            continue;
        }
        match changes_others(container.at("resources")) {
            true if spec.since(36) => container.forbidden(
                "only cpu and memory resources for init or sidecar containers are mutable",
            ),
            true => {
                spec.forbidden("only cpu and memory resources for sidecar containers are mutable")
            }
            false => {}
        }
        let mut policies = container.value["resizePolicy"].items().iter();
        if !is_sidecar(container.value)
            && policies.any(|policy| policy["restartPolicy"] == "RestartContainer")
        {
            container.forbidden(
                "non-sidecar init containers with a resize policy of RestartContainer cannot be \
                 resized",
            );
        }
    }
}
