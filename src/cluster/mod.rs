//! The public face: a cluster, its builder, and recordings.

#[cfg(feature = "server")]
mod listen;
mod past;
mod recording;

use std::sync::Arc;

pub use recording::Recording;

use crate::{
    Error, Result,
    http::Service,
    log::{Revision, Settings},
    store::{Clock, Store},
};

/// A fake Kubernetes cluster that remembers every write. Clones are handles to the same cluster.
#[derive(Clone)]
pub struct Cluster {
    pub(crate) store: Arc<Store>,
}

impl Cluster {
    /// A cluster that holds only what a new real one does, such as the `default` namespace.
    pub fn new() -> Cluster {
        Cluster { store: Arc::new(Store::new(Settings::default(), Clock::starting_at(Settings::EPOCH))) }
    }

    /// The API as a tower service, whose writes the history credits to `actor`.
    pub fn service(&self, actor: &str) -> Service {
        Service::new(self.store.clone(), Some(actor.into()))
    }

    /// A client whose writes the history credits to `actor`. Call it inside a tokio runtime.
    #[cfg(feature = "kube")]
    pub fn client(&self, actor: &str) -> kube::Client {
        kube::Client::new(self.service(actor), "default")
    }

    /// The revision of the latest change.
    pub fn revision(&self) -> Revision {
        self.store.head().revision()
    }

    /// An independent, writable cluster that continues from `revision`.
    pub fn fork(&self, revision: impl Into<Revision>) -> Result<Cluster> {
        let (asked, head) = (revision.into(), self.store.head());
        let view = head.at(asked).ok_or(Error::UnknownRevision { asked, last: head.revision() })?;
        let clock = Clock::starting_at(view.time());
        Ok(Cluster { store: Arc::new(Store::fork(view, self.store.settings, clock)) })
    }
}

impl Default for Cluster {
    fn default() -> Cluster {
        Cluster::new()
    }
}
