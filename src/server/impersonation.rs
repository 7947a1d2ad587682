//! The user that a request's `Impersonate-` headers ask for, if its sender may act as that user.
//!
//! Upstream: `k8s.io/apiserver/pkg/endpoints/filters/impersonation`.

use http::HeaderMap;
use percent_encoding::percent_decode_str;

use crate::{
    api::{
        RequestInfo, Status,
        auth::{ANONYMOUS, Access, ResourceAttributes, User},
    },
    projection::View,
    schema::check::names,
    value::{Str, Value, go_quote},
};

const AUTHENTICATION: &str = "authentication.k8s.io";
const ASSOCIATED_NODE: &str = "associated-node";

/// It has no name if the headers give none.
pub(super) fn wanted_user(headers: &HeaderMap) -> User {
    let mut user = User::default();
    for (header, value) in headers {
        let Some(part) = header.as_str().strip_prefix("impersonate-") else {
            continue;
        };
        let text = String::from_utf8_lossy(value.as_bytes());
        match (part, part.strip_prefix("extra-")) {
            ("user", _) if user.name.is_empty() => user.name = text.into(),
            ("uid", _) if user.uid.is_empty() => user.uid = text.into(),
            ("group", _) => user.groups.push(text.into()),
            (_, Some(key)) => {
                let key = percent_decode_str(key).decode_utf8_lossy();
                user.extra.slot(&*key).list_mut().push(Value::from(&*text));
            }
            _ => {}
        }
    }
    user
}

/// The refusal of a wanted user that has no name. Up to 1.34 it is no `Status`.
pub(super) fn nameless(view: &View, user: &User) -> Option<Status> {
    if view.profile().is_enabled("ConstrainedImpersonation") {
        return Some(nameless_as_user(user));
    }
    // Go's `%v` of an ObjectReference for each part.
    let version = format!("{AUTHENTICATION}/v1");
    let groups = user.groups.iter().map(|it| format!("{{Group  {it}    }}"));
    let mut parts = Vec::from_iter(groups);
    for (key, values) in user.extra.entries() {
        let values = values.items().iter().map(Value::text);
        parts.extend(values.map(|it| format!("{{UserExtra  {it}  {version}  {key}}}")));
    }
    parts.extend((!user.uid.is_empty()).then(|| format!("{{UID  {}  {version}  }}", user.uid)));
    let why = format!(
        "requested [{}] without impersonating a user",
        parts.join(" ")
    );
    view.release().since(35).then(|| Status::bad_request(why))
}

fn nameless_as_user(user: &User) -> Status {
    let literal = |items: Vec<String>| match items.is_empty() {
        true => "(nil)".to_owned(),
        false => format!("{{{}}}", items.join(", ")),
    };
    let entry = |(key, values): &(Str, Value)| {
        let values = values.items().iter().map(|it| go_quote(it.text()));
        format!("{}:[]string{}", go_quote(key), literal(values.collect()))
    };
    let groups = literal(user.groups.iter().map(|it| go_quote(it)).collect());
    let extra = literal(user.extra.entries().iter().map(entry).collect());
    Status::bad_request(format_args!(
        "requested &user.DefaultInfo{{Name:\"\", UID:{}, Groups:[]string{groups}, \
         Extra:map[string][]string{extra}}} without impersonating a user name",
        go_quote(&user.uid)
    ))
}

/// Adds the groups that follow from the user's name.
pub(super) fn impersonate(
    view: &View,
    sender: &User,
    info: &RequestInfo,
    mut user: User,
) -> Result<User, Status> {
    let mut first_refusal = None;
    for mode in constrained_modes(view, sender, &user) {
        let allowed = info.with_access(|access| {
            let (Access::Objects(verb, _) | Access::Path(verb, _)) = access;
            let verb = format!("impersonate-on:{mode}:{verb}");
            match access {
                Access::Objects(_, subject) => Access::Objects(&verb, subject),
                Access::Path(_, path) => Access::Path(&verb, path),
            }
            .require(view, sender)
        });
        match allowed.and_then(|()| require_identity(view, sender, &user, Some(mode))) {
            Ok(()) => {
                if node_of(&user).is_some() {
                    user.groups = vec!["system:nodes".into()];
                }
                return Ok(with_implied_groups(user));
            }
            Err(refusal) => _ = first_refusal.get_or_insert(refusal),
        }
    }
    require_identity(view, sender, &user, None).map_err(|it| first_refusal.unwrap_or(it))?;
    Ok(with_implied_groups(user))
}

fn node_of(user: &User) -> Option<&str> {
    let name = user.name.strip_prefix("system:node:")?;
    names::dns_subdomain(name).is_empty().then_some(name)
}

/// The ways to act as this user that need a right for each verb, in the order that they are tried.
fn constrained_modes(view: &View, sender: &User, user: &User) -> &'static [&'static str] {
    if !view.profile().is_enabled("ConstrainedImpersonation") {
        return &[];
    }
    let is_bare = user.uid.is_empty() && user.groups.is_empty() && user.extra.entries().is_empty();
    let is_on = |node: &str| {
        let own = sender.extra.get("authentication.kubernetes.io/node-name");
        User::account_of(&sender.name).is_some() && own.is_some_and(|own| own[0] == node)
    };
    let has_odd_extra = || {
        let mut extras = user.extra.entries().iter();
        extras.any(|(key, values)| !key.contains('/') || values.items().iter().any(Value::is_empty))
    };
    match (node_of(user), User::account_of(&user.name)) {
        (Some(node), _) if is_bare && is_on(node) => &[ASSOCIATED_NODE, "arbitrary-node"],
        (Some(_), _) if is_bare => &["arbitrary-node"],
        (_, Some(_)) if is_bare => &["serviceaccount"],
        (None, None) if !user.is_master() && !user.is_in("") && !has_odd_extra() => &["user-info"],
        _ => &[],
    }
}

/// Fails unless the sender may take on each part of the user, in this constrained mode or in none.
fn require_identity(
    view: &View,
    sender: &User,
    user: &User,
    mode: Option<&str>,
) -> Result<(), Status> {
    let verb = mode.map_or("impersonate".into(), |mode| format!("impersonate:{mode}"));
    let require = |group: &str, resource: &str, [namespace, subresource, name]: [&str; 3]| {
        let subject = ResourceAttributes {
            group,
            resource,
            subresource,
            namespace,
            name,
        };
        Access::Objects(&verb, subject).require(view, sender)
    };
    let group = mode.map_or("", |_| AUTHENTICATION);
    match (mode.and(node_of(user)), User::account_of(&user.name)) {
        (Some(_), _) if mode == Some(ASSOCIATED_NODE) => require(group, "nodes", ["", "", "*"]),
        (Some(node), _) => require(group, "nodes", ["", "", node]),
        (_, Some((namespace, name))) => require(group, "serviceaccounts", [namespace, "", name]),
        _ => require(group, "users", ["", "", &user.name]),
    }?;
    for name in &user.groups {
        require(group, "groups", ["", "", name])?;
    }
    for (key, values) in user.extra.entries() {
        for value in values.items() {
            require(AUTHENTICATION, "userextras", ["", key, value.text()])?;
        }
    }
    if user.uid.is_empty() {
        return Ok(());
    }
    require(AUTHENTICATION, "uids", ["", "", &user.uid])
}

fn with_implied_groups(mut user: User) -> User {
    if let Some((namespace, name)) = User::account_of(&user.name)
        && user.groups.is_empty()
    {
        user.groups = User::service_account(namespace, name).groups;
    }
    if user.name == ANONYMOUS {
        user.unauthenticated()
    } else {
        user.authenticated()
    }
}
