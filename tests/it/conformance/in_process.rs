//! Plays every scenario against a fresh `Cluster`.

use std::panic::catch_unwind;
use std::thread;

use anyhow::{Result, anyhow};
use kube_rewind::{Builder, Cluster};

use super::compare::{assert_all_passed, check};
use super::selection::{Case, selected_cases, selected_releases};
use super::transport::in_process;

/// Fixed, so that a failure repeats.
const NAMESPACE_ID: u32 = 0x5ce7_a210;
/// No scenario spells out this time, so it is always taken for the server's choice.
const START: &str = "2025-03-17T11:23:41Z";

#[test]
fn the_cluster_gives_the_recorded_answers() -> Result<()> {
    let releases = selected_releases()?;
    let cases = selected_cases(&releases)?;
    let share = cases.len().div_ceil(thread::available_parallelism()?.get());
    let outcome = |case: &Case| {
        let played = catch_unwind(|| play(case));
        (
            case.label.clone(),
            played.unwrap_or_else(|_| Err(anyhow!("panicked, as printed above"))),
        )
    };
    assert_all_passed(thread::scope(|scope| {
        let workers: Vec<_> = cases
            .chunks(share)
            .map(|cases| scope.spawn(|| cases.iter().map(outcome).collect::<Vec<_>>()))
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().expect("panics are caught"))
            .collect()
    }));
    Ok(())
}

/// On a paused clock, waits and watches cost no real time.
#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn play(case: &Case) -> Result<()> {
    let builder = Cluster::builder()
        .kubernetes_version(&case.release)
        .start_at(START.parse().expect("it is a time"));
    let mut flags = case.scenario.flags().split_whitespace();
    let cluster = flags.try_fold(builder, with_flag)?.build()?;
    let transport = in_process(&cluster);
    check(&transport, &case.scenario, &case.answers, NAMESPACE_ID).await
}

fn with_flag(builder: Builder, flag: &str) -> Result<Builder> {
    Ok(match flag.split_once('=') {
        Some(("--enable-admission-plugins", names)) => builder.enable_admission_plugins(names),
        Some(("--feature-gates", gates)) => builder.feature_gates(gates),
        Some(("--runtime-config", apis)) => builder.runtime_config(apis),
        Some(("--service-cluster-ip-range", ranges)) => builder.object(&serde_json::json!({
            "apiVersion": "networking.k8s.io/v1",
            "kind": "ServiceCIDR",
            "metadata": {"name": "kubernetes"},
            "spec": {"cidrs": ranges.split(',').collect::<Vec<_>>()},
        })),
        _ => return Err(anyhow!("unknown flag {flag}")),
    })
}
