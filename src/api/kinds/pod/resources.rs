//! The rules for requests and limits, and what follows from them: a pod's totals and its QoS class.
//!
//! Upstream: `pkg/apis/core/validation` and `pkg/apis/core/helper/qos`.

use std::collections::{BTreeMap, BTreeSet};

use super::{container::is_sidecar, spec::containers};
use crate::{
    schema::{
        FeatureGates,
        check::{Check, FieldError, Reason, amounts, names},
        quantity::Quantity,
    },
    value::{Str, Value, go_quote, map},
};

pub(super) fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

fn is_native(name: &str) -> bool {
    !name.contains('/') || name.contains("kubernetes.io/")
}

pub(in crate::api) fn is_pod_level(name: &str) -> bool {
    matches!(name, "cpu" | "memory") || is_huge_pages(name)
}

pub(crate) fn container_resource_name(place: Check, name: &str) {
    if !matches!(name, "cpu" | "memory") {
        place.text_is(name, amounts::container_resource_name);
    }
}

fn pod_resource_name(place: Check, name: &str) {
    place.text_is(name, amounts::resource_name);
    if amounts::resource_name(name).is_empty() && !is_pod_level(name) {
        place.fail(
            Reason::NotSupported,
            &go_quote(name),
            r#"supported values: "cpu", "hugepages-", "memory""#,
        );
    }
}

fn whole_pages(place: Check, name: &str) {
    let Some(size) = name.strip_prefix("hugepages-") else {
        return;
    };
    let size = Quantity::parse(size)
        .ok()
        .and_then(Quantity::as_int)
        .filter(|size| *size > 0);
    let bytes = Quantity::of(place.value)
        .rounded_up(0)
        .as_int()
        .unwrap_or(0);
    let detail = format_args!(
        "{} is not positive integer multiple of {name}",
        place.text()
    );
    place.must(size.is_some_and(|size| bytes % size == 0), detail);
}

pub(super) fn check_container(resources: Check, declared: &BTreeSet<&str>) {
    if !resources.value.is_empty() {
        requirements(resources, declared, container_resource_name);
    }
}

/// The server checks an overhead as if it were a container's limits.
pub(crate) fn check_overhead(overhead: Check) {
    let as_limits = map! {"limits" => overhead.value};
    requirements(
        overhead.with_value(&as_limits),
        &BTreeSet::new(),
        container_resource_name,
    );
}

fn requirements(resources: Check, declared: &BTreeSet<&str>, name_rule: fn(Check, &str)) {
    let limits = resources.at("limits");
    let requests = resources.at("requests");
    for (name, limit) in limits.entries() {
        name_rule(limit, name);
        amounts::amount_of(limit, name);
        whole_pages(limit, name);
    }
    for (name, request) in requests.entries() {
        name_rule(request, name);
        amounts::amount_of(request, name);
        let may_overcommit = is_native(name) && !is_huge_pages(name);
        match limits.value.get(name).map(|limit| {
            (
                Quantity::of(request.value).cmp(&Quantity::of(limit)),
                limit.text(),
            )
        }) {
            Some((order, limit)) if order.is_ne() && !may_overcommit => {
                requests.invalid_text(
                    request.text(),
                    format_args!("must be equal to {name} limit of {limit}"),
                );
            }
            Some((order, limit)) if order.is_gt() => {
                requests.invalid_text(
                    request.text(),
                    format_args!("must be less than or equal to {name} limit of {limit}"),
                );
            }
            None if !may_overcommit => {
                limits.missing("Limit must be set for non overcommitable resources")
            }
            _ => {}
        }
        whole_pages(request, name);
    }
    huge_pages_need_more(
        resources,
        limits
            .value
            .entries()
            .iter()
            .chain(requests.value.entries()),
    );
    claims(resources.at("claims"), declared);
}

fn huge_pages_need_more<'a>(
    place: Check,
    mut entries: impl Iterator<Item = &'a (Str, Value)> + Clone,
) {
    if entries.clone().any(|(name, _)| is_huge_pages(name))
        && !entries.any(|(name, _)| name == "cpu" || name == "memory")
    {
        place.forbidden("HugePages require cpu or memory");
    }
}

