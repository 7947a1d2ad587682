//! Running a Job's pods until enough have succeeded or too many have failed.
//!
//! Upstream: `pkg/controller/job` and `pkg/controller/ttlafterfinished`.

use std::sync::Arc;

use super::{
    conditions::{self, Conditions},
    context::{Outcome, SyncContext},
    job_tracking::{self, INDEX, TRACKING, Tally, finished_as},
    owned_pods::{Group, OwnedPods},
    workload::{self, put, unless_zero},
};
use crate::{
    projection::Version,
    value::{Value, map},
};

/// The condition that announces an end, and the one that follows when all pods are counted.
const FAILURE: [&str; 2] = ["FailureTarget", "Failed"];
const SUCCESS: [&str; 2] = ["SuccessCriteriaMet", "Complete"];

struct End<'a> {
    kinds: [&'static str; 2],
    reason: &'a str,
    message: &'a str,
}

pub(super) async fn sync(context: &mut SyncContext<'_>, job: &Version) -> Outcome {
    if job
        .at("spec.managedBy")
        .as_str()
        .is_some_and(|manager| manager != "kubernetes.io/job-controller")
    {
        return Ok(());
    }
    if let Some(end) = finished_as(job) {
        return expire(context, job, end).await;
    }
    let rank = |pod: &Version, _: bool| job_tracking::rank(job, pod);
    let indexes = match job_tracking::is_indexed(job) {
        true => 0..workload::wanted(job, "spec.completions"),
        false => 0..0,
    };
    let pods = OwnedPods::of(context, job, "", indexes.clone(), |_| true, rank).await?;
    let stopping = pods.count(Group::Stopping);
    let tally = Tally::take(context, job, &pods).await?;
    let running = pods.count(Group::Active);
    let is_suspended = job.at("spec.suspend").is_true() && announced_end(job).is_none();
    let start = match job.at("status.startTime") {
        _ if is_suspended => Value::Null,
        Value::Null => context.timestamp.clone().into(),
        start => start.clone(),
    };
    let left = match job.at("spec.completions") {
        Value::Null if tally.succeeded() > 0 => running,
        Value::Null => i64::MAX,
        _ => (workload::wanted(job, "spec.completions") - tally.succeeded()).max(0),
    };
    let end = announced_end(job).or_else(|| match is_suspended {
        true => None,
        false => new_end(context, job, &tally, &pods, left, &start),
    });

    let missing = match &end {
        _ if job.is_terminating() => 0,
        // The reason may go with the pods, so it is written down first.
        Some(end) if !conditions::holds(job, end.kinds[0]) => 0,
        Some(_) => -running,
        None if is_suspended => -running,
        None => workload::wanted(job, "spec.parallelism").min(left) - running,
    };
    let beyond = pods.within(Group::Numbered, indexes.end..i64::MAX);
    let beyond = beyond.map(|(_, pod)| pod.clone());
    let is_obsolete =
        |pod: &Arc<Version>| job_tracking::is_indexed(job) && workload::is_active(pod);
    let obsolete: Vec<_> = beyond.filter(is_obsolete).collect();
    if end.is_none() && !obsolete.is_empty() {
        // Their deletion brings on the next sync.
        return delete_pods(context, &obsolete, false).await;
    }
    let outcome = if missing > 0 {
        create_pods(context, job, &tally, &pods, missing).await
    } else {
        let is_failing = end.as_ref().is_some_and(|end| end.kinds == FAILURE);
        let surplus = pods
            .all(Group::Active)
            .take(missing.unsigned_abs() as usize);
        let surplus: Vec<_> = surplus.cloned().collect();
        delete_pods(context, &surplus, is_failing).await
    };
    let remaining = running + if outcome.is_ok() { missing } else { 0 };

    let mut conditions = Conditions::of(job, &context.timestamp);
    let mut status = tally.status(job);
    let mut set = |kind: &str, holds: bool, reason: &str, message: &str| {
        conditions
            .set(kind, holds, reason, message)
            .fill("lastProbeTime", &context.timestamp);
    };
    if is_suspended {
        set("Suspended", true, "JobSuspended", "Job suspended");
    } else if !conditions::find(job, "Suspended").is_null() {
        set("Suspended", false, "JobResumed", "Job resumed");
    }
    if let Some(end) = &end {
        set(end.kinds[0], true, end.reason, end.message);
        if running == 0 && stopping == 0 && tally.is_final() {
            set(end.kinds[1], true, end.reason, end.message);
            if end.kinds == SUCCESS {
                status.set("completionTime", &context.timestamp);
            }
        }
    }
    status.set("startTime", start);
    status.set("conditions", conditions);
    status.set("active", unless_zero(remaining));
    status.set("terminating", stopping);
    status.set("ready", pods.count(Group::Ready).min(remaining));
    context.set_status(job, status).await.and(outcome)
}

