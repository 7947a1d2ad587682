//! `sweep`, with a real process as its command.

mod operator;

use std::{
    fs,
    net::TcpListener,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::Api;
use kube_rewind::Recording;
use serde_json::{from_value, json};
use tempfile::{TempDir, tempdir};

use super::{
    process::{Process, command},
    replay::{Verdict, verdict},
};

const QUICK: &str = "--horizon 0.3 --recovery 0.5 --combinations 2";
const SHARED: &str = "the runs share this machine's network";

fn shop() -> serde_json::Value {
    let metadata = json!({"name": "shop", "labels": {"kept": "yes"}});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
}

fn with_manifest() -> Result<TempDir> {
    let folder = tempdir()?;
    fs::write(folder.path().join("shop.json"), shop().to_string())?;
    Ok(folder)
}

/// Records the operator at work on one ConfigMap, in `run.rewind`.
async fn recorded(variables: &[(&str, &str)]) -> Result<TempDir> {
    let folder = tempdir()?;
    let arguments = "--record run.rewind --actor keeper=keeper.yaml";
    let (server, client) = Process::serve(folder.path(), arguments).await?;
    let maps = Api::<ConfigMap>::default_namespaced(client.clone());
    maps.create(&Default::default(), &from_value(shop())?)
        .await?;
    let mut keeper = Command::new(std::env::current_exe()?);
    keeper
        .args(operator::ARGUMENTS.split(' '))
        .stdout(Stdio::null())
        .env("KUBECONFIG", folder.path().join("keeper.yaml"))
        .env("KEEPER_PORT", "0")
        .envs(variables.iter().copied());
    let secrets = Api::<Secret>::default_namespaced(client);
    let is_marked = |map: ConfigMap| map.metadata.labels.is_some_and(|it| it.len() == 2);
    let is_done =
        async || secrets.get("shop").await.is_ok() && maps.get("shop").await.is_ok_and(is_marked);
    Process::start(keeper)?.until(is_done).await?;
    server.stop("TERM").await?;
    Ok(folder)
}

fn sweep(folder: &Path, arguments: &str) -> Result<Command> {
    let mut sweep = command(folder, &format!("sweep {arguments} {QUICK} --"));
    sweep
        .arg(std::env::current_exe()?)
        .args(operator::ARGUMENTS.split(' '))
        .env("KEEPER_PORT", "0");
    Ok(sweep)
}

#[track_caller]
fn assert_ends(verdict: &Verdict, code: i32, parts: &[&str]) {
    let said = format!("{}{}", verdict.stdout, verdict.stderr);
    assert!(
        verdict.code == code && parts.iter().all(|part| said.contains(part)),
        "{}: {said}",
        verdict.code
    );
}

#[tokio::test]
async fn a_crash_of_the_real_process_shows_a_bug_that_can_be_run_again() -> Result<()> {
    let folder = recorded(&[("BUG", "1")]).await?;
    let run = |options: &str| {
        let arguments = format!("run.rewind --actor keeper {options}");
        verdict(sweep(folder.path(), &arguments)?.env("BUG", "1"))
    };

    let found = run("-o failed.rewind")?;

    let parts = ["crash for keeper", "Secret default/shop does not exist"];
    assert_ends(&found, 1, &parts);
    let failed = Recording::open(folder.path().join("failed.rewind"))?;
    assert!(!failed.history().faults().is_empty());
    let (_, rest) = found.stdout.split_once("--only ").context("no id")?;
    let id = rest.split_whitespace().next().context("no id")?;
    assert_ends(&run(&format!("--only {id}"))?, 1, &parts);
    Ok(())
}

#[tokio::test]
async fn a_sound_leader_passes_in_many_copies_although_its_port_is_taken() -> Result<()> {
    let folder = recorded(&[]).await?;
    let taken = TcpListener::bind("127.0.0.1:0")?;
    let port = taken.local_addr()?.port().to_string();
    let run = |options: &str, port: &str| {
        let arguments = format!("run.rewind --actor keeper {options}");
        verdict(sweep(folder.path(), &arguments)?.env("KEEPER_PORT", port))
    };

    let mut swept = run("--seed 1", &port)?;
    if swept.stderr.contains(SHARED) {
        swept = run("--seed 1", "0")?;
    }

    assert_ends(&swept, 0, &["survived"]);
    let shared = run("--host-network", &port)?;
    assert_ends(&shared, 2, &["its port is in use"]);
    Ok(())
}

#[test]
fn manifests_are_created_deleted_and_created_again() -> Result<()> {
    let folder = with_manifest()?;

    let found = verdict(sweep(folder.path(), "shop.json -o failed.rewind")?.env("BUG", "1"))?;

    assert_ends(&found, 1, &["Secret default/shop does not exist"]);
    let failed = Recording::open(folder.path().join("failed.rewind"))?;
    let writes = failed.history().actor("user").writes();
    assert_eq!(writes[0], "create ConfigMap default/shop");
    Ok(())
}

#[test]
fn an_object_waits_for_the_command_to_define_its_kind() -> Result<()> {
    let folder = with_manifest()?;
    let metadata = json!({"name": "a", "namespace": "new"});
    let widget = json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata});
    fs::write(folder.path().join("widget.json"), widget.to_string())?;
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    let skipped = "lost-answer,error,lagging-watch,expired-watch,slow-read,ordering,drift,edit";
    let arguments = format!("shop.json widget.json -o failed.rewind --skip {skipped}");
    let mut sweep = sweep(folder.path(), &arguments)?;

    let undefined = verdict(sweep.env("BUG", "1"))?;
    let found = verdict(sweep.env("DEFINITION", definition.to_string()))?;

    assert_ends(&undefined, 2, &["widget.json:1", "no kind \"Widget\""]);
    assert_ends(&found, 1, &["Secret default/shop does not exist"]);
    let failed = Recording::open(folder.path().join("failed.rewind"))?;
    let writes = failed.history().actor("user").kind("Widget")?.writes();
    let steps = ["create", "delete", "create"];
    assert_eq!(writes, steps.map(|it| format!("{it} Widget new/a")));
    Ok(())
}

