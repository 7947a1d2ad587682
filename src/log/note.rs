//! What else is known about an event.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{FaultKind, Reconcile, WebhookCall};

/// A fact that only some events have. A recording stores each variant under its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Note {
    /// This reconcile sent the write.
    Reconcile(Arc<Reconcile>),
    /// A test injected this fault into the write.
    Fault(FaultKind),
    /// An admission webhook changed, refused or missed the write.
    Webhook(Box<WebhookCall>),
}

impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Note::Reconcile(reconcile) => reconcile.fmt(out),
            Note::Fault(fault) => write!(out, "injected fault: {fault}"),
            Note::Webhook(call) => call.fmt(out),
        }
    }
}
