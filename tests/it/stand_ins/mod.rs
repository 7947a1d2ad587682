//! The stand-in controllers.

pub mod deletions;
mod history;
mod workloads;
