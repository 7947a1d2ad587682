//! Driving controllers: seeding fixtures, running, waiting for quiet, replaying.

mod controllers;
pub(crate) mod fixtures;
mod reconciles;
pub(crate) mod replay;
mod restless;
mod settle;
mod sockets;
mod tracer;

pub(crate) use controllers::Harness;
pub use controllers::Running;
pub(crate) use settle::{Patience, is_paused};
