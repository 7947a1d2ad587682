//! Pod, and the pod spec that every workload's template holds.

mod admission;
mod defaults;

use crate::{
    api::kind::{Deletion, Generation, Kind},
    value::{Value, map},
};

pub(super) static KIND: Kind = Kind {
    defaults: defaults::ALL,
    admit: admission::admit,
    prepare: |_, pod, old| {
        if old.is_none() {
            pod.set("status", map! {"phase" => "Pending", "qosClass" => "BestEffort"});
        }
        Ok(())
    },
    generation: Generation::Follows(&["spec"]),
    deletion: Deletion { returns_object: true, grace: Some(grace), ..Deletion::PLAIN },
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
    ..Kind::PLAIN
};

/// A pod that is on no node, or has ended, has nothing to wait for.
fn grace(pod: &Value, asked: Option<i64>) -> i64 {
    if pod.at("spec.nodeName").is_empty() || matches!(pod.at("status.phase").text(), "Succeeded" | "Failed") {
        return 0;
    }
    asked.or(pod.at("spec.terminationGracePeriodSeconds").as_int()).unwrap_or(0)
}
