//! Fixtures, and driving controllers in process.

mod fixtures;
mod reconcile;
mod replay;
mod settle;
