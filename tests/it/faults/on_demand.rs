//! Each fault, as its victim and the history see it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use futures_util::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    ResourceExt,
    api::{DeleteParams, WatchEvent},
    runtime::{WatchStreamExt, watcher},
};
use kube_rewind::{Cluster, Fault, FaultKind, Recording, Verb};
use serde_json::json;

use super::support::*;

const SECOND: Duration = Duration::from_secs(1);

fn code<T>(result: kube::Result<T>) -> u16 {
    match result {
        Ok(_) => 200,
        Err(kube::Error::Api(status)) => status.code,
        Err(other) => panic!("{other}"),
    }
}

fn struck(cluster: &Cluster) -> Vec<FaultKind> {
    cluster
        .history()
        .faults()
        .iter()
        .map(|strike| strike.fault)
        .collect()
}

#[tokio::test(start_paused = true)]
async fn each_fault_of_a_write_has_its_answer_its_effect_and_its_note() {
    for (fault, kind, answer, lands, seconds) in [
        (Fault::error(503), FaultKind::Error(503), 503, false, 0),
        (Fault::conflict(), FaultKind::Conflict, 409, false, 0),
        (Fault::lost_answer(), FaultKind::LostAnswer, 504, true, 0),
        (
            Fault::latency(7 * SECOND),
            FaultKind::Latency(7 * SECOND),
            200,
            true,
            7,
        ),
    ] {
        let cluster = cluster();
        let began = cluster.time();
        cluster.inject(fault).unwrap();
        assert_eq!(code(put(&cluster, "a", 1).await), answer);
        assert_eq!(cluster.now().get::<Widget>("default", "a").is_ok(), lands);
        let event = cluster.history().actor("user").events().remove(0);
        assert_eq!(
            (
                event.notes[0].to_string(),
                (event.time - began).num_seconds()
            ),
            (format!("injected fault: {kind}"), seconds)
        );
        assert_eq!(
            (code(put(&cluster, "a", 2).await), struck(&cluster)),
            (200, vec![kind])
        );
    }
}

#[tokio::test]
async fn a_fault_is_addressed_by_actor_verb_object_and_occurrence() {
    let cluster = cluster();
    let fault = Fault::error(500)
        .actor("user")
        .verb(Verb::Apply)
        .kind("cm")
        .namespace("default")
        .name("a*");
    cluster.inject(fault.nth(2).times(2)).unwrap();
    let user = cluster.client("user");
    let other = cluster.client("other");
    let mut codes = Vec::new();
    for _ in 0..4 {
        codes.push(code(apply_map(&user, "ab", json!({})).await));
        apply_map(&other, "ab", json!({})).await.unwrap();
        apply_map(&user, "b", json!({})).await.unwrap();
        put(&cluster, "ab", 1).await.unwrap();
        api::<ConfigMap>(&user)
            .delete("ab", &DeleteParams::default())
            .await
            .unwrap();
    }
    assert_eq!(codes, [200, 500, 500, 200]);
}

