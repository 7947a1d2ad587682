//! The one integration test binary: each further binary would link the whole crate again.

mod conformance;
mod harness;
mod history;
#[path = "../../examples/scale_fight/operator.rs"]
#[allow(dead_code)]
mod operator;
