//! Driving controllers: seeding fixtures, running, waiting for quiet, replaying.

mod controllers;
pub(crate) mod faults;
pub(crate) mod fixtures;
mod invariants;
pub(crate) mod postmortem;
mod reconciles;
pub(crate) mod replay;
mod restart;
mod restless;
mod settle;
mod sockets;
pub(crate) mod stand_ins;
mod tracer;

pub use controllers::Running;
pub(crate) use controllers::{Harness, panic_message};
pub(crate) use settle::{Patience, is_paused};
