//! The API as a tower service: routes, encodings and discovery.

mod accept;
mod body;
#[cfg(feature = "server")]
pub(crate) mod listen;
mod respond;
mod route;
mod service;
mod verbs;

pub use body::Body;
pub use service::Service;
