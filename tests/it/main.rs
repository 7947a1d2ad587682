//! The one integration test binary: each further binary would link the whole crate again.

mod conformance;
mod harness;
mod history;
mod identity;
#[path = "../../examples/scale_fight/operator.rs"]
#[allow(dead_code)]
mod operator;
mod recording;
#[cfg(all(unix, feature = "cli"))]
mod server;
