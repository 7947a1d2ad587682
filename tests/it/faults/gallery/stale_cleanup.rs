//! The operator's finalizer deletes a volume by its name. Restarted into the past, it sees the old
//! Widget being deleted, and deletes the volume of the new one.

use std::{sync::Arc, time::Duration};

use futures_util::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Client, ResourceExt,
    api::{DeleteParams, Patch, Preconditions},
    runtime::{Controller, controller::Action, watcher},
};
use kube_rewind::Cluster;
use serde_json::json;

use super::{catches, passes};
use crate::faults::support::*;

async fn set_finalizers(client: &Client, widget: &Widget, names: &[&str]) -> kube::Result<Action> {
    let metadata = json!({"resourceVersion": widget.resource_version(), "finalizers": names});
    let patch = Patch::Merge(json!({"metadata": metadata}));
    api::<Widget>(client)
        .patch("a", &Default::default(), &patch)
        .await?;
    Ok(Action::await_change())
}

async fn reconcile(widget: Arc<Widget>, client: Client, is_fixed: bool) -> kube::Result<Action> {
    let uid = widget.uid().unwrap();
    if widget.metadata.deletion_timestamp.is_none() {
        if widget.finalizers().is_empty() {
            return set_finalizers(&client, &widget, &["example.com/volume"]).await;
        }
        let data = json!({"widget": uid, "size": widget.spec.size.to_string()});
        return apply_map(&client, "volume", data).await;
    }
    let maps = api::<ConfigMap>(&client);
    let is_its = |volume: &ConfigMap| !is_fixed || volume.data.as_ref().unwrap()["widget"] == uid;
    if let Some(volume) = maps.get_opt("volume").await?.filter(is_its) {
        let options = DeleteParams::default().preconditions(Preconditions {
            uid: volume.uid(),
            resource_version: None,
        });
        maps.delete("volume", &options).await?;
    }
    set_finalizers(&client, &widget, &[]).await
}

async fn scenario(cluster: Cluster, is_fixed: bool, config: watcher::Config) -> anyhow::Result<()> {
    let reconcile =
        move |widget, client: Arc<Client>| reconcile(widget, Client::clone(&client), is_fixed);
    let retry = |_, _: &kube::Error, _| Action::requeue(Duration::from_secs(5));
    cluster.run(OPERATOR, move |client| {
        let controller = Controller::new(api::<Widget>(&client), config);
        controller
            .run(reconcile, retry, Arc::new(client))
            .for_each(|_| async {})
    });
    create_twice(&cluster).await
}

pub(super) async fn create_twice(cluster: &Cluster) -> anyhow::Result<()> {
    resize(cluster, &[1]).await?;
    api::<Widget>(&cluster.client("user"))
        .delete("a", &Default::default())
        .await?;
    cluster.settle().await?;
    resize(cluster, &[1, 2]).await
}

#[test]
fn a_clean_up_that_a_stale_restart_repeats() {
    let any_version = watcher::Config::default().streaming_lists();
    catches(
        &cluster(),
        async |cluster, is_fixed| scenario(cluster, is_fixed, any_version.clone()).await,
        &[
            "stale restart for operator after settle 3",
            "ConfigMap default/volume was deleted, although it should have lived",
            "operator lists widgets.example.com as of revision",
        ],
    );
}

#[test]
fn an_operator_that_lists_the_most_recent_version_is_never_restarted_into_the_past() {
    passes(&cluster(), async |cluster| {
        scenario(cluster, false, Default::default()).await
    });
}
