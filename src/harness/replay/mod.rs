//! Running today's code of one actor, the subject, against what everyone else, the world, did in a recording.

mod compare;
mod divergence;
mod script;
mod translate;

use std::{sync::Arc, time::Duration};

pub use divergence::{Difference, Divergence};
use rustc_hash::FxHashMap;
pub(crate) use script::Subject;
use script::{Cue, Script, Tally};
use tokio::time::Instant;
use translate::Translator;

use super::{Harness, Patience};
use crate::{
    Error, Result,
    log::Revision,
    projection::View,
    store::{Clock, Handler, Reach, Store, Tape},
};

/// A shorter pause before a write of the world is how long things took, and no wait that anybody meant.
const SHORTEST_GAP: Duration = Duration::from_millis(100);

/// What to replay, and what to count as a difference.
#[derive(Clone)]
pub(crate) struct Plan {
    pub recorded: View,
    pub subject: Subject,
    /// Whether Kubernetes Events and leaders' Leases are compared too.
    pub with_noise: bool,
    /// Paths as divergences print them.
    pub ignored: Vec<String>,
    pub patience: Patience,
    /// Whether webhooks are called at their addresses. Those with a handler here are called in any case.
    pub calls_webhooks: bool,
    pub webhooks: Vec<(crate::Str, Handler)>,
}

/// A write of the world, as it went in the replay.
struct Resent {
    /// The recording's revision once it was done.
    recorded: Revision,
    /// The live log's length once it was done.
    live_length: usize,
}

impl Plan {
    /// Plays the world's writes on a new cluster, and calls `start` where the subject begins. Returns the new history.
    pub(crate) async fn play(&self, start: impl FnOnce(&Harness, &str)) -> Result<View> {
        let script = Script::of(self)?;
        let store =
            Store::fork(script.opening.clone(), self.recorded.settings(), Clock::starting_at(script.opening.time()));
        store.set_reach(if self.calls_webhooks { Reach::Everywhere } else { Reach::Tape(Tape::of(&self.recorded)) });
        store.webhooks.callees.write().handlers.extend(self.webhooks.iter().cloned());
        let harness = Harness::new(Arc::new(store), self.patience);
        let (mut start, actor) = (Some(start), self.subject.live_actor());
        let (mut tally, mut translator) = (Tally::after(&script.opening, &actor), Translator::default());
        let (mut resent, mut divergences) = (Vec::new(), Vec::new());
        let (mut owed, mut last) = (FxHashMap::default(), (script.opening.time(), Instant::now()));

        for cue in &script.cues {
            let (time, changes_before) = cue.timing();
            let gap = (time - last.0).to_std().unwrap_or_default();
            if gap >= SHORTEST_GAP {
                harness.wait(Some(last.1 + gap), || false).await?;
            }
            owed.extend(changes_before.iter().cloned());
            harness.wait(None, || tally.has_paid(&harness.store.head(), &mut owed)).await?;
            // What the subject has not done by now, it is not going to do.
            owed.clear();
            last = (time, Instant::now());
            match cue {
                Cue::Start(_) => start.take().into_iter().for_each(|start| start(&harness, &actor)),
                Cue::Send(write) => {
                    let outcome = translator.resend(&harness.store, write).await;
                    let live_length = harness.store.head().length();
                    divergences.extend(Divergence::of_world_write(write, &outcome));
                    resent.push(Resent { recorded: write.revision, live_length });
                }
                Cue::End(..) => harness.settle().await?,
            }
        }
        let live = harness.store.head();
        divergences.extend(compare::first_divergence(self, &script.opening, &live, &actor, &resent));
        match divergences.into_iter().min_by_key(|divergence| divergence.revision) {
            Some(divergence) => Err(Error::Diverged(Box::new(divergence))),
            None => Ok(live),
        }
    }
}
