//! What sets one kind's behaviour apart. Each kind states where it differs from
//! [`Strategy::PLAIN`].

use super::{Reply, Status, Transaction};
use crate::{
    schema::check::{
        Check,
        names::{self, TextRule},
    },
    value::Value,
};

/// A stage that may change or refuse the new object. It gets the stored one too, if this is an
/// update.
pub(super) type Stage = fn(&mut Transaction, &mut Value, Option<&Value>) -> Result<(), Status>;

/// Fills in one Go type's defaults, wherever that type stands. What it adds must be as decoding
/// would leave it.
pub(super) type Defaults = (&'static str, fn(&mut Value));

/// A `POST` that does something other than store its body, which it gets decoded and defaulted.
pub(super) type Action = fn(&mut Transaction, Value) -> Result<Reply, Status>;

/// The stages of a write run in the order in which they stand here.
pub(super) struct Strategy {
    /// For types such as `core.v1.Container`, in whichever kind they appear. A parent's run before
    /// its children's.
    pub defaults: &'static [Defaults],
    /// Sets and resets what is the server's to decide, such as a first status or an allocated
    /// address.
    pub prepare: Stage,
    /// The fields that move `metadata.generation`. A kind with none has no generation.
    pub generation: Generation,
    pub name: TextRule,
    /// The kind's own rules, which a relaxed cluster skips, and its warnings.
    pub validate: fn(Check),
    /// What an update checks again before `validate`, beyond the run that every kind gets. Many of
    /// the server's `ValidateUpdate` functions overlap so, and clients see each cause repeated.
    pub reruns: &'static [Rerun],
    /// Runs on a valid object, to refuse it, warn about it, or write other objects along with it.
    pub accept: Stage,

    /// Subresources that update part of the object. One named `status` replaces
    /// [`SubresourceStrategy::STATUS`].
    pub subresources: &'static [SubresourceStrategy],
    /// By subresource, or by `""` for a resource that stores nothing.
    pub actions: &'static [(&'static str, Action)],
    /// Fields that a write to the whole object never comes to own, where that is not just a status
    /// subresource's status.
    pub reset_fields: Option<&'static [&'static str]>,
    pub keeps_status_on_create: bool,
    /// Whether a `PUT` may create the object.
    pub allow_create_on_update: bool,
    /// Whether a `PUT` may leave out `resourceVersion`.
    pub allow_unconditional_update: bool,
    pub deletion: Deletion,
    /// Field selectors beyond name and namespace: the label, the stored field (`a|b` falls back on
    /// `b`), and its text when missing.
    pub selectable: &'static [(&'static str, &'static str, &'static str)],
    /// For a version that is stored as another.
    pub conversion: Option<Conversion>,
    /// What replaces this for creates and updates in some clusters. A single rule that differs asks
    /// [`Check::since`] instead.
    pub later: Option<(When, &'static Strategy)>,
}

#[derive(Clone, Copy)]
pub(super) enum When {
    /// From this minor release on.
    Since(u16),
    /// While this feature gate is on.
    Enabled(&'static str),
}

pub(super) enum Rerun {
    /// The rules for any metadata.
    Metadata,
    /// The rules for how metadata may change.
    MetadataChange,
    /// All that a new object must satisfy.
    Whole,
    /// The same, before this minor release.
    WholeBefore(u16),
}

impl Rerun {
    pub(super) const METADATA: &[Rerun] = &[Rerun::Metadata];
    pub(super) const CHANGE: &[Rerun] = &[Rerun::MetadataChange];
    pub(super) const CHANGE_THEN_METADATA: &[Rerun] = &[Rerun::MetadataChange, Rerun::Metadata];
    pub(super) const METADATA_THEN_CHANGE: &[Rerun] = &[Rerun::Metadata, Rerun::MetadataChange];
    pub(super) const WHOLE_THEN_METADATA: &[Rerun] = &[Rerun::Whole, Rerun::Metadata];
    pub(super) const ALL: &[Rerun] = &[
        Rerun::WholeBefore(35),
        Rerun::Metadata,
        Rerun::MetadataChange,
    ];
}

pub(super) enum Generation {
    None,
    Follows(&'static [&'static str]),
    /// Everything but metadata.
    FollowsContent,
}

