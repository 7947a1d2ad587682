//! Kinds that a CustomResourceDefinition adds.

mod constraints;
pub(crate) mod crd;
mod definition;
mod field_path;
mod node;
mod rules;
mod shape;
mod structure;
mod validator;

pub(crate) use definition::{Custom, Definition, version_priority};
