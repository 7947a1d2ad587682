//! Reporting the status that a pod's fate calls for, and finishing the deletion of pods.

use smol_str::format_smolstr;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    Fate, NODES,
    conditions::{self, Conditions},
    context::{Outcome, SyncContext},
    index::Term,
    workload::has_ended,
};
use crate::{
    projection::Version,
    value::{FieldPath, Step, Str, Value, map},
};

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Creating,
    Pulling,
    Running { is_ready: bool },
    CrashLooping,
    Ended { exit_code: i64 },
}

/// A test that sets a pod's phase or readiness itself keeps that pod.
pub(super) fn is_left_to_others(pod: &Version) -> bool {
    let mut readiness = FieldPath::dotted("status.conditions");
    readiness.0.extend([
        Step::Key([("type".into(), "Ready".into())].into_iter().collect()),
        Step::Field("status".into()),
    ]);
    let paths = [
        FieldPath::dotted("status.phase"),
        FieldPath::dotted("status.containerStatuses"),
        readiness,
    ];
    let (own, others): (Vec<_>, Vec<_>) = pod
        .stored
        .ownership
        .iter()
        .partition(|owner| owner.manager == "kubelet");
    let is_seeded = own.is_empty() && !matches!(pod.at("status.phase").text(), "" | "Pending");
    is_seeded
        || others.iter().any(|it| {
            it.subresource == "status" && paths.iter().any(|path| it.fields.reaches(path))
        })
}

pub(super) async fn run(context: &mut SyncContext<'_>, pod: &Version) -> Outcome {
    if pod.is_terminating() {
        let is_graceful = pod.metadata()["deletionGracePeriodSeconds"]
            .as_int()
            .is_some_and(|seconds| seconds > 0);
        let is_due = is_graceful || pod.metadata()["finalizers"].is_empty();
        return if is_due {
            context.delete(pod, map! {"gracePeriodSeconds" => 0}).await
        } else {
            Ok(())
        };
    }
    // A real cluster's pod collector does this. A node that never was is one that the test made up.
    let node = NODES.key("", pod.at("spec.nodeName").text());
    if (context.workqueue.head.last(&node))
        .is_some_and(|it| !it.exists() && it.revision > pod.revision)
    {
        return context.delete(pod, map! {"gracePeriodSeconds" => 0}).await;
    }
    let Ok((fate, delay)) = context.workqueue.rules.fate(pod) else {
        return Ok(());
    };
    if has_ended(pod) || pod.at("spec.nodeName").is_empty() || is_left_to_others(pod) {
        return Ok(());
    }
    let policy = pod.at("spec.restartPolicy").text();
    let has_started = pod.at("status.phase") == "Running";
    let start = pod
        .at("status.startTime")
        .as_str()
        .unwrap_or(&context.timestamp)
        .into();
    let stage = match fate {
        _ if !has_started && !context.has_passed(delay.into(), &start) => Stage::Creating,
        Fate::Unpullable => Stage::Pulling,
        Fate::Crash if policy == "Never" => Stage::Ended { exit_code: 1 },
        Fate::Crash => Stage::CrashLooping,
        Fate::Succeed if has_started && matches!(policy, "Never" | "OnFailure") => {
            Stage::Ended { exit_code: 0 }
        }
        _ => Stage::Running {
            is_ready: fate != Fate::Unready,
        },
    };
    let mut status = status(context, pod, stage);
    status.set("startTime", start);
    context.set_status(pod, status).await.map(drop)
}

fn status(context: &SyncContext, pod: &Version, stage: Stage) -> Value {
    let has_begun = !matches!(stage, Stage::Creating | Stage::Pulling);
    let statuses = |list: &str, stage_of: &dyn Fn(&Value) -> Stage| {
        let earlier = pod.at(&format!("status.{list}Statuses")).items();
        let status = |container: &Value| {
            let earlier = earlier
                .iter()
                .find(|status| status["name"] == container["name"])
                .unwrap_or_default();
            container_status(context, container, earlier, stage_of(container))
        };
        Some(
            pod.at(&format!("spec.{list}s"))
                .items()
                .iter()
                .map(status)
                .collect::<Value>(),
        )
        .filter(|it| !it.is_empty())
    };
    let of_init = |container: &Value| match stage {
        Stage::Creating | Stage::Pulling => stage,
        Stage::Running { .. } | Stage::CrashLooping if container["restartPolicy"] == "Always" => {
            Stage::Running { is_ready: true }
        }
        _ => Stage::Ended { exit_code: 0 },
    };
    let phase = match stage {
        Stage::Creating | Stage::Pulling => "Pending",
        Stage::Running { .. } | Stage::CrashLooping => "Running",
        Stage::Ended { exit_code: 0 } => "Succeeded",
        Stage::Ended { .. } => "Failed",
    };
    let mut status = map! {
        "phase" => phase,
        "conditions" => pod_conditions(context, pod, stage, has_begun),
        "containerStatuses" => statuses("container", &|_| stage),
        "initContainerStatuses" => statuses("initContainer", &of_init),
        "observedGeneration" => &pod.metadata()["generation"],
    };
    if has_begun && pod.at("status.podIP").is_null() {
        let address = free_address(context, pod);
        status.set("podIPs", [map! {"ip" => &*address}]);
        status.set("podIP", address);
    }
    status
}

