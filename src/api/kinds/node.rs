//! Node.

use crate::{
    api::kind::{Kind, Part},
    schema::check::{Check, Reason, amounts, ip, names},
    value::{Value, map},
};

const NOT_READY: &str = "node.kubernetes.io/not-ready";

pub(super) static KIND: Kind = Kind {
    defaults: &[("core.v1.NodeSpec", align_pod_cidrs), ("core.v1.NodeStatus", allocate_capacity)],
    admit: |_, node, old| {
        let is_it = |taint: &Value| taint["key"] == NOT_READY && taint["effect"] == "NoSchedule";
        if old.is_none() && !node.at("spec.taints").items().iter().any(is_it) {
            node.push("spec.taints", map! {"key" => NOT_READY, "effect" => "NoSchedule"});
        }
        Ok(())
    },
    prepare: |_, node, _| {
        node.remove("spec.configSource");
        node.remove("status.config");
        Ok(())
    },
    validate,
    parts: &[Part { validate: validate_update, ..Part::STATUS }],
    keeps_status_on_create: true,
    selectable: &[("spec.unschedulable", "spec.unschedulable", "false")],
    ..Kind::PLAIN
};

/// Where the single CIDR and the list disagree, the single one wins.
fn align_pod_cidrs(spec: &mut Value) {
    let (single, first) = (spec["podCIDR"].clone(), spec["podCIDRs"][0].clone());
    if !single.is_null() && single != first {
        spec.set("podCIDRs", [single]);
    } else if !first.is_empty() {
        spec.set("podCIDR", first);
    }
}

fn allocate_capacity(status: &mut Value) {
    if let Some(capacity) = status.get("capacity").cloned() {
        status.fill("allocatable", capacity);
    }
}

fn validate(root: Check) {
    taints(root);
    resources(root);
    let cidrs = root.at("spec.podCIDRs");
    for cidr in cidrs.items() {
        cidr.is(ip::cidr);
        ip::warn_about_cidr(cidr);
    }
    if cidrs.value.items().len() > 1 {
        let families: Vec<_> = cidrs.items().map(|cidr| Some(ip::parse_cidr(cidr.text())?.addr().is_ipv4())).collect();
        let is_dual = matches!(families[..], [Some(first), Some(second)] if first != second);
        cidrs.must(is_dual, "may specify no more than one CIDR for each IP family");
    }
    if let Some(id) = root.at("spec.externalID").present() {
        id.warn_here("this field is deprecated, and is unused by Kubernetes");
    }
    if root.old().is_some() {
        validate_update(root);
    }
}

fn validate_update(root: Check) {
    resources(root);
    let addresses = root.at("status.addresses");
    for (_, address) in
        addresses.items().enumerate().filter(|(at, item)| addresses.value.items()[..*at].contains(item.value))
    {
        let printed = format!(r#"{{"Type":{},"Address":{}}}"#, address.value["type"], address.value["address"]);
        address.fail(Reason::Duplicate, &printed, "");
    }
    for (path, name) in [("spec.podCIDRs", "podCIDR"), ("spec.providerID", "providerID")] {
        let field = root.at(path);
        if field.changed() && field.old().is_some_and(|old| !old.is_empty()) {
            field.forbidden(format_args!("node updates may not change {name} except from \"\" to valid"));
        }
    }
    if root.at("spec.externalID").changed() {
        root.at("spec.externalID").forbidden("may not be updated");
    }
    taints(root);
}

fn resources(root: Check) {
    for list in ["status.capacity", "status.allocatable"].map(|path| root.at(path)) {
        list.value.entries().iter().for_each(|(name, _)| amounts::amount_of(list.member(name), name));
    }
}

fn taints(root: Check) {
    let all = root.at("spec.taints").shown_as("metadata.taints");
    for (index, taint) in all.items().enumerate() {
        taint.at("key").is(names::qualified_name);
        let wrong = names::label_value(taint.value["value"].text());
        taint.at("value").must(wrong.is_empty(), wrong.join(";"));
        if taint.at("effect").required() {
            taint.at("effect").one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"]);
        }
        let is_same = |other: &Value| ["key", "effect"].iter().all(|field| other[*field] == taint.value[*field]);
        if all.value.items()[..index].iter().any(is_same) {
            let [key, value, effect] = ["key", "value", "effect"].map(|field| taint.at(field).printed());
            let added = &taint.value["timeAdded"];
            let printed = format!(r#"{{"Key":{key},"Value":{value},"Effect":{effect},"TimeAdded":{added}}}"#);
            taint.fail(Reason::Duplicate, &printed, "taints must be unique by key and effect pair");
        }
    }
}
