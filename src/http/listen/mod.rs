//! The service over HTTPS.

mod accept;
mod gate;
mod kubeconfig;
mod server;
mod tls;

pub use server::Server;
