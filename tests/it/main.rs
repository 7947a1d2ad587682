//! The one integration test binary: each further binary would link the whole crate again.

mod conformance;
mod history;
