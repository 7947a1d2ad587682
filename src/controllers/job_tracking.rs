//! Counting each pod of a Job exactly once, whenever it is deleted.
//!
//! A finalizer holds a pod until it ends. Its uid is then listed in the Job's status, the finalizer
//! is lifted, and the uid gives way to a count.
//!
//! Upstream: `pkg/controller/job`.

use std::collections::BTreeSet;

use super::{
    JOBS, conditions,
    context::{Outcome, SyncContext},
    owned_pods::{Group, OwnedPods, Ranks},
    owner_refs::{controller_of, has_finalizer},
    workload::{self, number, unless_zero},
};
use crate::{
    api::parse_indexes,
    projection::Version,
    value::{Value, map},
};

pub(super) const TRACKING: &str = "batch.kubernetes.io/job-tracking";
pub(super) const INDEX: &str = "batch.kubernetes.io/job-completion-index";

pub(super) fn index(pod: &Version) -> Option<i64> {
    pod.metadata()["annotations"][INDEX].text().parse().ok()
}

/// The type of the condition that a finished Job has.
pub(super) fn finished_as(job: &Version) -> Option<&'static str> {
    let mut ends = ["Complete", "Failed"].into_iter();
    ends.find(|end| conditions::holds(job, end))
}

pub(super) fn is_indexed(job: &Version) -> bool {
    job.at("spec.completionMode") == "Indexed"
}

pub(super) fn is_tracked(pod: &Version) -> bool {
    has_finalizer(pod, TRACKING)
}

pub(super) fn rank(job: &Version, pod: &Version) -> Ranks {
    let mut ranks = match pod.at("status.phase").text() {
        _ if workload::is_active(pod) => vec![(Group::Active, workload::worth(job, pod))],
        _ if is_tracked(pod) => vec![(Group::Uncounted, 0)],
        "Succeeded" => vec![(Group::Succeeded, 0)],
        "Failed" => vec![(Group::Failed, 0)],
        _ => Vec::new(),
    };
    let is_active = workload::is_active(pod);
    let mut containers = pod.at("status.containerStatuses").items().iter();
    let is_looping = containers.any(|it| it.nested("state.waiting.reason") == "CrashLoopBackOff");
    let groups = [
        (Group::Stopping, workload::is_stopping(pod)),
        (Group::Ready, is_active && workload::is_ready(pod)),
        (Group::CrashLooping, is_active && is_looping),
    ];
    ranks.extend(groups.into_iter().filter(|it| it.1).map(|it| (it.0, 0)));
    if is_active || pod.at("status.phase") == "Succeeded" {
        ranks.extend(index(pod).map(|index| (Group::Numbered, index)));
    }
    ranks
}

/// The pods that have ended in one way.
struct Count {
    counted: i64,
    /// The uids of those that ended since the last sync.
    uncounted: Vec<Value>,
}

pub(super) struct Tally {
    succeeded: Count,
    failed: Count,
    /// The first and last of each run of completed indexes.
    indexes: Vec<(i64, i64)>,
}

