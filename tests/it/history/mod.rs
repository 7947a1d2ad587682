//! Reading a cluster's past, through the library and the command line.

mod blame;
#[cfg(feature = "cli")]
mod commands;
mod explain;
mod fleet;
mod past;
mod random;
mod snapshots;
mod support;
