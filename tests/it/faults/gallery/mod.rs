//! Small operators with one bug of each kind that a sweep finds. The default sweep must catch the
//! bug, and pass the fixed twin.
//!
//! `SEEDS=10` makes each twin face the default sweep with that many seeds.

mod erased_damage;
mod lost_edit;
mod lost_update;
mod path_dependence;
mod regenerated_password;
mod skipped_migration;
mod stale_cleanup;
mod stale_finalizer;
mod swallowed_read;
mod unseen_state;
mod unsynced_cache;
mod unwatched_child;

use anyhow::Result;
use kube_rewind::{Cluster, SweepFailure};

use super::support::{assert_says, failure};

/// `scenario` takes whether the bug is fixed. The failure must say each of `parts`.
fn catches(
    base: &Cluster,
    scenario: impl AsyncFn(Cluster, bool) -> Result<()> + Sync,
    parts: &[&str],
) -> SweepFailure {
    let began = std::time::Instant::now();
    let buggy = async |cluster| scenario(cluster, false).await;
    let found = failure(base.sweep(buggy).run());
    println!("caught in {:.2?}: {found}", began.elapsed());
    assert_says(&found, parts);
    passes(base, async |cluster| scenario(cluster, true).await);
    found
}

pub fn passes(base: &Cluster, scenario: impl AsyncFn(Cluster) -> Result<()> + Sync) {
    let sweep = || base.sweep(async |cluster| scenario(cluster).await);
    let sweeps = match std::env::var("SEEDS") {
        Ok(count) => Vec::from_iter((0..count.parse().unwrap()).map(|seed| sweep().seed(seed))),
        Err(_) => vec![sweep().combinations(5)],
    };
    for sweep in sweeps {
        println!("the fix {}", sweep.run().unwrap());
    }
}
