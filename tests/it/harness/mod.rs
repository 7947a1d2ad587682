//! Fixtures, and driving controllers in process.

mod fixtures;
mod settle;
