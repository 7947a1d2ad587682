//! An event-sourced fake Kubernetes cluster.

mod api;
mod cluster;
mod error;
mod fields;
mod http;
mod log;
mod projection;
mod schema;
mod store;
mod value;

pub use cluster::Cluster;
pub use error::{Error, Result};
pub use fields::{FieldSet, Operation, Owner};
pub use http::{Body, Service};
pub use log::{Change, Collection, Effect, Event, ObjectKey, Origin, Outcome, Request, Revision, Verb};
pub use value::{FieldPath, List, Map, Step, Str, Value};
