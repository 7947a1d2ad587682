//! The vocabulary that validation rules are written in, so that a rule reads as one line:
//! `spec.at("replicas").non_negative()`.

mod cursor;
pub(crate) mod metadata;
pub(crate) mod names;
pub(crate) mod numbers;
mod problem;
mod rules;
pub(crate) mod selectors;

pub(crate) use cursor::{Check, Report};
pub(crate) use problem::{Problem, Reason};
