//! Waiting until the cluster is quiet, or until a time.
//!
//! A paused tokio clock jumps to the next timer as soon as no task can run, even while one waits for a socket. So
//! before each jump the clock is held for a real-time window: a short one always, and a long one while a task that may
//! be a reconcile is alive.

use std::{pin::pin, time::Duration};

use futures_util::future::select;
use tokio::time::{Instant, sleep_until};

use super::{Harness, restless::Writes};
use crate::{Error, Result};

const PAUSED_HORIZON: Duration = Duration::from_secs(20);
const REAL_HORIZON: Duration = Duration::from_millis(1500);
const SHORT_WINDOW: Duration = Duration::from_millis(5);
const LONG_WINDOW: Duration = Duration::from_millis(500);
/// After this many horizons in which nothing changed, whatever still stirs is only polling.
const POLLING_HORIZONS: u32 = 5;

#[derive(Clone, Copy)]
pub(crate) struct Patience {
    /// How long nothing must happen, on tokio's clock.
    pub horizon: Option<Duration>,
    /// How long a paused clock is held, in real time, for sockets and other threads.
    pub io_window: Option<Duration>,
    /// How long one wait may take, in real time.
    pub timeout: Duration,
}

impl Default for Patience {
    fn default() -> Patience {
        Patience { horizon: None, io_window: None, timeout: Duration::from_secs(60) }
    }
}

/// Whether tokio's clock stands still while real time passes.
pub(crate) fn is_paused() -> bool {
    let (before, real) = (Instant::now(), std::time::Instant::now());
    while real.elapsed() < Duration::from_micros(1) {
        std::hint::spin_loop();
    }
    Instant::now() == before
}

impl Harness {
    pub(crate) async fn settle(&self) -> Result<()> {
        self.wait(None, || false).await
    }

    /// Lets `duration` pass on tokio's clock, with everything that falls due on the way.
    pub(crate) async fn advance(&self, duration: Duration) -> Result<()> {
        self.wait(Some(Instant::now() + duration), || false).await
    }

    /// Waits for `deadline`, or without one for quiet, and returns early as soon as `is_done`.
    pub(super) async fn wait(&self, deadline: Option<Instant>, mut is_done: impl FnMut() -> bool) -> Result<()> {
        let (activity, paused, began) = (&self.store.activity, is_paused(), std::time::Instant::now());
        let horizon = self.patience.horizon.unwrap_or(if paused { PAUSED_HORIZON } else { REAL_HORIZON });
        let (mut writes, mut last_change) = (Writes::after(&self.store.head()), Instant::now());
        loop {
            let seen = activity.count();
            self.check_controllers()?;
            if writes.take_in(&self.store.head()) {
                last_change = Instant::now();
            }
            if is_done() {
                return Ok(());
            }
            // Over a stretch of time that was asked for, only writes that take no time at all are a loop.
            writes.check(deadline.is_some())?;
            if (paused || deadline.is_none()) && began.elapsed() > self.patience.timeout {
                return Err(Error::NotSettling(format!(
                    "it is still busy after {:?}{}",
                    self.patience.timeout,
                    writes.busiest()
                )));
            }
            let latest = deadline.unwrap_or(last_change + horizon * POLLING_HORIZONS);
            if !paused && Instant::now() >= latest {
                return Ok(());
            }
            let end = deadline.unwrap_or(latest.min(Instant::now() + horizon));
            if paused && !self.stays_still(seen).await {
                continue;
            }
            select(pin!(activity.beyond(seen)), pin!(sleep_until(end))).await;
            // The window comes again, since a timer in a task that sends no requests may have started work.
            if activity.count() == seen && self.stays_still(seen).await {
                return Ok(());
            }
        }
    }

    /// Holds a paused clock for the window, and returns whether nothing stirred meanwhile.
    async fn stays_still(&self, seen: u64) -> bool {
        let (activity, began) = (&self.store.activity, std::time::Instant::now());
        while activity.count() == seen {
            let window =
                self.patience.io_window.unwrap_or(if self.has_unknown_tasks() { LONG_WINDOW } else { SHORT_WINDOW });
            let Some(left) = window.checked_sub(began.elapsed()).filter(|left| !left.is_zero()) else {
                self.accept_tasks();
                return true;
            };
            // Most stirs come within a few turns of the scheduler, which is far cheaper than a thread.
            for _ in 0..8 {
                tokio::task::yield_now().await;
                if activity.count() != seen {
                    return false;
                }
            }
            // tokio does not move a paused clock while a blocking task runs.
            let (_wake, asleep) = std::sync::mpsc::channel::<()>();
            let nap = tokio::task::spawn_blocking(move || asleep.recv_timeout(left.min(SHORT_WINDOW)));
            select(pin!(activity.beyond(seen)), nap).await;
        }
        false
    }
}
