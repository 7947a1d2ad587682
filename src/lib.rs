//! An event-sourced fake Kubernetes cluster.

mod schema;
mod value;

pub use value::{Delta, FieldPath, List, Map, Step, Str, Value};
