//! Pod, and the pod spec that every workload's template holds.
//!
//! Upstream: `pkg/registry/core/pod` and `pkg/apis/core/validation`.

mod annotations;
mod binding;
mod container;
mod defaults;
mod devices;
mod env;
mod eviction;
mod mounts;
mod overlaps;
mod platform;
mod probes;
mod projections;
mod resize;
mod resources;
mod restart;
mod scheduling;
mod security;
mod spec;
mod status;
mod update;
mod volumes;
mod warnings;
mod windows_user;

pub(super) use self::{
    binding::BINDINGS,
    defaults::pull_policy,
    resources::{
        check_overhead, container_resource_name as check_resource_name, default_pod_level,
    },
    scheduling::toleration as check_toleration,
    spec::{
        CONTAINER_LISTS, check_template, check_template_metadata,
        preemption_policy as check_preemption_policy,
    },
    warnings::{
        about as warn_about, about_node_selector as warn_about_node_selector, warn_about_claim,
    },
};
pub(in crate::api) use self::{
    container::is_sidecar,
    resources::{is_pod_level, qos_class, totals},
    spec::containers,
    update::is_semantically_equal,
};
use crate::{
    api::{
        Status, Transaction,
        strategy::{Deletion, Generation, Rerun, Strategy, SubresourceStrategy},
    },
    schema::check::{Check, names},
    value::Value,
};

const KEPT_BY_STATUS: &[&str] = &[
    "spec",
    "metadata.ownerReferences",
    "metadata.deletionTimestamp",
];

pub(super) static STRATEGY: Strategy = Strategy {
    defaults: defaults::ALL,
    prepare,
    validate,
    subresources: &[
        SubresourceStrategy {
            restores: KEPT_BY_STATUS,
            reset_fields: KEPT_BY_STATUS,
            prepare: status::prepare,
            validate: status::validate,
            ..SubresourceStrategy::STATUS
        },
        SubresourceStrategy {
            name: "ephemeralcontainers",
            restores: update::KEPT_BY_PARTS,
            reset_fields: &["status"],
            prepare: update::take_ephemeral_containers,
            validate: update::check_ephemeral_containers,
            reruns: Rerun::CHANGE_THEN_METADATA,
        },
        SubresourceStrategy {
            name: "resize",
            restores: update::KEPT_BY_PARTS,
            reset_fields: &["status"],
            prepare: resize::prepare,
            validate: resize::validate,
            reruns: Rerun::CHANGE_THEN_METADATA,
        },
    ],
    actions: &[("binding", binding::bind), ("eviction", eviction::evict)],
    generation: Generation::Follows(&["spec"]),
    deletion: Deletion {
        return_deleted_object: true,
        grace: Some(grace),
        ..Deletion::PLAIN
    },
    selectable: &[
        ("spec.nodeName", "spec.nodeName", ""),
        ("spec.host", "spec.nodeName", ""),
        ("spec.restartPolicy", "spec.restartPolicy", ""),
        ("spec.schedulerName", "spec.schedulerName", ""),
        ("spec.serviceAccountName", "spec.serviceAccountName", ""),
        ("spec.hostNetwork", "spec.hostNetwork", "false"),
        ("status.phase", "status.phase", ""),
        ("status.podIP", "status.podIP", ""),
        // The server takes this label, but finds every pod's value empty.
        ("status.podIPs", "status.none", ""),
        ("status.nominatedNodeName", "status.nominatedNodeName", ""),
    ],
    ..Strategy::PLAIN
};

fn prepare(tx: &mut Transaction, pod: &mut Value, old: Option<&Value>) -> Result<(), Status> {
    let gates = &tx.view.profile().gates;
    resources::prepare_pod_level(pod, old, gates);
    if old.is_none() {
        pod.set("status", status::first(pod, &tx.timestamp, gates));
        scheduling::merge_label_keys(pod);
        annotations::copy_app_armor_to_fields(pod);
    }
    Ok(())
}

fn validate(pod: Check) {
    let spec = pod.at("spec");
    check_whole(pod);
    if pod.old().is_some() {
        annotations::check_update(pod.at("metadata.annotations"), spec.value);
        return update::check(spec);
    }
    spec.at("ephemeralContainers")
        .absent("cannot be set on create");
    if !spec.value["schedulingGates"].is_empty() {
        spec.at("nodeName")
            .absent("cannot be set until all schedulingGates have been cleared");
    }
    annotations::check_against_fields(&pod.value["metadata"], spec);
    warn_about_name(pod, "the Pod's hostname");
    warn_about(pod, false);
}

/// What must hold of a pod after any write to its spec.
fn check_whole(pod: Check) {
    let spec = pod.at("spec");
    let notes = pod.at("metadata.annotations");
    annotations::check(notes, spec.value);
    if spec.is_ratcheted() {
        return;
    }
    spec::check(spec, pod.value.at("metadata.name").text());
    spec.each("containers", container::image_has_no_padding);
    spec.each("initContainers", container::image_has_no_padding);
    if spec.value["serviceAccountName"].is_null() {
        spec.each("volumes", |volume| {
            volume.each("projected.sources", |source| {
                source
                    .at("serviceAccountToken")
                    .absent("must not be specified when serviceAccountName is not set");
            });
        });
    }
}

/// A new object's name should be a DNS label if it ends up in a hostname.
pub(super) fn warn_about_name(object: Check, used_in: &str) {
    let name = object.at("metadata.name");
    let details = if object.old().is_none() {
        names::dns_label(name.text())
    } else {
        Vec::new()
    };
    if !details.is_empty() {
        name.warn_here(format_args!(
            "this is used in {used_in}, which can result in surprising behavior; a DNS label is recommended: [{}]",
            details.join(" ")
        ));
    }
}

/// A pod that is on no node, or has ended, has nothing to wait for.
fn grace(pod: &Value, asked: Option<i64>) -> i64 {
    if pod.at("spec.nodeName").is_empty()
        || matches!(pod.at("status.phase").text(), "Succeeded" | "Failed")
    {
        return 0;
    }
    asked
        .or(pod.at("spec.terminationGracePeriodSeconds").as_int())
        .unwrap_or(0)
}
