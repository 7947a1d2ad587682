//! Times kube-rewind beside kube-fake-client through typed `kube::Api` calls, and prints medians in microseconds.
//!
//! A floor is the same call against a service that returns the same answer from memory: kube's own cost.
//! An argument keeps only the rows whose name contains it.

mod history;
mod verbs;

use std::time::Instant;

/// The median time of `runs` calls, which get their number.
async fn median<T>(runs: usize, mut call: impl AsyncFnMut(usize) -> T) -> f64 {
    let mut times = Vec::with_capacity(runs);
    for run in 0..runs {
        let began = Instant::now();
        let answer = call(run).await;
        times.push(began.elapsed().as_secs_f64() * 1e6);
        drop(answer);
    }
    times.sort_by(f64::total_cmp);
    times[runs / 2]
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let only = std::env::args().nth(1).unwrap_or_default();
    println!("| Call | kube-rewind | its floor | kube-fake-client | its floor | Ratio above the floors |");
    println!("| --- | --: | --: | --: | --: | --: |");
    for verb in verbs::ALL.into_iter().filter(|verb| verb.name().contains(&only)) {
        let (ours, our_floor) = verbs::ours::time(verb).await;
        let (peer, peer_floor) = verbs::peer::time(verb).await;
        let ratio = (peer - peer_floor) / (ours - our_floor).max(0.1);
        println!("| {} | {ours:.0} | {our_floor:.0} | {peer:.0} | {peer_floor:.0} | {ratio:.1} |", verb.name());
    }
    if "history".contains(&only) {
        history::report().await;
    }
}
