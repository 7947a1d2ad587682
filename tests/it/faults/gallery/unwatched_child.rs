//! Operators whose child does not come back when somebody deletes it.

use std::{sync::Arc, time::Duration};

use futures_util::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Client, Resource,
    api::{Patch, PatchParams},
    runtime::{Controller, controller::Action},
};
use kube_rewind::Cluster;
use serde_json::json;

use super::{catches, passes};
use crate::faults::support::*;

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Right,
    /// It does not watch its children.
    Blind,
    /// It takes its status for proof that they exist.
    Trusting,
    /// The same, for a Widget that has run to its end.
    Finishing,
}

async fn apply_child(client: &Client, widget: &Widget, name: &str, size: u32) -> kube::Result<()> {
    let metadata = json!({"name": name, "ownerReferences": [widget.controller_owner_ref(&())]});
    let data = json!({"size": size.to_string()});
    let child =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data});
    let options = PatchParams::apply(OPERATOR);
    api::<ConfigMap>(client)
        .patch(name, &options, &Patch::Apply(child))
        .await
        .map(drop)
}

async fn reconcile(widget: Arc<Widget>, client: Arc<Client>, way: Way) -> kube::Result<Action> {
    let size = widget.spec.size;
    let done = widget.status.as_ref().and_then(|status| status.size);
    if done.is_none() {
        // Made once, for the user to read and delete.
        apply_child(&client, &widget, "welcome", 0).await?;
    }
    if matches!(way, Way::Right | Way::Blind) || done != Some(size) {
        apply_child(&client, &widget, "a", size).await?;
    }
    let phase = (way == Way::Finishing).then_some("Succeeded");
    set_status(&client, &widget, json!({"size": size, "phase": phase})).await
}

async fn scenario(cluster: Cluster, way: Way) -> anyhow::Result<()> {
    cluster.run(OPERATOR, move |client| {
        let mut controller = Controller::new(api::<Widget>(&client), Default::default());
        if way != Way::Blind {
            controller = controller.owns(api::<ConfigMap>(&client), Default::default());
        }
        let reconcile = move |widget, client| reconcile(widget, client, way);
        let retry = |_, _: &kube::Error, _| Action::requeue(Duration::from_secs(5));
        controller
            .run(reconcile, retry, Arc::new(client))
            .for_each(|_| async {})
    });
    resize(&cluster, &[1, 2]).await
}

#[test]
fn a_child_that_is_not_watched() {
    let way = |is_fixed| if is_fixed { Way::Right } else { Way::Blind };
    let found = catches(
        &cluster(),
        async |cluster, is_fixed| scenario(cluster, way(is_fixed)).await,
        &[
            "drift: somebody deletes configmaps default/a after settle 1",
            "ConfigMap default/a does not come back until its controller restarts",
        ],
    );
    assert!(found.others.is_empty(), "{found}");
}

#[test]
fn a_child_that_is_taken_for_granted() {
    let trusting = async |cluster| scenario(cluster, Way::Trusting).await;
    let found = failure(cluster().sweep(trusting).combinations(0).run());
    assert_says(
        found,
        &["ConfigMap default/a does not come back although its owner lives on"],
    );
}

#[test]
fn an_owner_that_has_finished_need_not_bring_a_child_back() {
    passes(&cluster(), async |cluster| {
        scenario(cluster, Way::Finishing).await
    });
}

#[test]
fn an_invariant_that_a_child_exists_is_not_broken_by_the_sweep_itself() {
    passes(&cluster(), async |cluster| {
        cluster.invariant("a Widget with a status has its child", |now| {
            let widget = now.get::<Widget>("default", "a");
            !widget.is_ok_and(|it| it.status.is_some())
                || now.get::<ConfigMap>("default", "a").is_ok()
        });
        scenario(cluster, Way::Right).await
    });
}
