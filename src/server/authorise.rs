//! From a request's line and headers to the user that it acts as, if that user may make it.

use std::sync::Arc;

use http::HeaderMap;

use super::impersonation;
use crate::{
    api::{RequestInfo, Status, auth::User},
    projection::View,
};

pub(super) enum Denial {
    Forbidden(Status),
    /// It impersonates a group, uid or extra, and no user. Older servers answer in plain text.
    Nameless(Option<Status>),
}

/// The user that a request acts as, and the refusal if it may not be made.
pub(super) fn authorise(
    view: &View,
    sender: &Arc<User>,
    info: &RequestInfo,
    headers: &HeaderMap,
) -> (Arc<User>, Option<Denial>) {
    let wanted = impersonation::wanted_user(headers);
    let user = if wanted == User::default() {
        sender.clone()
    } else if wanted.name.is_empty() {
        let status = impersonation::nameless(view, &wanted);
        return (sender.clone(), Some(Denial::Nameless(status)));
    } else {
        match impersonation::impersonate(view, sender, info, wanted) {
            Ok(user) => Arc::new(user),
            Err(refusal) => return (sender.clone(), Some(Denial::Forbidden(refusal))),
        }
    };
    let refusal = require_access(view, &user, info)
        .err()
        .map(Denial::Forbidden);
    (user, refusal)
}

pub(super) fn require_access(view: &View, user: &User, info: &RequestInfo) -> Result<(), Status> {
    if user.is_master() {
        return Ok(());
    }
    info.with_access(|access| access.require(view, user))
}
