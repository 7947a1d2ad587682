//! What the peers do not have: starting, rewinding, forking, saving and opening.

use k8s_openapi::api::apps::v1::Deployment;
use kube::api::{Api, Patch, PatchParams};
use kube_rewind::Cluster;

use crate::{median, verbs::deployment};

const OBJECTS: usize = 1000;
const EVENTS: usize = 100_000;

pub async fn report() {
    println!("\n| Work | Median |\n| --- | --: |");
    let row = |name: &str, micros: f64| println!("| {name} | {micros:.1} |");
    let first: Deployment = serde_json::from_value(deployment(0, 1)).unwrap();
    row("new cluster", median(2000, async |_| Cluster::new()).await);
    let start = async |_| {
        let cluster = Cluster::new();
        Api::default_namespaced(cluster.client("bench")).create(&Default::default(), &first).await.unwrap();
        cluster
    };
    row("new cluster, client and first create", median(2000, start).await);

    let cluster = Cluster::new();
    let api = Api::<Deployment>::default_namespaced(cluster.client("bench"));
    for event in 0..EVENTS {
        let (name, patch) = (format!("web-{}", event % OBJECTS), Patch::Apply(deployment(event % OBJECTS, event / OBJECTS)));
        api.patch(&name, &PatchParams::apply("bench"), &patch).await.unwrap();
    }
    row("`fork` within 100,000 events", median(2000, async |run| cluster.fork(run as u64 * 50).unwrap()).await);
}