fn claims(claims: Check, declared: &BTreeSet<&str>) {
    let mut seen = BTreeSet::new();
    for claim in claims.items() {
        let name = claim.value["name"].text();
        let request = claim.value["request"].text();
        if name.is_empty() {
            claim.missing("");
            continue;
        }
        let duplicate = |text: &str| claim.fail(Reason::Duplicate, &go_quote(text), "");
        if seen.contains(&(name, "")) {
            duplicate(name);
        } else {
            claim.if_set("request", |request| request.is(names::dns_label));
            if seen.contains(&(name, request)) {
                duplicate(&format!("{name}/{request}"));
            } else if request.is_empty()
                && seen
                    .range((name, "")..)
                    .next()
                    .is_some_and(|(other, _)| *other == name)
            {
                duplicate(name);
            }
            seen.insert((name, request));
        }
        if !declared.contains(name) {
            let names = Vec::from_iter(declared.iter().copied()).join(", ");
            let list = if names.is_empty() {
                " which is empty".into()
            } else {
                format!(": {names}")
            };
            let detail = format_args!("must be one of the names in pod.spec.resourceClaims{list}");
            claim.fail(Reason::NotFound, &go_quote(name), detail);
        }
    }
}

pub(super) fn check_pod_level(spec: Check, declared: &BTreeSet<&str>) {
    let Some(resources) = spec.at("resources").present() else {
        return;
    };
    if spec.value.at("os.name") == "windows" {
        return resources.forbidden("may not be set for a windows pod");
    }
    resources
        .at("claims")
        .absent("claims may not be set for Resources at pod-level");
    requirements(resources, declared, pod_resource_name);
    for (side, only_huge_pages) in [("requests", false), ("limits", true)] {
        let place = resources.at(side);
        for (name, total) in totals(spec.value, side)
            .into_iter()
            .filter(|(name, _)| !only_huge_pages || is_huge_pages(name))
        {
            if let Some(own) = place.key(&name).present() {
                let detail = format_args!(
                    "must be greater than or equal to aggregate container {side} of {total}"
                );
                own.must(Quantity::of(own.value) >= total, detail);
            }
        }
    }
    for (index, container) in spec.value["containers"].items().iter().enumerate() {
        for (name, limit) in container.at("resources.limits").entries() {
            if let Some(most) = resources.value["limits"]
                .get(name)
                .filter(|most| Quantity::of(most) < Quantity::of(limit))
            {
                let field = format!("{}.containers[{index}][{name}].limits", resources.path());
                let detail = format!(
                    "must be less than or equal to pod limits of {}",
                    most.text()
                );
                resources.add(FieldError::new(
                    Reason::Invalid,
                    field,
                    &go_quote(limit.text()),
                    &detail,
                ));
            }
        }
    }
}

/// The most that the containers ask for at any one time, as `requests` or as `limits`.
pub(in crate::api) fn totals(spec: &Value, side: &str) -> BTreeMap<Str, Quantity> {
    let add = |sums: &mut BTreeMap<Str, Quantity>, container: &Value| {
        for (name, amount) in container["resources"][side].entries() {
            let amount = Quantity::of(amount);
            sums.entry(name.clone())
                .and_modify(|sum| *sum = sum.plus(amount))
                .or_insert(amount);
        }
    };
    let mut running = BTreeMap::new();
    let mut sidecars = BTreeMap::new();
    let mut peaks = Vec::new();
    for container in spec["containers"].items() {
        add(&mut running, container);
    }
    for container in spec["initContainers"].items() {
        if is_sidecar(container) {
            add(&mut running, container);
            add(&mut sidecars, container);
        } else {
            // What only the sidecars ask for is in `running` already.
            peaks.extend(
                container["resources"][side]
                    .entries()
                    .iter()
                    .map(|(name, amount)| {
                        let amount = Quantity::of(amount);
                        (
                            name.clone(),
                            sidecars.get(name).map_or(amount, |sum| sum.plus(amount)),
                        )
                    }),
            );
        }
    }
    for (name, peak) in peaks {
        running
            .entry(name)
            .and_modify(|total| *total = peak.max(*total))
            .or_insert(peak);
    }
    running
}

