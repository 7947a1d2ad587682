//! The rules for the names, lists and selectors that several device kinds have.

use std::collections::BTreeSet;

use super::declared;
pub(super) use crate::api::kinds::csi_driver::driver_name;
use crate::{
    api::kinds::webhook_configuration::refuse_expression,
    schema::{
        cel::devices,
        check::{Check, Reason, names},
    },
    value::{Value, go_quote},
};

/// For expressions and for the JSON of a driver.
const MAX_BYTES: usize = 10 * 1024;
const MAX_COST: u64 = 1_000_000;
pub(super) const UNBOUNDED: usize = usize::MAX;

/// Returns whether the items of a list or map are worth checking.
pub(super) fn is_within(place: Check, most: usize) -> bool {
    place.max_items(most);
    place.value.items().len() + place.value.entries().len() <= most || !place.since(35)
}

pub(super) fn list(list: Check, most: usize, rule: impl FnMut(Check)) {
    if is_within(list, most) {
        list.items().for_each(rule);
    }
}

/// A list whose items differ in `key`, or as a whole if that is empty.
pub(super) fn set(list: Check, most: usize, key: &str, rule: impl FnMut(Check)) {
    if !is_within(list, most) {
        return;
    }
    list.items().for_each(rule);
    let mut seen = BTreeSet::new();
    for item in list.items() {
        let name = if key.is_empty() {
            item.value
        } else {
            &item.value[key]
        };
        if !seen.insert(name) {
            duplicate(item, key, &go_quote(name.text()));
        }
    }
}

pub(super) fn duplicate(item: Check, key: &str, printed: &str) {
    // A declared rule shows the whole item, and the devices of a slice have none.
    let is_device = key == "name" && item.path().starts_with("spec.devices[");
    if item.has_declared_rules() && !key.is_empty() && !is_device {
        return item.duplicate();
    }
    let place = if item.since(35) { item } else { item.at(key) };
    place.fail(Reason::Duplicate, printed, "");
}

pub(super) fn max_bytes(text: Check, most: usize) {
    if text.text().len() > most {
        text.too_long(most);
    }
}

pub(super) fn pool_name(name: Check) {
    if name.required() {
        max_bytes(name, 253);
        for part in name.text().split('/') {
            name.text_is(part, names::dns_subdomain);
        }
    }
}

/// The name of an attribute or a capacity, which may have a domain. Errors are reported at `place`.
pub(super) fn attribute_name(place: Check, name: &str) {
    qualified(place, name, driver_name, PARTS);
}

/// What messages call the two parts of such a name.
const PARTS: [&str; 2] = ["the domain", "the name"];

fn qualified(place: Check, name: &str, domain_rule: fn(Check), parts: [&str; 2]) {
    let lack = |part: &str| match place.since(35) {
        true => place.invalid_text("", format_args!("{part} must not be empty")),
        false => place.missing(format_args!("{part} must not be empty")),
    };
    match name.split('/').collect::<Vec<_>>()[..] {
        [""] if !place.since(35) => place.missing("name required"),
        [identifier] => c_identifier(place, identifier),
        [domain, identifier] => {
            match domain {
                "" => lack(parts[0]),
                _ => domain_rule(place.with_value(&domain.into())),
            }
            match identifier {
                "" => lack(parts[1]),
                _ => c_identifier(place, identifier),
            }
        }
        _ => {}
    }
}

fn c_identifier(place: Check, text: &str) {
    max_bytes(place.with_value(&text.into()), 32);
    let is_valid = text.starts_with(|first: char| !first.is_ascii_digit())
        && (text.bytes()).all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !is_valid {
        let words = "a valid C identifier must start with alphabetic character or '_', followed by \
                     a string of alphanumeric characters or '_'";
        let examples = ["my_name", "MY_NAME", "MyName"];
        let detail = names::regex_error(words, "[A-Za-z_][A-Za-z0-9_]*", &examples);
        place.invalid_text(text, detail);
    }
}

pub(super) fn full_attribute_name(name: Check) {
    let parts = match name.has_declared_rules() {
        true => ["prefix", "name"],
        false => PARTS,
    };
    qualified(name, name.text(), declared::attribute_domain, parts);
    if name.text().contains('/') {
        return;
    }
    if name.since(35) {
        name.invalid("a fully qualified name must be a domain and a name separated by a slash");
    } else if !name.value.is_empty() {
        name.invalid("must include a domain");
    }
}

pub(super) fn selectors(selectors: Check) {
    list(selectors, 32, |selector| match selector.at("cel") {
        cel if cel.value.is_null() => cel.missing(""),
        cel => expression(cel.at("expression"), true),
    });
}

pub(super) fn expression(source: Check, is_selector: bool) {
    if source.is_ratcheted() {
        return;
    } else if source.text().len() > MAX_BYTES {
        return source.too_long(MAX_BYTES);
    }
    match devices::compile(source.text(), is_selector, source.gates()) {
        Err(why) => refuse_expression(source, source.text(), &why),
        Ok(program) if program.max_cost > MAX_COST => {
            source.forbidden("too complex, exceeds cost limit");
        }
        Ok(_) => {}
    }
}

/// An entry of a `config` list.
pub(super) fn configuration(entry: Check) {
    let opaque = entry.at("opaque");
    if opaque.value.is_null() {
        return opaque.missing("");
    }
    declared::driver_name(opaque.at("driver"));
    driver_data(opaque.at("parameters"));
}

pub(super) fn driver_data(data: Check) {
    match data.value {
        Value::Null => data.missing(""),
        json if json.to_string().len() > MAX_BYTES => data.too_long(MAX_BYTES),
        Value::Map(_) => {}
        _ => data.invalid_text("<value omitted>", "must be a valid JSON object"),
    }
}

fn effects(place: Check) -> &'static [&'static str] {
    &["NoExecute", "NoSchedule", "None"][..2 + usize::from(place.since(35))]
}

pub(super) fn taint(taint: Check) {
    taint.at("key").is(names::qualified_name);
    taint.at("value").is(names::label_value);
    taint.at("effect").required_one_of(effects(taint));
}

pub(super) fn toleration(toleration: Check) {
    let value = toleration.at("value");
    toleration.at("key").unless_empty(names::qualified_name);
    match toleration.at("operator") {
        operator if !operator.required_one_of(&["Equal", "Exists"]) => {}
        operator if operator.text() == "Equal" => value.is(names::label_value),
        _ => {
            _ = value.must(
                value.value.is_empty(),
                "must be empty for operator `Exists`",
            )
        }
    }
    toleration
        .at("effect")
        .if_present_one_of(effects(toleration));
}

/// Of a device, or of its allocation.
pub(super) fn binding_conditions(holder: Check) {
    let [ready, failed] = ["bindingConditions", "bindingFailureConditions"];
    for (own, other) in [(ready, failed), (failed, ready)] {
        let conditions = holder.at(own);
        list(conditions, 4, |it| it.is(names::qualified_name));
        let mut seen = BTreeSet::new();
        for condition in conditions.items() {
            if !seen.insert(condition.value) {
                condition.duplicate();
            }
            condition.must(
                own == ready || !holder.at(ready).holds(condition.text()),
                "bindingFailureConditions must not overlap with bindingConditions",
            );
        }
        conditions.must(
            !conditions.value.is_empty() || holder.value[other].is_empty(),
            format_args!("{own} are required to use {other}"),
        );
    }
}
