//! What webhooks and stand-in controllers cost in process: `cargo bench --bench reactions`.

use std::time::Instant;

use anyhow::{Result, ensure};
use k8s_openapi::api::{apps::v1::Deployment, core::v1::ConfigMap};
use kube::{Api, ResourceExt};
use kube_rewind::{Builder, Cluster, StandIn, Webhook};
use serde_json::{from_value, json};

const CREATES: u32 = 2000;

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> Result<()> {
    let label = Webhook::mutating("label.example.com", async |mut map: ConfigMap| {
        map.labels_mut().insert("seen".into(), "yes".into());
        Ok(map)
    });
    let elsewhere = Webhook::validating("other.example.com", async |_: Deployment, _| Ok(()));
    creates("no webhook", Cluster::builder()).await?;
    creates("a webhook for another kind", Cluster::builder().webhook(elsewhere)).await?;
    creates("a mutating closure", Cluster::builder().webhook(label)).await?;
    creates("all stand-ins", Cluster::builder().stand_ins(StandIn::ALL)).await?;
    for (deployments, replicas, runs) in [(0, 0, 200), (1, 3, 100), (1, 1000, 1), (300, 3, 1)] {
        let began = Instant::now();
        for _ in 0..runs {
            roll_out(deployments, replicas).await?;
        }
        println!(
            "a new cluster, until {deployments} Deployments of {replicas} pods are ready: {:.2?}",
            began.elapsed() / runs
        );
    }
    Ok(())
}

async fn creates(with: &str, builder: Builder) -> Result<()> {
    let cluster = builder.build()?;
    let (maps, began) = (Api::<ConfigMap>::default_namespaced(cluster.client("bench")), Instant::now());
    for number in 0..CREATES {
        let map = from_value(json!({"metadata": {"name": format!("map-{number}")}, "data": {"key": "value"}}))?;
        maps.create(&Default::default(), &map).await?;
    }
    println!("creating a ConfigMap with {with}: {:.1?}", began.elapsed() / CREATES);
    Ok(())
}

async fn roll_out(deployments: usize, replicas: usize) -> Result<()> {
    let deployment = |number| {
        let labels = json!({"app": format!("web-{number}")});
        let template =
            json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "web", "image": "web:1"}]}});
        let spec = json!({"replicas": replicas, "selector": {"matchLabels": labels}, "template": template});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": labels["app"]}, "spec": spec})
    };
    let cluster = Cluster::builder().stand_ins(StandIn::ALL).objects((0..deployments).map(deployment)).build()?;
    cluster.settle().await?;
    let all = cluster.now().objects("deployments", "")?;
    ensure!(all.iter().all(|it| it.at("status.readyReplicas").as_int() == Some(replicas as i64)), "not all are ready");
    Ok(())
}
