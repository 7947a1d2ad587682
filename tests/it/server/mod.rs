//! Tests that drive the real binary as a server.

mod envtest;
mod process;
mod recording;
mod serve;
