//! A custom kind, and short ways to control and change it.

use std::{sync::Arc, time::Duration};

use futures_util::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Api, Client, CustomResource, ResourceExt,
    api::{Patch, PatchParams},
    runtime::{Controller, controller::Action, watcher},
};
use kube_rewind::{Cluster, Error, SweepFailure, Swept};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub const OPERATOR: &str = "operator";

#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "example.com",
    version = "v1",
    kind = "Widget",
    namespaced,
    status = "WidgetStatus"
)]
pub struct WidgetSpec {
    pub size: u32,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct WidgetStatus {
    pub child: Option<String>,
    pub checked: Option<String>,
    pub size: Option<u32>,
    pub phase: Option<String>,
}

pub fn cluster() -> Cluster {
    Cluster::builder().crd::<Widget>().build().unwrap()
}

/// A cluster whose first writes, among them 20 by `ballast`, are no longer in memory.
#[cfg(feature = "durable")]
pub async fn past_a_checkpoint(folder: &std::path::Path) -> Cluster {
    let cluster = Cluster::builder().crd::<Widget>().build_in(folder).unwrap();
    let client = cluster.client("ballast");
    for round in 0..20 {
        apply_map(
            &client,
            "ballast",
            json!({"text": (round % 10).to_string().repeat(300_000)}),
        )
        .await
        .unwrap();
    }
    cluster
}

/// Seeds 20 ConfigMaps, which take a cluster in a data folder past a checkpoint, and which no
/// client sends.
#[cfg(feature = "durable")]
pub fn seed_ballast(cluster: &Cluster) {
    for round in 0..20 {
        let metadata = json!({"name": format!("ballast-{round}")});
        let data = json!({"text": "x".repeat(300_000)});
        cluster.add(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})).unwrap();
    }
}

pub fn api<K: kube::Resource<DynamicType = (), Scope = k8s_openapi::NamespaceResourceScope>>(
    client: &Client,
) -> Api<K> {
    Api::default_namespaced(client.clone())
}

/// A controller of Widgets that retries after a minute, which is longer than `settle` waits by
/// itself.
pub async fn control<F>(client: Client, reconcile: impl Fn(Arc<Widget>, Client) -> F + Send)
where
    F: Future<Output = kube::Result<Action>> + Send + 'static,
{
    let reconcile = move |widget, client: Arc<Client>| reconcile(widget, Client::clone(&client));
    Controller::new(api::<Widget>(&client), watcher::Config::default())
        .run(
            reconcile,
            |_, _, _| Action::requeue(Duration::from_secs(60)),
            Arc::new(client),
        )
        .for_each(|_| async {})
        .await;
}

/// A correct reconcile: it copies a Widget's size to a ConfigMap, and then to its status.
pub async fn mirror(widget: Arc<Widget>, client: Client) -> kube::Result<Action> {
    apply_map(
        &client,
        &widget.name_any(),
        json!({"size": widget.spec.size.to_string()}),
    )
    .await?;
    set_status(&client, &widget, json!({"size": widget.spec.size})).await
}

pub async fn apply_map(client: &Client, name: &str, data: Value) -> kube::Result<Action> {
    let map = Patch::Apply(
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}),
    );
    api::<ConfigMap>(client)
        .patch(name, &PatchParams::apply(OPERATOR).force(), &map)
        .await?;
    Ok(Action::await_change())
}

pub async fn set_status(client: &Client, widget: &Widget, status: Value) -> kube::Result<Action> {
    let patch = Patch::Merge(json!({"status": status}));
    api::<Widget>(client)
        .patch_status(&widget.name_any(), &PatchParams::default(), &patch)
        .await?;
    Ok(Action::await_change())
}

/// Creates or changes a Widget as the user.
pub async fn put(cluster: &Cluster, name: &str, size: u32) -> kube::Result<Widget> {
    let widget = Patch::Apply(Widget::new(name, WidgetSpec { size }));
    api::<Widget>(&cluster.client("user"))
        .patch(name, &PatchParams::apply("user"), &widget)
        .await
}

/// Takes the Widget `a` through these sizes, and lets the cluster settle at each.
pub async fn resize(cluster: &Cluster, sizes: &[u32]) -> anyhow::Result<()> {
    for size in sizes {
        put(cluster, "a", *size).await?;
        cluster.settle().await?;
    }
    Ok(())
}

pub fn failure(result: kube_rewind::Result<Swept>) -> SweepFailure {
    match result {
        Err(Error::SweepFailed(failure)) => *failure,
        other => panic!("the sweep should fail, but gave {other:?}"),
    }
}

#[track_caller]
pub fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    assert!(
        parts.iter().all(|part| text.contains(part)),
        "expected {parts:?} in:\n{text}"
    );
}
