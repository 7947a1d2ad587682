//! The operator drains a Widget, and then deletes its disk in a cloud. Restarted to before the
//! draining, it is stopped by a conflict. Restarted to just after it, it deletes the next Widget's disk.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::StreamExt;
use kube::{
    Client, ResourceExt,
    api::Patch,
    runtime::{Controller, controller::Action, watcher},
};
use kube_rewind::Cluster;
use serde_json::{Value, json};

use super::{catches, stale_cleanup::create_twice};
use crate::faults::support::*;

#[derive(Default)]
struct Cloud {
    /// The uid of the Widget whose disk exists.
    owner: Option<String>,
    disks_made: usize,
}

async fn patch(client: &Client, widget: &Widget, mut metadata: Value) -> kube::Result<Action> {
    metadata["resourceVersion"] = widget.resource_version().into();
    let patch = Patch::Merge(json!({"metadata": metadata}));
    api::<Widget>(client)
        .patch("a", &Default::default(), &patch)
        .await?;
    Ok(Action::await_change())
}

async fn reconcile(
    widget: Arc<Widget>,
    client: Client,
    cloud: Arc<Mutex<Cloud>>,
    is_fixed: bool,
) -> kube::Result<Action> {
    if widget.metadata.deletion_timestamp.is_none() {
        if widget.finalizers().is_empty() {
            return patch(
                &client,
                &widget,
                json!({"finalizers": ["example.com/disk"]}),
            )
            .await;
        }
        let mut cloud = cloud.lock().unwrap();
        if cloud.owner.is_none() {
            cloud.owner = widget.uid();
            cloud.disks_made += 1;
        }
        return Ok(Action::await_change());
    }
    if widget.labels().is_empty() {
        return patch(&client, &widget, json!({"labels": {"drained": "yes"}})).await;
    }
    let is_its = |owner: &mut String| !is_fixed || widget.uid().as_ref() == Some(owner);
    cloud.lock().unwrap().owner.take_if(is_its);
    patch(&client, &widget, json!({"finalizers": []})).await
}

async fn scenario(cluster: Cluster, is_fixed: bool) -> anyhow::Result<()> {
    let cloud = Arc::<Mutex<Cloud>>::default();
    let exposed = cloud.clone();
    cluster.expose("disks made", move || exposed.lock().unwrap().disks_made);
    let reconcile = move |widget, client: Arc<Client>| {
        reconcile(widget, Client::clone(&client), cloud.clone(), is_fixed)
    };
    let retry = |_, _: &kube::Error, _| Action::requeue(Duration::from_secs(5));
    cluster.run(OPERATOR, move |client| {
        let any_version = watcher::Config::default().streaming_lists();
        Controller::new(api::<Widget>(&client), any_version)
            .run(reconcile, retry, Arc::new(client))
            .for_each(|_| async {})
    });
    create_twice(&cluster).await
}

#[test]
fn a_last_step_of_finalizing_that_a_stale_restart_repeats() {
    let expected = ["stale restart for operator", "\"disks made\" ends as 3"];
    catches(&cluster(), scenario, &expected);
}