impl Tally {
    /// Lets go of the pods that the status lists, and counts them.
    pub(super) async fn take(
        context: &SyncContext<'_>,
        job: &Version,
        pods: &OwnedPods,
    ) -> Outcome<Tally> {
        let lists = job.at("status.uncountedTerminatedPods");
        let count = |name: &str, group: Group| {
            let known = number(job, &format!("status.{name}")) + lists[name].items().len() as i64;
            Count {
                // Adopted pods have no finalizer, and count for as long as they are there.
                counted: known.max(pods.count(group)),
                uncounted: Vec::new(),
            }
        };
        let completed = job.at("status.completedIndexes").text();
        let mut tally = Tally {
            succeeded: count("succeeded", Group::Succeeded),
            failed: count("failed", Group::Failed),
            indexes: parse_indexes(completed, i64::MAX).unwrap_or_default(),
        };
        let listed = lists["succeeded"].items().iter();
        let listed: BTreeSet<_> = listed.chain(lists["failed"].items()).collect();
        let ended: Vec<_> = pods.all(Group::Uncounted).collect();
        for pod in ended {
            let uid = &pod.metadata()["uid"];
            if listed.contains(uid) {
                context.remove_finalizer(pod, TRACKING).await?;
            } else if pod.at("status.phase") == "Succeeded" {
                tally.succeeded.uncounted.push(uid.clone());
            } else {
                tally.failed.uncounted.push(uid.clone());
            }
        }
        let fresh = pods.fresh.iter();
        let done = fresh.filter(|pod| pod.at("status.phase") == "Succeeded");
        let done = done.filter_map(|pod| index(pod)).map(|it| (it, it));
        tally.indexes.extend(done);
        tally.indexes = joined(tally.indexes, number(job, "spec.completions"));
        if is_indexed(job) {
            // Indexes that a smaller `completions` leaves out no longer count.
            let done: i64 = tally.indexes.iter().map(|run| run.1 - run.0 + 1).sum();
            tally.succeeded.counted = tally.succeeded.counted.min(done);
        }
        Ok(tally)
    }

    pub(super) fn succeeded(&self) -> i64 {
        self.succeeded.counted + self.succeeded.uncounted.len() as i64
    }

    pub(super) fn failed(&self) -> i64 {
        self.failed.counted + self.failed.uncounted.len() as i64
    }

    pub(super) fn is_final(&self) -> bool {
        self.succeeded.uncounted.is_empty() && self.failed.uncounted.is_empty()
    }

    pub(super) fn has_completed(&self, index: i64) -> bool {
        let place = self.indexes.partition_point(|run| run.1 < index);
        self.indexes.get(place).is_some_and(|run| run.0 <= index)
    }

    /// Its members of the Job's status.
    pub(super) fn status(&self, job: &Version) -> Value {
        let mut status = map! {};
        if job.at("status.uncountedTerminatedPods").is_null() {
            status.set("uncountedTerminatedPods", map! {});
        }
        for (name, count) in [("succeeded", &self.succeeded), ("failed", &self.failed)] {
            status.set(name, unless_zero(count.counted));
            let path = format!("uncountedTerminatedPods.{name}");
            if job.at(&format!("status.{path}")).items() != count.uncounted {
                let uids = Some(count.uncounted.clone()).filter(|uids| !uids.is_empty());
                status.set(&path, uids);
            }
        }
        if is_indexed(job) && !self.indexes.is_empty() {
            let spell = |&(first, last): &(i64, i64)| match last - first {
                0 => first.to_string(),
                1 => format!("{first},{last}"),
                _ => format!("{first}-{last}"),
            };
            let runs: Vec<_> = self.indexes.iter().map(spell).collect();
            status.set("completedIndexes", runs.join(","));
        }
        status
    }
}

/// The fewest runs that hold the same indexes, of those from 0 to below `end`.
fn joined(mut runs: Vec<(i64, i64)>, end: i64) -> Vec<(i64, i64)> {
    runs.retain(|run| (0..end).contains(&run.0));
    runs.sort_unstable();
    let mut joined: Vec<(i64, i64)> = Vec::new();
    for (first, last) in runs {
        let last = last.min(end - 1);
        match joined.last_mut() {
            Some(previous) if first <= previous.1 + 1 => previous.1 = previous.1.max(last),
            _ => joined.push((first, last)),
        }
    }
    joined
}

/// Lets go of a pod that no Job is going to count.
pub(super) async fn release(context: &mut SyncContext<'_>, pod: &Version) -> Outcome {
    let will_be_counted = controller_of(pod).is_some_and(|owner| {
        let key = JOBS.key(&pod.key().namespace, owner["name"].text());
        let job = context.workqueue.head.get(&key);
        job.is_some_and(|job| job.metadata()["uid"] == owner["uid"] && finished_as(&job).is_none())
    });
    if is_tracked(pod) && !will_be_counted {
        context.remove_finalizer(pod, TRACKING).await?;
    }
    Ok(())
}
