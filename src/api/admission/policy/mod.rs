//! Admission policies: which of them a write meets, and with which parameters.
//!
//! Upstream: `k8s.io/apiserver/pkg/admission/plugin/policy/generic`.

mod mutating;
mod params;
mod patcher;
mod validating;
mod validator;

use std::sync::Arc;

pub(super) use mutating::{InvocationKey, PLUGIN as MUTATING};
pub(super) use validating::PLUGIN as VALIDATING;

use super::{
    Attributes,
    matching::{is_selected, matched_resource},
};
use crate::{
    api::{Status, Transaction, auth},
    log::{Collection, Origin},
    projection::{BoundPolicy, PolicyKind},
    schema::Resource,
    value::{Value, map},
};

/// The most that a policy's validations may cost together, or one of its mutations.
const BUDGET: usize = 10_000_000;

/// The policies that may concern the write, if there are any.
fn bound(tx: &Transaction, kind: PolicyKind) -> Option<Arc<[BoundPolicy]>> {
    let all = tx
        .view
        .bound_policies(kind, &tx.write.target.resource.plural);
    (!all.is_empty() && !is_exempt(tx)).then_some(all)
}

/// No policy may lock users out of policies, or out of asking what they may do.
fn is_exempt(tx: &Transaction) -> bool {
    let target = &tx.write.target;
    let resource = &target.resource;
    tx.write.origin != Origin::Client
        || tx.is_nested
        || auth::is_review(target)
        || (resource.group == PolicyKind::GROUP && resource.plural.contains("admissionpolic"))
}

/// How one bound policy takes a write.
struct Target {
    /// The version in which it sees the write.
    resource: Arc<Resource>,
    all_params: Vec<Value>,
}

enum Misconfiguration {
    Policy(String),
    Binding(String),
}

impl Target {
    fn of(
        tx: &Transaction,
        write: &Attributes,
        bound: &BoundPolicy,
    ) -> Result<Option<Target>, Misconfiguration> {
        let of_policy =
            |why: &str| Misconfiguration::Policy(format!("failed to configure policy: {why}"));
        let of_binding =
            |why: &str| Misconfiguration::Binding(format!("failed to configure binding: {why}"));
        let policy = bound.policy.at("spec");
        let binding = bound.binding.at("spec");
        let resource = matched(tx, write, &policy["matchConstraints"]);
        let Some(resource) = resource.map_err(|why| of_policy(why.message()))? else {
            return Ok(None);
        };
        let param_resource =
            params::resource(tx.view, &policy["paramKind"]).map_err(|why| of_policy(&why))?;
        let narrowed = matched(tx, write, &binding["matchResources"]);
        if narrowed.map_err(|why| of_binding(why.message()))?.is_none() {
            return Ok(None);
        }
        let all_params =
            params::collect(tx, write, param_resource.as_deref(), &binding["paramRef"])
                .map_err(of_binding)?;
        Ok(Some(Target {
            resource,
            all_params,
        }))
    }
}

/// The resource that a `MatchResources` sees the write as, if it takes it.
fn matched(
    tx: &Transaction,
    write: &Attributes,
    matcher: &Value,
) -> Result<Option<Arc<Resource>>, Status> {
    let by = |list: &str| matched_resource(tx, matcher, list, write.operation, write.object);
    let resource = if matcher["resourceRules"].is_empty() {
        Some(tx.write.target.resource.clone())
    } else {
        by("resourceRules")
    };
    let is_taken = resource.is_some()
        && by("excludeResourceRules").is_none()
        && is_selected(tx, matcher, write.object, write.old_object())?;
    Ok(resource.filter(|_| is_taken))
}

/// The namespace that the write is in, without its kind and the metadata about owners.
fn namespace_object(tx: &Transaction) -> Value {
    let key = Collection::NAMESPACES.key("", &tx.write.target.namespace);
    let Some(namespace) = tx.view.get(&key) else {
        return Value::Null;
    };
    let namespace = namespace.bare();
    let mut metadata = namespace["metadata"].clone();
    metadata.remove("ownerReferences");
    map! {"metadata" => metadata, "spec" => &namespace["spec"], "status" => &namespace["status"]}
}
