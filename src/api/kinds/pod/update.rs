//! What may change in a pod's spec: directly, or by adding ephemeral containers.

use super::{
    annotations::MIRROR,
    scheduling::{self, REQUIRED},
};
use crate::{
    api::{Status, Transaction},
    schema::{
        check::{Check, FieldError, Reason},
        quantity::Quantity,
    },
    value::{Lookup, Map, Value, go_quote},
};

/// The metadata that a write to `ephemeralcontainers` or `resize` cannot change.
pub(super) const KEPT_BY_PARTS: &[&str] = &[
    "status",
    "metadata.labels",
    "metadata.annotations",
    "metadata.finalizers",
    "metadata.ownerReferences",
];
pub(super) const RESIZABLE_LISTS: [&str; 2] = ["containers", "initContainers"];

pub(super) fn check(spec: Check) {
    let Some(old) = spec.old().filter(|old| *old != spec.value) else {
        return;
    };
    // The new spec, with each allowed change taken back.
    let mut rest = spec.value.clone();
    for list in RESIZABLE_LISTS {
        let containers = spec.at(list);
        if containers.value.items().len() != old[list].items().len() {
            return containers.forbidden("pod updates may not add or remove containers");
        }
        for container in containers.items() {
            container.at("image").required();
            super::container::image_has_no_padding(container);
        }
        for (container, was) in rest.items_mut(list).iter_mut().zip(old[list].items()) {
            container.copy_from(was, "image");
        }
    }
    if !deadline_only_shrinks(spec.at("activeDeadlineSeconds")) {
        return;
    }
    keeps_tolerations(spec.at("tolerations"));
    let old_gates = Lookup::new(&old["schedulingGates"], &["name"]);
    for gate in spec
        .at("schedulingGates")
        .items()
        .filter(|gate| !old_gates.has(gate.value))
    {
        let name = gate.at("name");
        name.forbidden(format_args!(
            "only deletion is allowed, but found new scheduling gate '{}'",
            name.text()
        ));
    }
    for field in ["activeDeadlineSeconds", "tolerations", "schedulingGates"] {
        rest.copy_from(old, field);
    }
    if !old["schedulingGates"].is_empty() {
        only_narrows_nodes(spec, old, &mut rest);
    }
    if !is_semantically_equal(old, &rest) {
        let diff = spec.struct_diff([old, &rest], &[]);
        spec.forbidden(format_args!(
            "pod updates may not change fields other than `spec.containers[*].image`,\
             `spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only \
             additions to existing tolerations),`spec.terminationGracePeriodSeconds` (allow it to \
             be set to 1 if it was previously negative)\n{diff}"
        ));
    }
}

/// Equal, but for how amounts of resources are spelled.
pub(crate) fn is_semantically_equal(a: &Value, b: &Value) -> bool {
    let amounts = |a: &Value, b: &Value| {
        Map::zip(a.entries(), b.entries()).all(|(_, a, b)| {
            // A CRD's schema can have properties of these names too.
            let amount = |it: &Value| Quantity::parse(it.as_str()?).ok();
            a.zip(b)
                .is_some_and(|(a, b)| match amount(a).zip(amount(b)) {
                    Some((a, b)) => a == b,
                    None => is_semantically_equal(a, b),
                })
        })
    };
    match (a, b) {
        _ if a == b => true,
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_semantically_equal(a, b))
        }
        (Value::Map(a), Value::Map(b)) => Map::zip(a.entries(), b.entries()).all(|(key, a, b)| {
            a.zip(b).is_some_and(|(a, b)| match key.as_str() {
                "limits" | "requests" if a.as_map().is_some() => amounts(a, b),
                _ => is_semantically_equal(a, b),
            })
        }),
        _ => false,
    }
}

/// Returns whether the server goes on to the other rules.
fn deadline_only_shrinks(deadline: Check) -> bool {
    let old = deadline.old().and_then(Value::as_int);
    if deadline.value.is_null() {
        deadline.must(
            old.is_none(),
            "must not update from a positive integer to nil value",
        );
        return true;
    }
    deadline.within(0..=i32::MAX.into())
        && deadline.must(
            old.is_none_or(|old| deadline.int() <= old),
            "must be less than or equal to previous value",
        )
}

