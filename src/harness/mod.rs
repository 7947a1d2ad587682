//! Driving controllers: seeding fixtures, running, waiting for quiet, replaying.

mod controllers;
pub(crate) mod faults;
pub(crate) mod fixtures;
mod invariants;
mod patience;
mod paused;
pub(crate) mod postmortem;
mod reconciles;
pub(crate) mod replay;
mod restart;
mod restless;
pub(crate) mod saving;
mod settle;
mod sockets;
pub(crate) mod stand_ins;
mod stuck;
mod tracer;

pub use controllers::Running;
pub(crate) use controllers::{Harness, panic_message};
pub(crate) use patience::Patience;
pub(crate) use paused::{is_paused, on_paused_clock};
