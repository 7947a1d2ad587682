//! Amounts by the name of their resource, as limit ranges and quotas compare them.

use std::collections::BTreeMap;

use crate::{
    api::kinds,
    schema::quantity::Quantity,
    value::{Str, Value},
};

pub(super) type ResourceList = BTreeMap<Str, Quantity>;

pub(super) fn parse(list: &Value) -> ResourceList {
    let entries = list.entries().iter();
    entries
        .map(|(name, amount)| (name.clone(), Quantity::of(amount)))
        .collect()
}

pub(super) fn add(list: &mut ResourceList, name: &str, amount: Quantity) {
    let sum = list.entry(name.into()).or_default();
    *sum = sum.plus(amount);
}

/// A pod's `requests` or `limits`: those of its containers, unless it has its own for a resource
/// that `is_pod_level`.
pub(super) fn of_pod(spec: &Value, side: &str, is_pod_level: fn(&str) -> bool) -> ResourceList {
    let mut totals = kinds::totals(spec, side);
    let own = parse(&spec["resources"][side]).into_iter();
    totals.extend(own.filter(|(name, _)| is_pod_level(name)));
    totals
}
