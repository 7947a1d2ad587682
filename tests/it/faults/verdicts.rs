//! A sweep with several failures: how it groups and tells them, and what a test can live with.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::Result;
use k8s_openapi::api::core::v1::Secret;
use kube::{
    Client,
    api::{Patch, PatchParams},
    runtime::controller::Action,
};
use kube_rewind::{Cluster, Perturbation};
use serde_json::json;

use super::support::*;

/// Long enough on any machine.
const NO_LIMIT: Duration = Duration::from_secs(3600);

/// It swallows the errors of two writes.
async fn careless(cluster: Cluster) -> Result<()> {
    let reconcile = async |_: Arc<Widget>, client: Client| {
        let _ = apply_map(&client, "first", json!({})).await;
        let _ = apply_map(&client, "second", json!({})).await;
        Ok(Action::await_change())
    };
    cluster.run(OPERATOR, move |client| control(client, reconcile));
    resize(&cluster, &[1]).await
}

#[test]
fn each_cause_is_reported_once_and_can_be_accepted() {
    let base = cluster();
    let sweep = || {
        base.sweep(careless)
            .combinations(10)
            .time_after_failure(NO_LIMIT)
    };
    let first = failure(sweep().run());
    let [second] = &first.others[..] else {
        panic!("{first}");
    };
    assert_says(&first.symptoms[0], &["default/first does not exist"]);
    assert_says(&second.symptoms[0], &["default/second does not exist"]);
    assert_says(
        &first,
        &["Failure 2 of 2", &format!("accept the id {}", second.id())],
    );
    assert_ne!(
        first.recording.as_ref().unwrap(),
        second.recording.as_ref().unwrap()
    );

    let rest = failure(sweep().accept(&first.id()).run());
    assert_eq!((rest.id(), rest.others.len()), (second.id(), 0));
    for shard in [1, 2] {
        let both = sweep().accept(&first.id()).accept(&second.id());
        let swept = both.shard(shard, 2).run().unwrap();
        assert_says(
            swept,
            &[&format!("accepted {}: ConfigMap default/first", first.id())],
        );
    }
}

#[test]
fn an_accepted_id_must_exist_and_still_fail() {
    let base = cluster();
    let id = failure(
        base.sweep(careless)
            .time_after_failure(Duration::ZERO)
            .run(),
    )
    .id();
    let careful = async |cluster: Cluster| {
        let reconcile = async |_, client| {
            apply_map(&client, "first", json!({})).await?;
            apply_map(&client, "second", json!({})).await
        };
        cluster.run(OPERATOR, move |client| control(client, reconcile));
        resize(&cluster, &[1]).await
    };
    for (id, words) in [
        (&*id, "no longer fails"),
        ("abc", "no such fault"),
        ("x", "not the id"),
    ] {
        assert_says(base.sweep(careful).accept(id).run().unwrap_err(), &[words]);
    }
}

#[test]
fn a_kind_of_fault_can_be_left_out_but_not_all() {
    let base = cluster();
    let sweep = base.sweep(careless).combinations(20);
    let swept = sweep
        .skip(Perturbation::Error)
        .skip(Perturbation::Conflict)
        .run()
        .unwrap();
    assert_eq!(swept.coverage[&Perturbation::Crash].tried, 2);
    assert!(!swept.coverage.contains_key(&Perturbation::Error));
    let nothing = Perturbation::every().fold(base.sweep(careless), |sweep, kind| sweep.skip(kind));
    assert_says(nothing.run().unwrap_err(), &["is skipped"]);
}

#[test]
fn a_sweep_that_stops_early_says_how_much_is_left() {
    let sweep = cluster().sweep(careless).threads(1);
    let found = failure(sweep.time_after_failure(Duration::ZERO).run());
    assert!(found.others.is_empty() && found.left_out > 50, "{found}");
    assert_says(
        &found,
        &[&format!("stopped with {} runs to go", found.left_out)],
    );
}

#[test]
fn orderings_are_counted_and_those_that_lead_to_one_state_are_pruned() {
    let scenario = async |cluster: Cluster| {
        cluster.run(OPERATOR, |client| control(client, mirror));
        resize(&cluster, &[1, 2]).await
    };
    let swept = cluster().sweep(scenario).combinations(0).run().unwrap();
    // Before the list, before each write of the first reconcile and before each of the second.
    assert_says(swept, &["orderings: 4 of 4 tried"]);
}

#[test]
fn a_timeline_leads_to_the_field_that_went_wrong_and_shows_no_secret() {
    let reconcile = async |widget: Arc<Widget>, client: Client| {
        let is_ready = apply_map(&client, "database", json!({})).await.is_ok();
        let password = format!("correct-horse-{}-{is_ready}", widget.spec.size);
        let mut secret =
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}});
        secret["stringData"] = json!({"key": password});
        let options = PatchParams::apply(OPERATOR);
        api::<Secret>(&client)
            .patch("login", &options, &Patch::Apply(secret))
            .await?;
        Ok(Action::await_change())
    };
    let scenario = async |cluster: Cluster| {
        cluster.run(OPERATOR, move |client| control(client, reconcile));
        resize(&cluster, &[1]).await
    };
    let found = failure(cluster().sweep(scenario).combinations(0).run());
    let revision = found.revision.unwrap_or_else(|| panic!("{found}"));
    assert_says(
        found.timeline.join("\n"),
        &[
            "operator sees Widget default/a",
            "operator: apply ConfigMap default/database, ",
            "FAULT: ",
            &format!(
                "First wrong: Secret default/login .data.key, last changed at revision {revision}"
            ),
        ],
    );
    let text = found.to_string();
    assert_says(
        &text,
        &[&format!(".rewind --at {revision} --field .data.key")],
    );
    // The second is how the password begins in base64.
    assert!(
        !text.contains("correct-horse") && !text.contains("Y29ycmVjdC1ob3JzZ"),
        "{text}"
    );
}

#[test]
fn a_fault_that_never_strikes_is_not_counted_as_survived() {
    let count = |greets_once: bool| {
        let has_greeted = Arc::new(AtomicBool::new(!greets_once));
        let scenario = async |cluster: Cluster| {
            let greets = !has_greeted.swap(true, Ordering::Relaxed);
            let reconcile = move |_: Arc<Widget>, client: Client| async move {
                if greets {
                    let absent = api::<Secret>(&client);
                    let _ = absent.delete("absent", &Default::default()).await;
                }
                apply_map(&client, "first", json!({})).await
            };
            cluster.run(OPERATOR, move |client| control(client, reconcile));
            resize(&cluster, &[1]).await
        };
        let base = cluster();
        let swept = base.sweep(scenario).combinations(0).run().unwrap();
        let crashes = swept.coverage[&Perturbation::Crash];
        (crashes.tried, crashes.unreached)
    };
    let (tried, unreached) = count(false);
    assert_eq!(count(true), (tried, unreached + 1));
}
