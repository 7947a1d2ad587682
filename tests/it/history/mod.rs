//! Reading a cluster's past, through the library and the command line.

mod blame;
mod past;
mod snapshots;
mod support;
