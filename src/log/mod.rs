//! The events that are a cluster's only state, and the file that holds them.

mod body;
mod event;
mod fault;
pub(crate) mod file;
mod key;
mod marker;
mod note;
mod reconcile;
mod source;
mod webhook;

pub(crate) use event::Entry;
pub use event::{Change, Effect, Event, Origin, Outcome, Request, Verb};
pub use fault::{FaultKind, Strike};
pub use key::{Collection, ObjectKey, Revision};
pub(crate) use marker::{Marker, Settings};
pub use note::Note;
pub use reconcile::Reconcile;
pub use source::{Doubt, Gap};
pub use webhook::{WebhookCall, WebhookVerdict};

/// Somewhere that keeps a copy of the log as it grows. A write is answered only after its entries were taken.
pub(crate) trait Journal: Send {
    /// Takes all of the entries, or fails and takes none.
    fn append(&mut self, entries: &[Entry]) -> std::io::Result<()>;

    /// Makes the copy complete and durable. It takes no entries after this.
    fn finish(&mut self) -> std::io::Result<()>;
}
