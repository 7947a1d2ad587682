//! The vocabulary that validation rules are written in, so that a rule reads as one line:
//! `spec.at("replicas").non_negative()`.

mod cursor;
pub(crate) mod metadata;
pub(crate) mod names;
mod problem;
mod rules;

pub(crate) use cursor::{Check, Report};
pub(crate) use problem::{Problem, Reason};
