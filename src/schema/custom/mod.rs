//! Kinds that a CustomResourceDefinition adds.

mod definition;
mod shape;
mod validator;

pub(crate) use definition::{Custom, Definition, version_priority};
