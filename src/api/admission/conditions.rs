//! Giving a write to the expressions of a webhook or policy, and its `matchConditions`.
//!
//! Upstream: `k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions`.

use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{VersionedAttributes, aggregate};
use crate::{
    api::{
        Transaction, User,
        auth::{Access, ResourceAttributes},
    },
    projection::View,
    schema::{
        Release,
        cel::{Activation, Expressions},
    },
    value::{Str, Value, map},
};

const CONDITIONS_BUDGET: usize = 2_500_000;
const MAX_COMPILED: usize = 1024;

/// The expressions of a webhook, or of a policy's spec. All clusters of a process share them, since
/// its tests mostly install the same ones.
pub(in crate::api) fn compiled(name: &str, spec: &Value) -> Arc<Expressions> {
    type Compiled = FxHashMap<Str, (Value, Arc<Expressions>)>;
    static COMPILED: LazyLock<Mutex<Compiled>> = LazyLock::new(Mutex::default);
    let known = COMPILED.lock().get(name).cloned();
    if let Some((_, expressions)) = known.filter(|(source, _)| source == spec) {
        return expressions;
    }
    let expressions = Arc::new(Expressions::compile(spec, Release::NEWEST));
    let mut all = COMPILED.lock();
    if all.len() >= MAX_COMPILED {
        all.clear();
    }
    all.insert(name.into(), (spec.clone(), expressions.clone()));
    expressions
}

type Authorizer<'a> = Box<dyn Fn(&Value) -> (bool, String) + Sync + 'a>;

/// What expressions are told of one write.
pub(in crate::api) struct Inputs<'a> {
    release: Release,
    seen: &'a VersionedAttributes,
    request: Value,
    request_resource: Value,
    authorizer: Authorizer<'a>,
}

impl<'a> Inputs<'a> {
    pub(in crate::api) fn new(tx: &'a Transaction, seen: &'a VersionedAttributes) -> Inputs<'a> {
        let view = tx.view;
        let user = &*tx.write.user;
        let target = &tx.write.target;
        let mut request = seen.request(tx);
        // The server leaves these members in, empty.
        request.set("uid", "");
        request.set("object", Value::Null);
        request.set("oldObject", Value::Null);
        let request_resource = map! {
            "group" => &target.resource.group,
            "resource" => &target.resource.plural,
            "subresource" => &target.subresource,
            "namespace" => &request["namespace"],
            "name" => &request["name"],
        };
        Inputs {
            release: view.release(),
            seen,
            request,
            request_resource,
            authorizer: Box::new(move |question: &Value| judge(view, user, question)),
        }
    }

    /// With no namespace, which only a policy's validations get.
    pub(super) fn activation<'b>(
        &'b self,
        expressions: &'b Expressions,
        params: &'b Value,
    ) -> Activation<'b> {
        Activation {
            release: self.release,
            object: &self.seen.object,
            old: &self.seen.old,
            is_typed: self.seen.resource.custom.is_none(),
            request: &self.request,
            namespace: &Value::Null,
            params,
            authorizer: Some(&*self.authorizer),
            request_resource: &self.request_resource,
            variables: &expressions.variables,
        }
    }

    /// Whether all match conditions are true. One that is false outweighs those that fail.
    pub(in crate::api) fn hold(
        &self,
        expressions: &Expressions,
        params: &Value,
    ) -> Result<bool, String> {
        // Conditions are told the resource that was written to, beside the kind that they see.
        let mut request = self.request.clone();
        request.set("resource", &self.request["requestResource"]);
        let activation = Activation {
            request: &request,
            ..self.activation(expressions, params)
        };
        let outcomes = activation.evaluate(&expressions.conditions, CONDITIONS_BUDGET)?;
        if outcomes.contains(&Ok(false.into())) {
            return Ok(false);
        }
        aggregate(outcomes.into_iter().filter_map(Result::err)).map(|()| true)
    }
}

fn judge(view: &View, sender: &User, question: &Value) -> (bool, String) {
    let [verb, path, group, resource, subresource, namespace, name] = [
        "check",
        "path",
        "group",
        "resource",
        "subresource",
        "namespace",
        "name",
    ]
    .map(|part| question[part].text());
    let access = match path {
        "" => Access::Objects(
            verb,
            ResourceAttributes {
                group,
                resource,
                subresource,
                namespace,
                name,
            },
        ),
        _ => Access::Path(verb, path),
    };
    // An account that is only named has not logged in.
    let account = question
        .get("serviceAccount")
        .map(|it| User::service_account(it[0].text(), it[1].text()))
        .map(|mut user| {
            user.groups
                .retain(|group| group.starts_with("system:serviceaccounts"));
            user
        });
    match access.authorize(view, account.as_ref().unwrap_or(sender)) {
        Ok(reason) => (true, reason.to_string()),
        Err(reason) => (false, reason),
    }
}
