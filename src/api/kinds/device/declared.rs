//! The other words that some rules have where they are declared on the Go types, as from 1.37.
//!
//! Upstream: `k8s.io/apimachinery/pkg/api/validate`.

use super::common;
use crate::schema::check::{Check, amounts, names};

/// Reports what is wrong with `text` as a DNS subdomain, each fault after `lead`.
fn subdomain(place: Check, text: &str, lead: &str) {
    for why in names::dns_subdomain(text) {
        place.invalid_text(text, format_args!("{lead}{why}"));
    }
}

pub(super) fn driver_name(name: Check) {
    if !name.has_declared_rules() || name.value.is_empty() || name.text().len() > 63 {
        return common::driver_name(name);
    }
    for why in names::dns_subdomain(&name.text().to_lowercase()) {
        let any_case = why
            .replace("a lowercase ", "an ")
            .replace("lower case ", "");
        name.invalid(any_case.replace("'example", "'Example"));
    }
}

pub(super) fn pool_name(name: Check) {
    if !name.has_declared_rules() || name.value.is_empty() {
        return common::pool_name(name);
    }
    common::max_bytes(name, 253);
    for (index, part) in name.text().split('/').enumerate() {
        let lead = format!("segment {index}: ");
        if name.must(!part.is_empty(), format_args!("{lead}must not be empty")) {
            subdomain(name, part, &lead);
        }
    }
}

pub(super) fn attribute_domain(domain: Check) {
    if !domain.has_declared_rules() {
        return common::driver_name(domain);
    }
    common::max_bytes(domain, 63);
    subdomain(domain, domain.text(), "prefix: ");
}

pub(super) fn extended_resource_name(name: Check) {
    let text = name.text();
    let faults = names::qualified_name(&format!("requests.{text}"));
    if !name.has_declared_rules() {
        let is_valid = amounts::is_extended(text) && faults.is_empty();
        name.must(is_valid, "must be a valid extended resource name");
        return;
    }
    let form = "a name must be a domain-prefixed path, such as 'example.com/my-prop'";
    name.must(text.contains('/'), form);
    name.must(
        !text.contains("kubernetes.io/"),
        "must not have \"kubernetes.io/\" domain",
    );
    name.must(
        !text.starts_with("requests."),
        "must not have \"requests.\" prefix",
    );
    faults.into_iter().for_each(|why| name.invalid(why));
}