fn keeps_tolerations(tolerations: Check) {
    let kept = Lookup::new(tolerations.value, &["key", "operator", "value", "effect"]);
    if !tolerations
        .old()
        .unwrap_or_default()
        .items()
        .iter()
        .all(|old| kept.has(old))
    {
        return tolerations
            .forbidden("existing toleration can not be modified except its tolerationSeconds");
    }
    tolerations.items().for_each(scheduling::toleration);
}

/// A pod that still has scheduling gates may gain limits on its nodes.
fn only_narrows_nodes(spec: Check, old: &Value, rest: &mut Value) {
    let selector = spec.at("nodeSelector");
    let is_kept = old["nodeSelector"]
        .entries()
        .iter()
        .all(|(key, value)| selector.value.get(key) == Some(value));
    selector.must(
        is_kept,
        "only additions to spec.nodeSelector are allowed (no mutations or deletions)",
    );
    rest.copy_from(old, "nodeSelector");

    let nodes = spec.at("affinity.nodeAffinity");
    if !nodes.changed() {
        return;
    }
    let required = nodes.at(REQUIRED);
    let terms = required.at("nodeSelectorTerms");
    let old_terms = terms.old().unwrap_or_default().items();
    if !old_terms.is_empty() && old_terms.len() != terms.value.items().len() {
        terms.invalid_struct(
            "no additions/deletions to non-empty NodeSelectorTerms list are allowed",
        );
    } else {
        for (term, old) in terms.items().zip(old_terms) {
            if !["matchExpressions", "matchFields"]
                .iter()
                .all(|list| term.value[*list].items().starts_with(old[*list].items()))
            {
                term.invalid_struct("only additions are allowed (no mutations or deletions)");
            }
        }
    }
    rest.copy_from(old, "affinity.nodeAffinity");
    if rest["affinity"].is_empty() && old["affinity"].is_empty() {
        rest.copy_from(old, "affinity");
    }
}

/// Gives the pod this spec, and a new generation if that is a change.
pub(super) fn replace_spec(pod: &mut Value, old: &Value, spec: Value) {
    pod.set("spec", spec);
    if !is_semantically_equal(&pod["spec"], &old["spec"]) {
        pod.set(
            "metadata.generation",
            old.nested("metadata.generation")
                .as_int()
                .unwrap_or(0)
                .saturating_add(1),
        );
    }
}

pub(super) fn take_ephemeral_containers(
    _: &mut Transaction,
    pod: &mut Value,
    old: Option<&Value>,
) -> Result<(), Status> {
    let old = old.unwrap_or_default();
    let mut spec = old["spec"].clone();
    spec.copy_from(&pod["spec"], "ephemeralContainers");
    replace_spec(pod, old, spec);
    Ok(())
}

/// The server prints an empty path as `[]`.
pub(super) fn forbid_whole(pod: Check, why: &str) {
    pod.add(FieldError::new(Reason::Forbidden, "[]", "", why));
}

pub(super) fn is_static(pod: Check) -> bool {
    pod.value
        .nested("metadata.annotations")
        .get(MIRROR)
        .is_some()
}

pub(super) fn check_ephemeral_containers(pod: Check) {
    if is_static(pod) {
        return forbid_whole(pod, "static pods do not support ephemeral containers");
    }
    super::check_whole(pod);
    let containers = pod.at("spec.ephemeralContainers");
    let sent = Lookup::new(containers.value, &["name"]);
    for old in containers
        .old()
        .unwrap_or_default()
        .items()
        .iter()
        .take_while(|_| !pod.is_full())
    {
        let (fate, diff) = match sent.positions(old).last() {
            None => ("removed", String::new()),
            Some(position) if containers.value[position] != *old => {
                let changed = containers.item(position);
                ("changed", changed.struct_diff([old, changed.value], &[]))
            }
            Some(_) => continue,
        };
        containers.forbidden(format_args!(
            "existing ephemeral containers {} may not be {fate}\n{diff}",
            go_quote(old["name"].text())
        ));
    }
}
