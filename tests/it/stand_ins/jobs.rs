//! A Job counts each of its pods once.

use std::time::Duration;

use anyhow::Result;
use k8s_openapi::api::{batch::v1::Job, core::v1::Pod};
use kube::api::DeleteParams;
use kube_rewind::{Cluster, Fate, PodRule, StandIn};
use serde_json::json;

use super::support::{api, apply, assert_no_waste, cluster, column, delete, patch, pods, reasons};

const COUNTS: &str = "status.active status.succeeded status.failed";

fn with_endless_pods() -> Result<Cluster> {
    let cluster = cluster()?;
    cluster.add_pod_rule(PodRule::new(Fate::Run))?;
    Ok(cluster)
}

async fn delete_a_pod(cluster: &Cluster) -> Result<()> {
    delete::<Pod>(cluster, &column(cluster, "pods", "metadata.name")[0]).await
}

#[tokio::test(start_paused = true)]
async fn a_running_pod_that_is_deleted_is_a_failure() -> Result<()> {
    let cluster = with_endless_pods()?;
    apply::<Job>(&cluster, "v1", json!({"backoffLimit": 1})).await?;
    delete_a_pod(&cluster).await?;
    assert_eq!(column(&cluster, "jobs", COUNTS), ["1 null 1"]);
    delete_a_pod(&cluster).await?;
    assert_eq!(column(&cluster, "jobs", COUNTS), ["null null 2"]);
    assert_eq!(reasons(&cluster, "job"), ["BackoffLimitExceeded"; 2]);
    assert_eq!(column(&cluster, "pods", "kind").len(), 0);
    assert_no_waste(&cluster);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn pods_that_the_job_itself_stops_are_no_failures() -> Result<()> {
    let cluster = with_endless_pods()?;
    apply::<Job>(&cluster, "v1", json!({"parallelism": 3, "backoffLimit": 0})).await?;
    patch::<Job>(&cluster, "web", json!({"spec": {"parallelism": 2}})).await?;
    assert_eq!(column(&cluster, "jobs", COUNTS), ["2 null null"]);
    patch::<Job>(&cluster, "web", json!({"spec": {"suspend": true}})).await?;
    assert_eq!(column(&cluster, "jobs", COUNTS), ["null null null"]);
    assert_eq!(column(&cluster, "pods", "kind").len(), 0);
    assert_no_waste(&cluster);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_deleted_job_holds_no_pod_back() -> Result<()> {
    for (options, left) in [
        (DeleteParams::background(), vec![]),
        (DeleteParams::foreground(), vec![]),
        (DeleteParams::orphan(), vec!["null"]),
    ] {
        let cluster = with_endless_pods()?;
        apply::<Job>(&cluster, "v1", json!({})).await?;
        api::<Job>(&cluster).delete("web", &options).await?;
        cluster.settle().await?;
        assert_eq!(column(&cluster, "pods", "metadata.finalizers"), left);
        assert_eq!(column(&cluster, "jobs", "kind").len(), 0);
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn an_index_stays_completed_when_its_pod_is_deleted() -> Result<()> {
    let cluster = cluster()?;
    let third = "batch.kubernetes.io/job-completion-index=2";
    cluster.add_pod_rule(PodRule::new(Fate::Run).labels(third))?;
    let spec = json!({"completions": 6, "parallelism": 2, "completionMode": "Indexed"});
    apply::<Job>(&cluster, "v1", spec).await?;
    delete_a_pod(&cluster).await?;
    let paths = format!("{COUNTS} status.completedIndexes");
    assert_eq!(column(&cluster, "jobs", &paths), ["1 5 null 0,1,3-5"]);
    cluster.add_pod_rule(PodRule::new(Fate::Succeed))?;
    cluster.settle().await?;
    assert_eq!(column(&cluster, "jobs", &paths), ["null 6 null 0-5"]);
    assert_eq!(column(&cluster, "pods", "kind").len(), 5);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_fork_from_any_moment_of_a_job_ends_with_the_same_counts() -> Result<()> {
    for (fate, counts) in [(Fate::Succeed, "null 3 null"), (Fate::Crash, "null null 2")] {
        let cluster = cluster()?;
        cluster.add_pod_rule(PodRule::new(fate))?;
        let start = cluster.revision().0 + 1;
        apply::<Job>(&cluster, "v1", json!({"completions": 3, "backoffLimit": 1})).await?;
        for revision in start..=cluster.revision().0 {
            let fork = cluster.fork(revision)?;
            fork.settle().await?;
            assert_eq!(column(&fork, "jobs", COUNTS), [counts], "from {revision}");
            assert_eq!(reasons(&fork, "job").len(), 2);
        }
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_job_ends_as_its_pods_do() -> Result<()> {
    let on_failure = json!({"template": {"spec": {"restartPolicy": "OnFailure"}}});
    let indexed = json!({"completions": 4, "parallelism": 2, "completionMode": "Indexed"});
    let cases = [
        (
            Fate::Succeed,
            json!({}),
            "1 null null",
            Some("CompletionsReached"),
        ),
        (
            Fate::Succeed,
            indexed,
            "4 null 0-3",
            Some("CompletionsReached"),
        ),
        (
            Fate::Crash,
            json!({"backoffLimit": 2}),
            "null 3 null",
            Some("BackoffLimitExceeded"),
        ),
        (
            Fate::Crash,
            on_failure,
            "null 1 null",
            Some("BackoffLimitExceeded"),
        ),
        (
            Fate::Run,
            json!({"activeDeadlineSeconds": 10}),
            "null 1 null",
            Some("DeadlineExceeded"),
        ),
        (Fate::Unschedulable, json!({}), "null null null", None),
        (
            Fate::Succeed,
            json!({"suspend": true}),
            "null null null",
            Some("JobSuspended"),
        ),
    ];
    for (fate, spec, counts, reason) in cases {
        let cluster = Cluster::builder()
            .stand_ins(StandIn::ALL)
            .pod_rule(PodRule::new(fate))
            .build()?;
        apply::<Job>(&cluster, "v1", spec).await?;
        assert_no_waste(&cluster);
        assert_eq!(
            column(
                &cluster,
                "jobs",
                "status.succeeded status.failed status.completedIndexes"
            ),
            [counts]
        );
        assert_eq!(reasons(&cluster, "job").pop().as_deref(), reason);
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_finished_job_goes_with_its_pods_when_its_time_is_up() -> Result<()> {
    let cluster = cluster()?;
    apply::<Job>(&cluster, "v1", json!({"ttlSecondsAfterFinished": 100})).await?;
    assert_eq!(pods(&cluster), ["v1 Succeeded false"]);
    cluster.advance(Duration::from_secs(100)).await?;
    assert_eq!(
        (pods(&cluster), column(&cluster, "jobs", "kind")),
        (vec![], vec![])
    );
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_smaller_indexed_job_keeps_its_lowest_indexes() -> Result<()> {
    let cluster = with_endless_pods()?;
    let spec = json!({"completions": 4, "parallelism": 4, "completionMode": "Indexed"});
    apply::<Job>(&cluster, "v1", spec).await?;
    let smaller = json!({"spec": {"completions": 2, "parallelism": 2}});
    patch::<Job>(&cluster, "web", smaller).await?;
    assert_eq!(
        column(&cluster, "pods", "spec.hostname"),
        ["web-0", "web-1"]
    );
    cluster.add_pod_rule(PodRule::new(Fate::Succeed))?;
    cluster.settle().await?;
    let done = column(&cluster, "jobs", "status.succeeded status.completedIndexes");
    assert_eq!(done, ["2 0,1"]);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_job_whose_indexes_all_use_up_their_retries_fails() -> Result<()> {
    let cluster = cluster()?;
    cluster.add_pod_rule(PodRule::new(Fate::Crash))?;
    let mut spec = json!({"completions": 2, "parallelism": 2, "completionMode": "Indexed"});
    spec["backoffLimitPerIndex"] = 1.into();
    apply::<Job>(&cluster, "v1", spec).await?;
    assert_eq!(column(&cluster, "jobs", COUNTS), ["null null 4"]);
    assert_eq!(reasons(&cluster, "job"), ["FailedIndexes"; 2]);
    Ok(())
}
