//! An event-sourced fake Kubernetes cluster.

mod api;
mod capture;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod cluster;
mod error;
mod fields;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod harness;
mod history;
mod http;
mod log;
mod private_file;
mod projection;
mod schema;
mod store;
mod value;
#[cfg(feature = "cli")]
mod viewer;

#[cfg(feature = "kube")]
pub use capture::{Capture, Capturing, Progress};
pub use capture::{Import, Summary};
#[cfg(feature = "kube")]
pub use cluster::Reconciled;
pub use cluster::Webhook;
pub use cluster::{Builder, Cluster, Recording, Replay};
pub use cluster::{Sweep, SweepFailure, Swept};
pub use error::{Error, Result};
pub use fields::{FieldSet, Operation, Owner};
pub use harness::stand_ins::{Fate, PodRule};
pub use harness::{
    Running,
    faults::Fault,
    replay::{Difference, Divergence},
};
pub use history::{
    Blame, BlameLine, Claim, Evidence, FieldChange, FieldStory, Finding, Happening, History, Moment, ObjectDiff,
    OutcomeKind, OwnerChange, Secrets, Snapshot, Trouble, Turn,
};
#[cfg(feature = "server")]
pub use http::listen::Server;
pub use http::{Body, Service};
pub use log::Stowed;
pub use log::file::TornTail;
pub use log::{
    Change, Collection, Doubt, Effect, Event, Gap, Note, ObjectKey, Origin, Outcome, Request, Revision, Verb,
};
pub use log::{FaultKind, Reconcile, Strike};
pub use log::{StandIn, WebhookCall, WebhookVerdict};
pub use value::{FieldPath, List, Map, Step, Str, Value};

/// The manual's examples, run as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/faults.md")]
    struct Faults;
    #[doc = include_str!("../docs/fidelity.md")]
    struct Fidelity;
    #[doc = include_str!("../docs/ownership.md")]
    struct Ownership;
    #[doc = include_str!("../docs/real-clusters.md")]
    struct RealClusters;
    #[doc = include_str!("../docs/snapshots.md")]
    struct Snapshots;
    #[doc = include_str!("../docs/webhooks.md")]
    struct Webhooks;
    #[doc = include_str!("../docs/testing.md")]
    struct Testing;
    #[doc = include_str!("../docs/format.md")]
    struct Format;
    #[doc = include_str!("../docs/identity.md")]
    struct Identity;
    #[doc = include_str!("../docs/replay.md")]
    struct Replay;
    #[doc = include_str!("../docs/stand-ins.md")]
    struct StandIns;
}