fn has_own_amounts(spec: &Value) -> bool {
    !spec["resources"]["requests"].is_empty() || !spec["resources"]["limits"].is_empty()
}

/// A pod that has resources of its own takes the rest from its containers' totals.
pub(crate) fn default_pod_level(spec: &mut Value, gates: &FeatureGates) {
    if !has_own_amounts(spec) {
        return;
    }
    let is_fixed = gates.is_enabled("PodLevelResourcesFixDefaulting");
    let fill = |spec: &mut Value, path: &str, amounts: &mut dyn Iterator<Item = (Str, Value)>| {
        let given = spec.at(path).clone();
        spec.set_members(path, amounts.filter(|(name, _)| given.get(name).is_none()));
    };
    let spelled = |(name, total): (Str, Quantity)| (name, total.to_string().into());
    let requests = spec.at("resources.requests").clone();
    let pages = totals(spec, "limits").into_iter();
    let pages = pages.filter(|(name, _)| is_huge_pages(name) && requests.get(name).is_none());
    fill(spec, "resources.limits", &mut pages.map(spelled));
    let limits = spec.at("resources.limits").clone();
    let asked = totals(spec, "requests").into_iter();
    let asked = asked.filter(|(name, _)| {
        (is_fixed || !limits.is_empty()) && matches!(name.as_str(), "cpu" | "memory")
    });
    fill(spec, "resources.requests", &mut asked.map(spelled));
    fill(
        spec,
        "resources.requests",
        &mut limits
            .entries()
            .iter()
            .filter(|(name, _)| is_pod_level(name))
            .cloned(),
    );
    if is_fixed {
        let requests = spec.at("resources.requests").clone();
        let limits: Vec<_> = totals(spec, "limits")
            .into_iter()
            .filter(|(name, _)| is_pod_level(name) && requests.get(name).is_some())
            .filter(|(name, _)| {
                containers(spec).all(|it| it["resources"]["limits"].get(name).is_some())
            })
            .map(|(name, total)| {
                let asked = Quantity::of(&requests[name.as_str()]);
                (name, if asked > total { asked } else { total })
            })
            .collect();
        fill(
            spec,
            "resources.limits",
            &mut limits.into_iter().map(spelled),
        );
    }
}

/// Once the pod's own resources are defaulted after admission, no field manager owns those defaults.
pub(super) fn prepare_pod_level(pod: &mut Value, old: Option<&Value>, gates: &FeatureGates) {
    let old_resources = old.map(|old| old.nested("spec.resources"));
    let is_sent = !pod.nested("spec.resources").is_null();
    if (!is_sent && old_resources.is_none_or(Value::is_null))
        || !gates.is_enabled("PodLevelResourcesFixDefaulting")
    {
        return;
    }
    match old_resources {
        None => default_pod_level(pod.slot("spec"), gates),
        Some(kept) if !is_sent => pod.set("spec.resources", kept),
        Some(_) => {}
    }
}

pub(in crate::api) fn qos_class(spec: &Value, gates: &FeatureGates) -> &'static str {
    let has_own = !spec["resources"].is_null()
        && (has_own_amounts(spec) || !gates.is_enabled("PodLevelResourcesFixKubeletQOSClass"));
    let own = [spec];
    let holders: Vec<_> = match has_own {
        false => spec["containers"]
            .items()
            .iter()
            .chain(spec["initContainers"].items())
            .collect(),
        true => own.into(),
    };
    let zero = Quantity::default();
    let amounts = |side: &'static str, name: &'static str| {
        holders
            .iter()
            .map(move |holder| Quantity::of(&holder["resources"][side][name]).max(zero))
    };
    let total = |side, name| amounts(side, name).fold(zero, Quantity::plus);
    let names = ["cpu", "memory"];
    if names
        .iter()
        .all(|name| total("requests", name) == zero && total("limits", name) == zero)
    {
        "BestEffort"
    } else if names.iter().all(|name| {
        amounts("limits", name).all(|limit| limit > zero)
            && total("requests", name) == total("limits", name)
    }) {
        "Guaranteed"
    } else {
        "Burstable"
    }
}