/// A subresource such as `status`, whose body is the whole object.
pub(super) struct SubresourceStrategy {
    pub name: &'static str,
    /// Fields that keep their stored value whatever the body says.
    pub restores: &'static [&'static str],
    /// Fields that a write here never comes to own.
    pub reset_fields: &'static [&'static str],
    pub prepare: Stage,
    pub validate: fn(Check),
    pub reruns: &'static [Rerun],
}

pub(super) struct Deletion {
    /// Whether the answer is the object in place of a `Status`.
    pub return_deleted_object: bool,
    pub propagation: Propagation,
    /// The warning for a delete that does not say what becomes of dependents.
    pub warns_without_policy: Option<&'static str>,
    /// The grace period in seconds, from the object and the one asked for.
    pub grace: Option<fn(&Value, Option<i64>) -> i64>,
    /// For kinds that the first delete only marks as terminating.
    pub terminate: Option<Stage>,
    /// Whether something besides `metadata.finalizers` keeps a terminating object.
    pub is_held: fn(&Value) -> bool,
    /// Releases what the object had allocated.
    pub release: fn(&mut Transaction, &Value) -> Result<(), Status>,
}

/// What a delete does about dependents when it does not say.
#[derive(PartialEq)]
pub(super) enum Propagation {
    Background,
    Orphan,
    /// Nothing, even if it does say.
    Unsupported,
}

pub(super) struct Conversion {
    /// The group and `apiVersion` that it is stored as.
    pub stored_as: (&'static str, &'static str),
    /// Neither need set `apiVersion`.
    pub to_stored: fn(Value) -> Value,
    pub from_stored: fn(Value) -> Value,
}

const NOTHING: Stage = |_, _, _| Ok(());

impl Strategy {
    pub(super) const PLAIN: Strategy = Strategy {
        defaults: &[],
        prepare: NOTHING,
        generation: Generation::None,
        name: names::dns_subdomain,
        validate: |_| {},
        reruns: Rerun::CHANGE_THEN_METADATA,
        accept: NOTHING,
        subresources: &[],
        actions: &[],
        reset_fields: None,
        keeps_status_on_create: false,
        allow_create_on_update: false,
        allow_unconditional_update: true,
        deletion: Deletion::PLAIN,
        selectable: &[],
        conversion: None,
        later: None,
    };

    pub(super) fn subresource(&self, name: &str) -> Option<&SubresourceStrategy> {
        self.subresources
            .iter()
            .chain([&SubresourceStrategy::STATUS])
            .find(|subresource| subresource.name == name)
    }
}

impl SubresourceStrategy {
    pub(super) const STATUS: SubresourceStrategy = SubresourceStrategy {
        name: "status",
        restores: &["spec"],
        reset_fields: &["spec"],
        prepare: NOTHING,
        validate: |_| {},
        reruns: Rerun::CHANGE,
    };
    /// A status subresource that leaves the metadata alone as well.
    pub(super) const ONLY_STATUS: SubresourceStrategy = SubresourceStrategy {
        restores: &[
            "spec",
            "metadata.labels",
            "metadata.annotations",
            "metadata.finalizers",
            "metadata.ownerReferences",
        ],
        reset_fields: &["spec", "metadata"],
        ..SubresourceStrategy::STATUS
    };
}

impl Deletion {
    pub(super) const PLAIN: Deletion = Deletion {
        return_deleted_object: false,
        propagation: Propagation::Background,
        warns_without_policy: None,
        grace: None,
        terminate: None,
        is_held: |_| false,
        release: |_, _| Ok(()),
    };
    pub(super) const RETURN_DELETED_OBJECT: Deletion = Deletion {
        return_deleted_object: true,
        ..Deletion::PLAIN
    };
}