#[tokio::test]
async fn a_command_that_cannot_reach_its_mock_does_not_pass() -> Result<()> {
    let cloud = TcpListener::bind("127.0.0.1:0")?;
    let address = cloud.local_addr()?.to_string();
    let folder = recorded(&[("CLOUD", &address)]).await?;
    let run = |options: &str| {
        let arguments = format!("run.rewind --actor keeper --shard 1/20{options}");
        verdict(sweep(folder.path(), &arguments)?.env("CLOUD", &address))
    };

    let alone = run("")?;

    if !alone.stderr.contains(SHARED) {
        assert_ends(&alone, 2, &["give --host-network"]);
    }
    assert_ends(&run(" --host-network --jobs 8")?, 0, &["survived"]);
    Ok(())
}

#[test]
fn every_other_failure_exits_with_2() -> Result<()> {
    let folder = with_manifest()?;
    fs::copy("recordings/scale_fight.rewind", folder.path().join("run"))?;
    fs::write(folder.path().join("bad.yaml"), "kind: App")?;
    for (arguments, script, words) in [
        (
            "shop.json",
            "echo no; exit 3",
            "status: 3), and a controller",
        ),
        (
            "run --actor app-operator",
            "echo no config",
            "\n  no config",
        ),
        (
            "shop.json --start-timeout 0.1",
            "sleep 60",
            "sent no request",
        ),
        ("run", "true", "with --actor or --manager"),
        ("run --actor nobody", "true", "it has some by"),
        ("run shop.json --actor a", "true", "one recording"),
        ("run --actor a -o run", "true", "is only to be read"),
        ("absent.rewind --actor a", "true", "absent.rewind"),
        ("bad.yaml", "true", "bad.yaml:1"),
        ("run --actor app-operator --shard 3/2", "true", "3/2"),
    ] {
        let mut sweep = command(folder.path(), &format!("sweep {arguments} -- sh -c"));
        assert_ends(&verdict(sweep.arg(script))?, 2, &[words]);
    }
    let absent = verdict(&mut command(folder.path(), "sweep shop.json -- ./absent"))?;
    assert_ends(&absent, 2, &["cannot run ./absent"]);
    Ok(())
}

#[tokio::test]
async fn all_that_the_command_started_ends_with_the_sweep_even_if_that_is_killed() -> Result<()> {
    for (signal, said) in [("INT", "error: the sweep was interrupted\n"), ("KILL", "")] {
        let folder = with_manifest()?;
        let stubborn = "trap '' TERM; (sleep 60; echo survived) & touch started; wait";
        let mut sweep = command(folder.path(), "sweep shop.json --verbose -- sh -c");
        sweep.arg(stubborn).env("TMPDIR", folder.path());
        let mut process = Process::start(sweep)?;
        process
            .until(async || folder.path().join("started").exists())
            .await?;

        process.signal(signal)?;

        // This reads until every process that shares the output has ended.
        let (succeeded, stderr) = process.end().await?;
        assert!(!succeeded && stderr.ends_with(said) && !stderr.contains("survived"));
    }
    Ok(())
}

#[test]
fn a_sample_that_the_cluster_refuses_is_no_pass() -> Result<()> {
    let folder = tempdir()?;
    let mut sample = shop();
    sample["data"] = json!({"not a key": ""});
    fs::write(folder.path().join("shop.json"), sample.to_string())?;
    let refused = verdict(&mut sweep(folder.path(), "shop.json")?)?;
    assert_ends(&refused, 2, &["the cluster refuses", "not a key"]);
    Ok(())
}
