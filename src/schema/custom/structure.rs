//! What the Kubernetes extensions ask of a value: embedded resources, unique list items, scale
//! paths.

use std::collections::BTreeMap;

use super::{
    constraints::{field_or_nil, printed},
    node::Node,
};
use crate::{
    schema::{
        ListType,
        check::{Check, FieldError, Reason, Report, metadata, names},
        formats::go_value,
    },
    value::Value,
};

pub(super) fn embedded_resources(node: &Node, place: Check) {
    if node.is_resource && place.value.as_map().is_some() {
        embedded_resource(place);
    }
    node.visit(
        place,
        place.value,
        None,
        |holds| holds.resources,
        |node, place, _, _| embedded_resources(node, place),
    );
}

fn embedded_resource(resource: Check) {
    let api_version = resource.at("apiVersion");
    let kind = resource.at("kind");
    let is_given = |field: Check| {
        if field.value.is_null() {
            field.missing("");
        }
        !field.value.is_null()
            && field.must(field.value.as_str().is_some(), "must be a string")
            && field.must(!field.value.is_empty(), "must not be empty")
    };
    if is_given(api_version) {
        let text = api_version.text();
        api_version.must(
            text.matches('/').count() < 2,
            format_args!("unexpected GroupVersion string: {text}"),
        );
    }
    if is_given(kind) {
        kind.is(names::kind);
    }
    if let Some(given) = resource.at("metadata").present() {
        // An embedded resource needs no name.
        let mut named = given.value.clone();
        let report = Report::new(None, None).under(resource.gates());
        if named["name"].is_empty() {
            named.set("name", "unnamed");
        }
        metadata::check(
            report.root(&named),
            !named["namespace"].is_empty(),
            names::path_segment,
        );
        for field_error in report.field_errors.take() {
            given.add(FieldError {
                field: format!("{}.{}", given.path(), field_error.field),
                ..field_error
            });
        }
    }
}

/// Repeats in sets and keyed lists are refused, unless the stored object has any at all.
pub(super) fn unique_items(node: &Node, object: Check) {
    let found = |value, old| {
        let report = Report::new(None, None);
        repeats(node, report.root(value), old);
        report.field_errors.into_inner()
    };
    let field_errors = found(object.value, object.old());
    if !field_errors.is_empty() && object.old().is_none_or(|old| found(old, None).is_empty()) {
        for field_error in field_errors {
            object.add(field_error);
        }
    }
}

fn repeats(node: &Node, place: Check, old: Option<&Value>) {
    if old.is_some_and(|old| old.shares(place.value)) {
        return;
    }
    match &node.list_type {
        ListType::Atomic => {}
        ListType::Set => second_sightings(place, |item| item, Value::clone),
        ListType::Map(keys)
            if !place.spend(keys.len().saturating_mul(place.value.items().len())) => {}
        ListType::Map(keys) => match place
            .items()
            .find(|item| !matches!(item.value, Value::Map(_) | Value::Null))
        {
            Some(item) => item.invalid("must be an object for an array of list-type map"),
            None => second_sightings(
                place,
                |item| keys.iter().map(|key| item.get(key)).collect::<Vec<_>>(),
                |item| {
                    Value::Map(
                        keys.iter()
                            .filter_map(|key| Some((key.clone(), item.get(key)?.clone())))
                            .collect(),
                    )
                },
            ),
        },
    }
    node.visit(
        place,
        place.value,
        old,
        |holds| holds.unique_lists,
        |node, place, _, old| repeats(node, place, old),
    );
}

/// Reports each repeated identity once, where it is seen for the second time.
fn second_sightings<'a, K: Ord>(
    list: Check<'a>,
    identity: impl Fn(&'a Value) -> K,
    shown: impl Fn(&Value) -> Value,
) {
    let items = list.value.items();
    let mut sightings = BTreeMap::new();
    for (index, item) in items.iter().enumerate().filter(|_| items.len() > 1) {
        if *sightings
            .entry(identity(item))
            .and_modify(|count| *count += 1)
            .or_insert(1)
            == 2
        {
            list.item(index)
                .fail(Reason::Duplicate, &printed(&shown(item)), "");
        }
    }
}

/// The values at the paths that a version's `subresources.scale` names.
pub(super) fn scale_fields(scale: &Value, object: Check, status_only: bool) {
    let paths = [
        "specReplicasPath",
        "statusReplicasPath",
        "labelSelectorPath",
    ];
    for name in &paths[usize::from(status_only)..] {
        let path = scale[*name].text();
        let is_count = *name != "labelSelectorPath";
        let fail = |shown: &str, detail: &str| {
            object.add(FieldError::new(
                Reason::Invalid,
                field_or_nil(path.into()),
                shown,
                detail,
            ))
        };
        match scale_field(
            object.value,
            path,
            if is_count { "int64" } else { "string" },
        ) {
            Err(detail) => fail(if is_count { "0" } else { "\"\"" }, &detail),
            Ok(Value::Int(count)) if *count < 0 => {
                fail(&count.to_string(), "should be a non-negative integer")
            }
            Ok(Value::Int(count)) if *count > i32::MAX.into() => {
                fail(
                    &count.to_string(),
                    &format!("should be less than or equal to {}", i32::MAX),
                );
            }
            Ok(_) => {}
        }
    }
}

/// The value at a path such as `.spec.replicas`, which is null if missing and must otherwise have
/// this Go type.
fn scale_field<'a>(object: &'a Value, path: &str, go_type: &str) -> Result<&'a Value, String> {
    let refuse = |path: &str, value: &Value, wanted: &str| {
        Err(format!(
            "{path} accessor error: {} is of the type {}, expected {wanted}",
            go_value(value),
            go_type_of(value)
        ))
    };
    let mut value = object;
    let mut end = path.find('.').unwrap_or(0);
    for name in path.split('.').skip(1) {
        end += 1 + name.len();
        value = match (value, value.get(name)) {
            (_, Some(member)) => member,
            (Value::Map(_) | Value::Null, None) => return Ok(&Value::Null),
            _ => return refuse(&path[..end], value, "map[string]interface{}"),
        };
    }
    if path.is_empty() || go_type_of(value) == go_type {
        Ok(value)
    } else {
        refuse(path, value, go_type)
    }
}

fn go_type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "<nil>",
        Value::Bool(_) => "bool",
        Value::Int(_) => "int64",
        Value::Float(_) => "float64",
        Value::Str(_) => "string",
        Value::List(_) => "[]interface {}",
        Value::Map(_) => "map[string]interface {}",
    }
}
