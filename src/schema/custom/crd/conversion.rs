//! `spec.conversion`, whose webhook fields the server reports under their older names.

use std::collections::BTreeSet;

use crate::{
    schema::{
        check::{Check, names, pem},
        formats::Url,
    },
    value::Value,
};

pub(super) fn check(spec: Check, needs_valid_ca_bundle: bool) {
    let Some(conversion) = spec.at("conversion").present() else { return };
    let (strategy, webhook) = (conversion.at("strategy"), conversion.at("webhook").shown_as(""));
    let (client, versions) =
        (webhook.at("clientConfig").shown_as("webhookClientConfig"), webhook.at("conversionReviewVersions"));
    strategy.must(
        *strategy.value == "None" || !spec.value["preserveUnknownFields"].is_true(),
        "must be None if spec.preserveUnknownFields is true",
    );
    if strategy.required() {
        strategy.one_of(&["None", "Webhook"]);
    }
    if *strategy.value != "Webhook" {
        return [client, versions]
            .iter()
            .for_each(|field| field.absent("should not be set when strategy is not set to Webhook"));
    }
    match (client.at("url").present(), client.at("service").present()) {
        _ if client.value.is_null() => client.missing("required when strategy is set to Webhook"),
        (Some(url), None) => webhook_url(url),
        (None, Some(service)) => webhook_service(service),
        _ => client.missing("exactly one of url or service is required"),
    }
    let bundle = client.at("caBundle");
    bundle.must(
        !needs_valid_ca_bundle || is_pem(bundle.text()),
        "unable to load root certificates: unable to parse bytes as PEM block",
    );
    if versions.required() {
        let mut seen = BTreeSet::new();
        for version in versions.items() {
            if version.must(seen.insert(version.text()), "duplicate version") {
                version.is(names::dns_1035_label);
            }
        }
        versions.must(seen.contains("v1") || seen.contains("v1beta1"), "must include at least one of v1, v1beta1");
    }
}

/// Such a CRD is accepted, but is not established until its bundle is put right.
pub(crate) fn has_invalid_ca_bundle(crd: &Value) -> bool {
    !is_pem(crd.at("spec.conversion.webhook.clientConfig.caBundle").text())
}

fn is_pem(encoded: &str) -> bool {
    encoded.is_empty() || pem::labels(encoded).iter().any(|label| label == "CERTIFICATE")
}

fn webhook_url(field: Check) {
    let form = "; desired format: https://host[/path]";
    let url = match Url::parse(field.text()) {
        Ok(url) => url,
        Err(error) => return field.missing(format_args!("url must be a valid URL: {error}{form}")),
    };
    if url.scheme != "https" {
        field.invalid_text(&url.scheme, format_args!("'https' is the only allowed URL scheme{form}"));
    }
    if url.host.is_empty() {
        field.invalid_text("", format_args!("host must be specified{form}"));
    }
    let extras = [
        (url.user.unwrap_or_default(), "user information is"),
        (url.fragment, "fragments are"),
        (url.query, "query parameters are"),
    ];
    for (text, what) in extras.iter().filter(|(text, _)| !text.is_empty()) {
        field.invalid_text(text, format_args!("{what} not permitted in the URL"));
    }
}

fn webhook_service(service: Check) {
    // For a CRD the server has these two the wrong way round.
    service.at("namespace").shown_as("name").required();
    service.at("name").shown_as("namespace").required();
    let (port, path) = (service.at("port"), service.at("path"));
    port.must((1..=65535).contains(&port.int()), "port is not valid: must be between 1 and 65535, inclusive");
    if matches!(path.text(), "" | "/") {
        return;
    }
    path.must(path.text().starts_with('/'), "must start with a '/'");
    let steps = path.text().get(1..).unwrap_or(path.text());
    for (index, step) in steps.strip_suffix('/').unwrap_or(steps).split('/').enumerate() {
        if path.must(!step.is_empty(), format_args!("segment[{index}] may not be empty")) {
            names::dns_subdomain(step)
                .iter()
                .for_each(|problem| path.invalid(format_args!("segment[{index}]: {problem}")));
        }
    }
}
