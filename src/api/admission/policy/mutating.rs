//! MutatingAdmissionPolicy: running the bound policies on a write, one after another.
//!
//! Upstream: `k8s.io/apiserver/pkg/admission/plugin/policy/mutating`.

use std::{slice, sync::Arc};

use super::{
    BUDGET, Misconfiguration, Target, bound, namespace_object,
    patcher::{self, Failure},
};
use crate::{
    api::{
        Status, Transaction,
        admission::{
            Attributes, Plugin, VersionedAttributes,
            conditions::{self, Inputs},
            matching::ignores_failure,
            notes::Source,
        },
    },
    projection::{BoundPolicy, PolicyKind},
    schema::{Resource, cel::Activation},
    value::{Str, Value},
};

pub(in crate::api::admission) static PLUGIN: Plugin = Plugin {
    name: "MutatingAdmissionPolicy",
    admit: Some(admit),
    validate: None,
};

/// The names of a binding and of one of its parameters.
pub(in crate::api::admission) type InvocationKey = (Str, Str);

/// One policy, by one binding, with one parameter.
struct Invocation<'a> {
    bound: &'a BoundPolicy,
    resource: Arc<Resource>,
    params: Value,
}

/// An error that refuses the write in the end. The other policies still run.
struct Refusal<'a> {
    source: Source<'a>,
    message: String,
    reason: &'static str,
}

struct Run<'a> {
    /// The write as the policies so far have left it.
    now: VersionedAttributes,
    has_mutated: bool,
    refusals: Vec<Refusal<'a>>,
}

fn admit(tx: &mut Transaction, write: &mut Attributes) -> Result<(), Status> {
    let Some(bound) = bound(tx, PolicyKind::Mutating) else {
        return Ok(());
    };
    let given = VersionedAttributes::of(tx, write);
    let mut run = Run {
        now: given.clone(),
        has_mutated: false,
        refusals: Vec::new(),
    };
    // Selectors see the object as it came, and match conditions as it is by their turn.
    let invocations: Vec<_> = (bound.iter())
        .flat_map(|bound| run.invocations(tx, write, bound))
        .collect();
    let is_reinvocation = write.reinvocation.is_under_way;
    write
        .reinvocation
        .policies
        .resume(is_reinvocation, write.object);
    for invocation in &invocations {
        let BoundPolicy { policy, binding } = invocation.bound;
        let name = invocation.params.at("metadata.name").to_str();
        let key = (binding.key().name.clone(), name);
        let before = run.now.object.clone();
        let is_due = !is_reinvocation || write.reinvocation.policies.is_due(&key);
        let outcome = run.invoke(tx, invocation, is_due);
        let has_run =
            outcome.inspect_err(|_| PLUGIN.note_refusal(tx, Source::of(binding), write))?;
        let turns = &mut write.reinvocation.policies;
        if run.now.object != before {
            turns.call_earlier_again();
            PLUGIN.note_change(tx, Source::of(binding), &before, &run.now.object);
        }
        if has_run && policy.at("spec.reinvocationPolicy") == "IfNeeded" {
            turns.offer_another(key);
        }
    }
    if let Some(first) = run.refusals.first() {
        PLUGIN.note_refusal(tx, first.source, write);
        return Err(denial(tx, write, &run.refusals));
    }
    // The server takes any mutation that ran for a change, so `IfNeeded` means twice.
    if run.has_mutated {
        write.reinvocation.policies.call_earlier_again();
        write.take_mutated(tx, run.now.object, &given.object)?;
    }
    write.reinvocation.policies.pause(write.object);
    Ok(())
}

impl<'a> Run<'a> {
    fn refuse(&mut self, bound: &BoundPolicy, refusal: Refusal<'a>) {
        if !ignores_failure(bound.policy.at("spec")) {
            self.refusals.push(refusal);
        }
    }

    fn invocations(
        &mut self,
        tx: &Transaction,
        write: &Attributes,
        bound: &'a BoundPolicy,
    ) -> Vec<Invocation<'a>> {
        let source = Source::of(&bound.binding);
        let (source, message) = match Target::of(tx, write, bound) {
            Ok(None) => return Vec::new(),
            Ok(Some(target)) => {
                let with = |params| Invocation {
                    bound,
                    resource: target.resource.clone(),
                    params,
                };
                return target.all_params.into_iter().map(with).collect();
            }
            Err(Misconfiguration::Policy(message)) => (source.policy.into(), message),
            Err(Misconfiguration::Binding(message)) => (source, message),
        };
        let refusal = Refusal {
            source,
            message,
            reason: "Forbidden",
        };
        // A policy that is at fault is told once, however many bindings it has.
        if !self.refusals.iter().any(|it| it.source == source) {
            self.refuse(bound, refusal);
        }
        Vec::new()
    }

    /// Returns whether its mutations ran. Its conditions are tried even if it is not due.
    fn invoke(
        &mut self,
        tx: &Transaction,
        invocation: &Invocation<'a>,
        is_due: bool,
    ) -> Result<bool, Status> {
        let Invocation { bound, params, .. } = invocation;
        let spec = bound.policy.at("spec");
        let expressions = conditions::compiled(&bound.policy.key().name, spec);
        let invalid = |message: String| Refusal {
            source: Source::of(&bound.binding),
            message,
            reason: "Invalid",
        };
        let mut seen = self.now.seen_as(tx, invocation.resource.clone())?;
        let holds = match expressions.conditions[..] {
            [] => Ok(true),
            _ => Inputs::new(tx, &seen).hold(&expressions, params),
        };
        let holds = holds.map_err(|why| self.refuse(bound, invalid(why)));
        if holds != Ok(true) || !is_due || seen.object.is_null() {
            return Ok(false);
        }
        let namespace = namespace_object(tx);
        for (mutation, expression) in spec["mutations"].items().iter().zip(&expressions.mutations) {
            let inputs = Inputs::new(tx, &seen);
            let activation = Activation {
                namespace: &namespace,
                is_typed: false,
                ..inputs.activation(&expressions, params)
            };
            let outcomes = activation.evaluate(slice::from_ref(expression), BUDGET);
            let patch = outcomes.and_then(|mut outcomes| outcomes.remove(0));
            drop(inputs);
            let patched = patch
                .map_err(Failure::Policy)
                .and_then(|patch| patcher::apply(tx, &seen, mutation["patchType"].text(), patch));
            match patched {
                Ok(object) => {
                    seen.object = object;
                    self.has_mutated = true;
                }
                Err(Failure::Policy(why)) => self.refuse(bound, invalid(why)),
                Err(Failure::Fatal(status)) => return Err(status),
            }
        }
        seen.old = Value::Null;
        self.now.object = seen.seen_as(tx, self.now.resource.clone())?.object;
        Ok(true)
    }
}

fn denial(tx: &Transaction, write: &Attributes, refusals: &[Refusal]) -> Status {
    let words = |refusal: &Refusal| {
        let title = match refusal.source {
            Source {
                policy,
                binding: "",
            } => format!("policy \"{policy}\""),
            Source { policy, binding } => format!("policy '{policy}' with binding '{binding}'"),
        };
        format!("{title} denied request: {}", refusal.message)
    };
    let with_cause = |status: Status, refusal| status.with_cause("", "", &words(refusal));
    let mut status = refusals.iter().fold(write.forbidden(tx, ""), with_cause);
    status.0.set("message", words(&refusals[0]));
    status.0.set("reason", refusals[0].reason);
    status
}
