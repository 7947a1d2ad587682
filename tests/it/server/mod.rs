//! Tests that drive the real binary as a server.

mod data_folder;
mod envtest;
mod live;
pub mod process;
mod recording;
mod serve;
mod sigkill;