async fn expire(context: &mut SyncContext<'_>, job: &Version, end: &str) -> Outcome {
    let since = &conditions::find(job, end)["lastTransitionTime"];
    let ttl = job.at("spec.ttlSecondsAfterFinished").as_int();
    if ttl.is_some_and(|ttl| context.has_passed(ttl, since)) && !job.is_terminating() {
        let options = map! {"propagationPolicy" => "Foreground"};
        context.delete(job, options).await?;
    }
    Ok(())
}

fn announced_end(job: &Version) -> Option<End<'_>> {
    let mut ends = [FAILURE, SUCCESS].into_iter();
    let kinds = ends.find(|kinds| conditions::holds(job, kinds[0]))?;
    let condition = conditions::find(job, kinds[0]);
    Some(End {
        kinds,
        reason: condition["reason"].text(),
        message: condition["message"].text(),
    })
}

fn new_end(
    context: &mut SyncContext,
    job: &Version,
    tally: &Tally,
    pods: &OwnedPods,
    left: i64,
    start: &Value,
) -> Option<End<'static>> {
    let deadline = job.at("spec.activeDeadlineSeconds").as_int();
    // Retries have no pause between them, so a limit that is meant as "for ever" must not be.
    let limit = workload::wanted(job, "spec.backoffLimit");
    let most_in_all = job
        .at("spec.backoffLimitPerIndex")
        .as_int()
        .map(|retries| retries.saturating_add(1) * workload::wanted(job, "spec.completions"));
    if most_in_all.is_some_and(|most| tally.failed() >= most.max(1)) {
        Some(End {
            kinds: FAILURE,
            reason: "FailedIndexes",
            message: "Job has failed indexes",
        })
    } else if tally.failed() > limit || pods.count(Group::CrashLooping) > 0 {
        Some(End {
            kinds: FAILURE,
            reason: "BackoffLimitExceeded",
            message: "Job has reached the specified backoff limit",
        })
    } else if left == 0 {
        Some(End {
            kinds: SUCCESS,
            reason: "CompletionsReached",
            message: "Reached expected number of succeeded pods",
        })
    } else if deadline.is_some_and(|seconds| context.has_passed(seconds, start)) {
        Some(End {
            kinds: FAILURE,
            reason: "DeadlineExceeded",
            message: "Job was active longer than specified deadline",
        })
    } else {
        None
    }
}

async fn create_pods(
    context: &SyncContext<'_>,
    job: &Version,
    tally: &Tally,
    pods: &OwnedPods,
    missing: i64,
) -> Outcome {
    let mut free = pods.vacant.iter();
    for _ in 0..missing {
        let mut pod = workload::new_pod(job, job.at("spec.template"));
        pod.push("metadata.finalizers", TRACKING);
        if job_tracking::is_indexed(job) {
            let Some(index) = free.find(|index| !tally.has_completed(**index)) else {
                break;
            };
            let name = format!("{}-{index}", job.key().name);
            for path in ["metadata.labels", "metadata.annotations"] {
                put(&mut pod, path, INDEX, index.to_string());
            }
            pod.set("metadata.generateName", format!("{name}-"));
            pod.set("spec.hostname", name);
            add_index_variable(&mut pod);
        }
        workload::create_pod(context, job, &pod).await?;
    }
    Ok(())
}

fn add_index_variable(pod: &mut Value) {
    let mut variable = map! {"name" => "JOB_COMPLETION_INDEX"};
    variable.set(
        "valueFrom.fieldRef.fieldPath",
        format!("metadata.labels['{INDEX}']"),
    );
    for list in ["spec.initContainers", "spec.containers"] {
        for container in pod.items_mut(list) {
            let mut present = container["env"].items().iter();
            if !present.any(|it| it["name"] == variable["name"]) {
                container.push("env", &variable);
            }
        }
    }
}

async fn delete_pods(
    context: &SyncContext<'_>,
    pods: &[Arc<Version>],
    is_failing: bool,
) -> Outcome {
    for pod in pods {
        if !is_failing && job_tracking::is_tracked(pod) {
            context.remove_finalizer(pod, TRACKING).await?;
        }
        context.delete(pod, map! {}).await?;
    }
    Ok(())
}
