//! Tests that drive the real binary as a server.

mod envtest;
pub mod process;
mod recording;
mod serve;
