//! Pods find a node with room, and end as the test says.

use anyhow::Result;
use k8s_openapi::api::{apps::v1::Deployment, batch::v1::Job, core::v1::Pod};
use kube::api::Patch;
use kube_rewind::{Cluster, Fate, PodRule, StandIn};
use serde_json::{Value, json};

use super::support::{
    api, apply, assert_no_waste, cluster, column, create, delete, pod, with_every_stand_in,
};

const SMALL_NODE: &str = "
{apiVersion: v1, kind: Node, metadata: {name: small}, status: {allocatable: {cpu: 4, pods: 3}}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: -1}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1}";
const PLACES: &str = "metadata.name spec.nodeName";

fn needing(name: &str, cpu: &str, class: Option<&str>) -> Value {
    let container = json!({"resources": {"requests": {"cpu": cpu}}});
    pod(name, json!({"priorityClassName": class}), container)
}

#[tokio::test(start_paused = true)]
async fn a_pod_whose_status_the_test_sets_keeps_it_and_a_failed_one_is_replaced() -> Result<()> {
    let cluster = cluster()?;
    apply::<Deployment>(&cluster, "v1", json!({"replicas": 2})).await?;
    let statuses = [
        json!({"conditions": [{"type": "Ready", "status": "False"}]}),
        json!({"phase": "Failed"}),
    ];
    for (name, status) in column(&cluster, "pods", "metadata.name")
        .iter()
        .zip(statuses)
    {
        api::<Pod>(&cluster)
            .patch_status(
                name,
                &Default::default(),
                &Patch::Strategic(json!({"status": status})),
            )
            .await?;
    }
    cluster.settle().await?;
    assert_eq!(
        column(&cluster, "pods", "status.phase"),
        ["Failed", "Running", "Running"]
    );
    assert_eq!(
        column(&cluster, "deploy", "status.replicas status.readyReplicas"),
        ["2 1"]
    );
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn rules_that_cannot_be_read_hold_pods_back_and_say_why() -> Result<()> {
    let rules = "{apiVersion: v1, kind: ConfigMap, metadata: {name: kube-rewind-pods, namespace: kube-system},
        data: {rules: '- {imge: v1, fate: Crash}'}}";
    let cluster = Cluster::builder()
        .stand_ins(StandIn::ALL)
        .yaml(rules)
        .build()?;
    apply::<Deployment>(&cluster, "v1", json!({})).await?;
    assert!(
        column(&cluster, "pods", "status.conditions")[0]
            .contains("cannot be read: unknown field `imge`")
    );
    assert!(
        cluster
            .add_pod_rule(PodRule::new(Fate::Run).labels("a in b"))
            .is_err()
    );
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn pods_wait_for_room_and_an_event_says_why() -> Result<()> {
    let cluster = with_every_stand_in(SMALL_NODE)?;
    for (name, cpu) in [("a", "3"), ("b", "2"), ("c", "2"), ("d", "2")] {
        create::<Pod>(&cluster, needing(name, cpu, None)).await?;
    }
    assert_eq!(
        column(&cluster, "events", "involvedObject.name reason message")[0],
        "b FailedScheduling 0/1 nodes are available: 1 Insufficient cpu."
    );
    delete::<Pod>(&cluster, "a").await?;
    assert_eq!(
        column(&cluster, "pods", PLACES),
        ["b small", "c small", "d null"]
    );
    assert_no_waste(&cluster);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_job_that_is_wider_than_its_node_still_ends() -> Result<()> {
    let cluster = with_every_stand_in(SMALL_NODE)?;
    apply::<Job>(
        &cluster,
        "v1",
        json!({"parallelism": 10, "completions": 10}),
    )
    .await?;
    assert_eq!(column(&cluster, "jobs", "status.succeeded"), ["10"]);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_host_port_is_taken_once_for_each_address() -> Result<()> {
    let cluster = with_every_stand_in(SMALL_NODE)?;
    let addresses = ["192.0.2.1", "192.0.2.1", "0.0.0.0", "192.0.2.2"];
    for (name, address) in ["a", "b", "c", "d"].into_iter().zip(addresses) {
        let port = json!({"containerPort": 80, "hostPort": 80, "hostIP": address});
        create::<Pod>(&cluster, pod(name, json!({}), json!({"ports": [port]}))).await?;
    }
    assert_eq!(
        column(&cluster, "pods", PLACES),
        ["a small", "b null", "c null", "d small"]
    );
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_pod_preempts_the_lowest_pods_and_only_if_that_helps() -> Result<()> {
    let cluster = with_every_stand_in(SMALL_NODE)?;
    for (name, cpu, class) in [
        ("a", "2", None),
        ("b", "2", Some("low")),
        ("c", "5", Some("high")),
        ("d", "2", Some("high")),
    ] {
        create::<Pod>(&cluster, needing(name, cpu, class)).await?;
    }
    assert_eq!(
        column(&cluster, "pods", PLACES),
        ["a small", "c null", "d small"]
    );
    Ok(())
}

const GENERATIONS: &str = "
{apiVersion: v1, kind: Node, metadata: {name: new, labels: {generation: '5'}}}
---
{apiVersion: v1, kind: Node, metadata: {name: old, labels: {generation: '2'}}}";

#[tokio::test(start_paused = true)]
async fn a_pod_goes_by_numeric_affinity_and_waits_for_its_own_scheduler() -> Result<()> {
    let cluster = with_every_stand_in(GENERATIONS)?;
    for (name, operator) in [("above", "Gt"), ("below", "Lt")] {
        let expression = json!({"key": "generation", "operator": operator, "values": ["3"]});
        let terms = json!({"nodeSelectorTerms": [{"matchExpressions": [expression]}]});
        let affinity = json!({"requiredDuringSchedulingIgnoredDuringExecution": terms});
        let spec = json!({"affinity": {"nodeAffinity": affinity}});
        create::<Pod>(&cluster, pod(name, spec, json!({}))).await?;
    }
    let spec = json!({"schedulerName": "volcano"});
    create::<Pod>(&cluster, pod("other", spec, json!({}))).await?;
    let places = column(&cluster, "pods", PLACES);
    assert_eq!(places, ["above new", "below old", "other null"]);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn the_pods_of_a_deleted_node_are_replaced() -> Result<()> {
    let cluster = with_every_stand_in(GENERATIONS)?;
    apply::<Deployment>(&cluster, "v1", json!({"replicas": 1})).await?;
    let first = column(&cluster, "pods", "spec.nodeName").remove(0);
    let nodes = kube::Api::<k8s_openapi::api::core::v1::Node>::all(cluster.client("test"));
    nodes.delete(&first, &Default::default()).await?;
    cluster.settle().await?;
    let other = if first == "new" { "old" } else { "new" };
    let places = column(&cluster, "pods", "spec.nodeName status.phase");
    assert_eq!(places, [format!("{other} Running")]);
    Ok(())
}
