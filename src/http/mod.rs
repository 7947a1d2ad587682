//! The API as a tower service: routes, encodings and discovery.

mod accept;
mod authorise;
mod body;
mod documents;
mod faulty;
mod health;
#[cfg(feature = "server")]
pub(crate) mod history;
#[cfg(feature = "server")]
pub(crate) mod listen;
mod openapi;
mod render;
mod respond;
mod route;
mod service;
mod verbs;

pub use body::Body;
pub(crate) use route::target_of;
#[cfg(any(test, fuzzing))]
pub(crate) use service::PANICKED;
pub use service::Service;