#[test]
fn a_fault_that_could_never_strike_is_refused() {
    let cluster = cluster();
    assert_says(
        cluster.inject(Fault::crash().kind("Wigdet")).unwrap_err(),
        &["did you mean"],
    );
    assert_says(
        cluster.inject(Fault::error(200)).unwrap_err(),
        &["400 to 599"],
    );
    assert_says(
        cluster.inject(Fault::conflict().nth(0)).unwrap_err(),
        &["count from 1"],
    );
    assert_says(
        cluster.inject(Fault::latency(Duration::MAX)).unwrap_err(),
        &["at most a year"],
    );
    assert_says(
        cluster.crash("nobody").unwrap_err(),
        &[r#"no controller "nobody" is running"#],
    );
}

#[tokio::test(start_paused = true)]
async fn each_fault_of_a_watch_strikes_its_actor_at_its_change() {
    for (fault, expected) in [
        (
            Fault::lagging_watch(9 * SECOND),
            &["a at 0", "b at 9", "c at 9"][..],
        ),
        (Fault::dropped_watch(), &["a at 0"]),
        (Fault::expired_watch(), &["a at 0", "410 at 0"]),
    ] {
        let cluster = cluster();
        let from = cluster.revision().to_string();
        let began = cluster.time();
        cluster
            .inject(fault.actor("victim").kind("Widget").nth(2))
            .unwrap();
        for name in ["a", "b", "c"] {
            put(&cluster, name, 1).await.unwrap();
        }
        let watch = async |actor| {
            let events = api::<Widget>(&cluster.client(actor))
                .watch(&Default::default(), &from)
                .await
                .unwrap();
            let told = events.take(3).map_ok(|event| match event {
                WatchEvent::Added(widget) => widget.name_any(),
                WatchEvent::Error(status) => status.code.to_string(),
                other => panic!("{other:?}"),
            });
            let timed = told.map(|told| {
                format!(
                    "{} at {}",
                    told.unwrap(),
                    (cluster.time() - began).num_seconds()
                )
            });
            timed.collect::<Vec<_>>().await
        };
        assert_eq!(watch("bystander").await, ["a at 0", "b at 0", "c at 0"]);
        assert_eq!(watch("victim").await, expected);
        assert_eq!(watch("victim").await.len(), 3);
        assert_says(
            &cluster.history().actor("victim").faults()[0],
            &["for victim at widgets.example.com default/b"],
        );
        assert_eq!(
            (
                struck(&cluster).len(),
                cluster.history().actor("user").faults()
            ),
            (1, vec![])
        );
    }
}

#[tokio::test(start_paused = true)]
async fn after_an_expired_watch_a_client_lists_again_and_settle_outlasts_a_long_lag() {
    let cluster = cluster();
    let lists = Arc::new(AtomicUsize::new(0));
    let counter = lists.clone();
    cluster.run("lister", move |client| {
        watcher(api::<Widget>(&client), Default::default())
            .default_backoff()
            .for_each(move |event| {
                counter.fetch_add(
                    usize::from(matches!(event, Ok(watcher::Event::InitDone))),
                    Ordering::SeqCst,
                );
                async {}
            })
    });
    cluster.run(OPERATOR, |client| control(client, mirror));
    cluster.settle().await.unwrap();
    cluster
        .inject(Fault::expired_watch().actor("lister"))
        .unwrap();
    cluster
        .inject(Fault::lagging_watch(3600 * SECOND).actor(OPERATOR))
        .unwrap();
    put(&cluster, "a", 1).await.unwrap();
    cluster.advance(3500 * SECOND).await.unwrap();
    assert_eq!(
        (
            lists.load(Ordering::SeqCst),
            cluster.history().actor(OPERATOR).writes().len()
        ),
        (2, 0)
    );
    cluster.settle().await.unwrap();
    assert!(cluster.now().get::<ConfigMap>("default", "a").is_ok());
}

async fn a_crash_cuts_off_spawned_tasks_too() {
    let cluster = cluster();
    let starts = Arc::new(AtomicUsize::new(0));
    cluster.inject(Fault::crash().name("first-1")).unwrap();
    cluster.run(OPERATOR, move |client| async move {
        let life = starts.fetch_add(1, Ordering::SeqCst) + 1;
        let spawned = client.clone();
        tokio::spawn(async move {
            let mut maps = watcher(api::<ConfigMap>(&spawned), Default::default())
                .applied_objects()
                .boxed();
            while maps.next().await.unwrap().unwrap().name_any() != "second-2" {}
            apply_map(&spawned, &format!("spawned-{life}"), json!({})).await
        });
        for name in ["first", "second"] {
            let _ = apply_map(&client, &format!("{name}-{life}"), json!({})).await;
        }
        std::future::pending::<()>().await
    });
    cluster.settle().await.unwrap();
    let names: Vec<_> = cluster
        .history()
        .actor(OPERATOR)
        .events()
        .iter()
        .map(|event| event.key.name.clone())
        .collect();
    assert_eq!(names, ["first-1", "first-2", "second-2", "spawned-2"]);
    assert_eq!(struck(&cluster), [FaultKind::Crash]);
}

#[tokio::test(start_paused = true)]
async fn on_a_paused_clock_a_crash_cuts_off_spawned_tasks_too() {
    a_crash_cuts_off_spawned_tasks_too().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn on_many_threads_a_crash_cuts_off_spawned_tasks_too() {
    a_crash_cuts_off_spawned_tasks_too().await;
}

/// A run with faults of every sort, on the controller and on its user.
async fn eventful(file: &std::path::Path) -> Cluster {
    let cluster = cluster();
    cluster.run(OPERATOR, |client| control(client, mirror));
    for fault in [
        Fault::crash().kind("cm"),
        Fault::error(500).actor("user").nth(2),
        Fault::lost_answer().actor("user").nth(3),
        Fault::lagging_watch(3600 * SECOND)
            .actor(OPERATOR)
            .kind("Widget")
            .verb(Verb::Apply)
            .nth(2),
    ] {
        cluster.inject(fault).unwrap();
    }
    for size in 1..=5 {
        let _ = put(&cluster, "a", size).await;
        cluster.advance(5 * SECOND).await.unwrap();
    }
    cluster.settle().await.unwrap();
    cluster.crash(OPERATOR).unwrap();
    cluster.settle().await.unwrap();
    cluster.save(file).unwrap();
    cluster
}

#[tokio::test(start_paused = true)]
async fn a_recording_keeps_its_faults_in_order() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("run.rewind");
    let cluster = eventful(&file).await;
    let lag = FaultKind::WatchLag(3600 * SECOND);
    assert_eq!(
        struck(&cluster),
        [
            FaultKind::Crash,
            FaultKind::Error(500),
            FaultKind::LostAnswer,
            lag,
            FaultKind::Crash
        ]
    );
    assert_eq!(
        Recording::open(&file).unwrap().history().faults(),
        cluster.history().faults()
    );

    #[cfg(feature = "cli")]
    {
        let log = std::process::Command::new(env!("CARGO_BIN_EXE_kube-rewind"))
            .arg("log")
            .arg(&file)
            .output()
            .unwrap();
        let noted = [
            "(object updated)  # injected fault: crash",
            "# injected fault: lost answer",
            "# reconcile 1 of Widget",
        ];
        let marked = [
            "injected fault: watch lagging by 3600s for operator",
            "injected fault: crash for operator",
        ];
        assert_says(
            String::from_utf8(log.stdout).unwrap(),
            &[&noted[..], &marked[..]].concat(),
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_replay_repeats_the_subjects_faults_and_leaves_out_the_worlds() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("run.rewind");
    let recorded = eventful(&file).await.history().actor(OPERATOR);
    let replayed = Recording::open(&file)
        .unwrap()
        .replay(OPERATOR, |client| control(client, mirror))
        .await
        .unwrap();
    let kinds = |history: &kube_rewind::History| {
        history
            .faults()
            .iter()
            .map(|it| it.fault)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (kinds(&replayed), kinds(&recorded).len()),
        (kinds(&recorded), 3)
    );
}

#[cfg(feature = "durable")]
#[tokio::test(start_paused = true)]
async fn a_fault_of_watches_strikes_at_a_change_before_a_checkpoint() {
    let folder = tempfile::tempdir().unwrap();
    let cluster = Cluster::builder().build_in(&folder).unwrap();
    let start = cluster.revision().to_string();
    cluster
        .inject(Fault::expired_watch().name("ballast-0"))
        .unwrap();
    seed_ballast(&cluster);
    let maps = api::<ConfigMap>(&cluster.client("late"));
    let first = maps
        .watch(&Default::default(), &start)
        .await
        .unwrap()
        .boxed()
        .try_next()
        .await
        .unwrap();
    assert!(matches!(first, Some(WatchEvent::Error(status)) if status.code == 410));
}

#[tokio::test]
async fn two_faults_that_fit_one_write_strike_in_turn() {
    let cluster = cluster();
    cluster.inject(Fault::error(500)).unwrap();
    cluster.inject(Fault::error(503)).unwrap();
    let user = cluster.client("user");
    for expected in [500, 503, 200] {
        assert_eq!(code(apply_map(&user, "a", json!({})).await), expected);
    }
}
