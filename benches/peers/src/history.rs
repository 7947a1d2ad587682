//! What the peers do not have: starting, rewinding, forking, saving, opening and the reading commands.

use std::{fs, path::Path, process::Command, time::Instant};

use anyhow::Result;
use k8s_openapi::api::apps::v1::Deployment;
use kube::Api;
use kube_rewind::{Cluster, Recording};
use tempfile::TempDir;

use crate::{
    measure::{in_child, median, output, print_cost, row, table},
    samples::{deployment, operate},
    servers::{Server, binary, with_peers},
};

const COMMANDS: [&str; 7] = [
    "blame run.rewind deploy/web-7",
    "blame run.rewind deploy/web-7 --field .spec.replicas",
    "get run.rewind deploy/web-7 --at 40000",
    "diff run.rewind 40000 41000",
    "log run.rewind",
    "explain run.rewind",
    "view run.rewind --out page.html",
];

pub fn open(path: &str) -> Result<()> {
    print_cost(|| Ok(Recording::open(path)?))
}

pub async fn report() -> Result<()> {
    let first: Deployment = serde_json::from_value(deployment(0, 1))?;
    let start = async |_| {
        let cluster = Cluster::new();
        Api::default_namespaced(cluster.client("bench")).create(&Default::default(), &first).await.unwrap();
        cluster
    };
    table(&["Start", "Median µs"]);
    row("new cluster", &[median(2000, async |_| Cluster::new()).await]);
    row("new cluster, client and first create", &[median(2000, start).await]);

    let folder = TempDir::new()?;
    let path = folder.path().join("run.rewind");
    table(&[
        "Objects, events",
        "Writing, s",
        "Saving, s",
        "Opening, s",
        "Ratio",
        "Bytes an event, open",
        "`at`, µs",
        "`fork`, µs",
    ]);
    for (objects, events) in [(100_000, 1_000_000), (10_000, 100_000), (1000, 1_000_000), (1000, 100_000)] {
        let (cluster, began) = (Cluster::new(), Instant::now());
        operate(cluster.client("operator"), objects, events).await?;
        let (writing, began) = (began.elapsed().as_secs_f64(), Instant::now());
        cluster.save(&path)?;
        let (saving, (opening, bytes)) = (began.elapsed().as_secs_f64(), in_child("open", &path)?);
        let revision = |run: usize| cluster.revision().0 * run as u64 / 2000;
        let at = median(2000, async |run| cluster.at(revision(run)).unwrap()).await;
        let fork = median(2000, async |run| cluster.fork(revision(run)).unwrap()).await;
        row(
            &format!("{objects}, {events}"),
            &[writing, saving, opening, writing / opening, bytes / events as f64, at, fork],
        );
    }

    table(&["From the shell, on the last of those", "Median s"]);
    for arguments in COMMANDS {
        let mut command = Command::new(binary()?);
        command.args(arguments.split(' ')).current_dir(&folder);
        let run = async |_| {
            let _ = fs::remove_file(folder.path().join("page.html"));
            // `explain` exits with 1 if it finds something.
            assert!(command.output().unwrap().status.code() <= Some(i32::from(arguments.starts_with("explain"))));
        };
        row(&format!("`{}`", arguments.replace(" run.rewind", "")), &[median(3, run).await / 1e6]);
    }
    if with_peers() { sizes(folder.path()).await } else { Ok(()) }
}

/// The audit log has only the run's own writes, each once, and is compressed whole by zstd at its default level.
async fn sizes(folder: &Path) -> Result<()> {
    let (policy, log, saved) = (folder.join("policy.json"), folder.join("audit.log"), folder.join("saved.rewind"));
    let rules = serde_json::json!([{"level": "RequestResponse", "users": ["admin"], "verbs": ["patch"]}]);
    let audit = serde_json::json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": rules});
    fs::write(&policy, audit.to_string())?;
    let flags = [format!("--audit-policy-file={}", policy.display()), format!("--audit-log-path={}", log.display())];
    let (reference, ours) = (Server::reference(&flags)?, Server::ours(&["--record", "run.rewind"])?);
    for server in [&reference, &ours] {
        operate(server.client().await?, 100, 4000).await?;
    }
    output(Command::new(binary()?).arg("verify").arg(ours.path("run.rewind")))?;
    let recording = Recording::open(ours.path("run.rewind"))?;
    recording.fork(recording.revision())?.save(&saved)?;

    let audited = zstd::encode_all(fs::File::open(&log)?, 0)?.len() as f64;
    table(&["4,000 writes", "KiB", "Share of the audit log's"]);
    row("audit log, compressed", &[audited / 1024.0, 1.0]);
    for (name, path) in [("`save`", saved), ("`serve --record`", ours.path("run.rewind"))] {
        let size = fs::metadata(path)?.len() as f64;
        row(name, &[size / 1024.0, size / audited]);
    }
    Ok(())
}