/// It follows from the uid, so that the order in which pods start does not change it.
fn free_address(context: &SyncContext, pod: &Version) -> Str {
    let uid = pod.metadata()["uid"].text().as_bytes();
    let addresses = (0..).map(|seed| {
        let [a, b, c, ..] = xxh3_64_with_seed(uid, seed).to_le_bytes();
        format_smolstr!("10.{}.{b}.{}", a | 128, c % 254 + 1)
    });
    let index = &context.workqueue.index;
    let mut free = addresses.filter(|it| index.get(&Term::PodAddress(it.clone())).is_empty());
    free.next().unwrap_or_default()
}

fn pod_conditions(
    context: &SyncContext,
    pod: &Version,
    stage: Stage,
    has_begun: bool,
) -> Conditions {
    let unready = match stage {
        Stage::Running { is_ready: true } => "",
        Stage::Ended { exit_code: 0 } => "PodCompleted",
        Stage::Ended { .. } => "PodFailed",
        _ => "ContainersNotReady",
    };
    let mut gates = pod.at("spec.readinessGates").items().iter();
    let is_gated = unready.is_empty()
        && gates.any(|gate| !conditions::holds(pod, gate["conditionType"].text()));
    let is_initialised = has_begun || pod.at("spec.initContainers").is_empty();
    let mut conditions = Conditions::of(pod, &context.timestamp);
    for (kind, reason) in [
        ("PodScheduled", ""),
        (
            "Initialized",
            if is_initialised {
                ""
            } else {
                "ContainersNotInitialized"
            },
        ),
        ("ContainersReady", unready),
        (
            "Ready",
            if is_gated {
                "ReadinessGatesNotReady"
            } else {
                unready
            },
        ),
    ] {
        conditions
            .set(kind, reason.is_empty(), reason, "")
            .set("lastProbeTime", Value::Null);
    }
    conditions
}

fn container_status(
    context: &SyncContext,
    container: &Value,
    earlier: &Value,
    stage: Stage,
) -> Value {
    let time = |path: &str| {
        earlier
            .nested(path)
            .as_str()
            .unwrap_or(&context.timestamp)
            .to_owned()
    };
    let exit = |exit_code: i64, known: &Value| match known {
        Value::Null => map! {
            "exitCode" => exit_code,
            "reason" => if exit_code == 0 { "Completed" } else { "Error" },
            "startedAt" => time("state.running.startedAt"),
            "finishedAt" => &context.timestamp,
        },
        known => known.clone(),
    };
    let waiting = |reason: &str| map! {"waiting" => map! {"reason" => reason}};
    let state = match stage {
        Stage::Creating => waiting("ContainerCreating"),
        Stage::Pulling => waiting("ImagePullBackOff"),
        Stage::CrashLooping => waiting("CrashLoopBackOff"),
        Stage::Running { .. } => {
            map! {"running" => map! {"startedAt" => time("state.running.startedAt")}}
        }
        Stage::Ended { exit_code } => {
            map! {"terminated" => exit(exit_code, earlier.nested("state.terminated"))}
        }
    };
    let has_crashed = stage == Stage::CrashLooping && earlier["state"] != state;
    let last_state = if has_crashed {
        map! {"terminated" => exit(1, &Value::Null)}
    } else {
        earlier["lastState"].clone()
    };
    map! {
        "name" => &container["name"],
        "image" => container["image"].text(),
        "imageID" => "",
        "ready" => stage == Stage::Running { is_ready: true },
        "started" => matches!(stage, Stage::Running { .. }),
        "restartCount" => earlier["restartCount"].as_int().unwrap_or(0) + i64::from(has_crashed),
        "lastState" => if last_state.is_null() { map! {} } else { last_state },
        "state" => state,
    }
}
