//! Who a request is from, and what it may do.

mod access;
mod escalation;
mod rbac;
mod tokens;
mod user;

pub(crate) use access::{Access, ResourceAttributes};
pub(super) use rbac::Grants;
pub(crate) use tokens::Authenticator;
#[cfg(feature = "cli")]
pub(crate) use tokens::Signer;
pub(crate) use user::{ANONYMOUS, User};

use super::{Status, Target, Transaction};
use crate::{log::Verb, value::Value};

/// Whether a `POST` here only asks something. The log leaves those out: they store nothing, and
/// some hold tokens.
pub(crate) fn is_question(target: &Target) -> bool {
    match target.resource.group.as_str() {
        "" => target.subresource == "token",
        group => {
            matches!(group, "authentication.k8s.io" | "authorization.k8s.io")
                && target.resource.custom.is_none()
        }
    }
}

/// A question that is a resource of its own, such as a TokenReview.
pub(super) fn is_review(target: &Target) -> bool {
    is_question(target) && target.subresource.is_empty()
}

/// The checks that depend on the object, and so cannot be made on the request alone. `old` is
/// missing for a create.
pub(super) fn admit(tx: &Transaction, object: &Value, old: Option<&Value>) -> Result<(), Status> {
    let write = tx.write;
    if write.user.is_master() {
        return Ok(());
    }
    if old.is_none() && write.verb != Verb::Create {
        Access::to("create", &write.target).require(tx.view, &write.user)?;
    }
    escalation::check(tx, object, old)
}
