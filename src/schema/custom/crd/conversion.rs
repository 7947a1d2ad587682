//! `spec.conversion`, whose webhook fields the server reports under their older names.

use std::collections::BTreeSet;

use crate::{
    schema::check::{Check, hosts, names, pem},
    value::Value,
};

pub(super) fn check(spec: Check, needs_valid_ca_bundle: bool) {
    let Some(conversion) = spec.at("conversion").present() else {
        return;
    };
    let strategy = conversion.at("strategy");
    let webhook = conversion.at("webhook").shown_as("");
    let client = webhook.at("clientConfig").shown_as("webhookClientConfig");
    let versions = webhook.at("conversionReviewVersions");
    strategy.must(
        *strategy.value == "None" || !spec.value["preserveUnknownFields"].is_true(),
        "must be None if spec.preserveUnknownFields is true",
    );
    if strategy.required() {
        strategy.one_of(&["None", "Webhook"]);
    }
    if *strategy.value != "Webhook" {
        return [client, versions].iter().for_each(|field| {
            field.absent("should not be set when strategy is not set to Webhook")
        });
    }
    match (client.at("url").present(), client.at("service").present()) {
        _ if client.value.is_null() => client.missing("required when strategy is set to Webhook"),
        (Some(url), None) => hosts::webhook_url(url),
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
        versions.must(
            seen.contains("v1") || seen.contains("v1beta1"),
            "must include at least one of v1, v1beta1",
        );
    }
}

/// Such a CRD is accepted, but is not established until its bundle is put right.
pub(crate) fn has_invalid_ca_bundle(crd: &Value) -> bool {
    !is_pem(
        crd.nested("spec.conversion.webhook.clientConfig.caBundle")
            .text(),
    )
}

fn is_pem(encoded: &str) -> bool {
    encoded.is_empty()
        || pem::labels(encoded)
            .iter()
            .any(|label| label == "CERTIFICATE")
}

fn webhook_service(service: Check) {
    // For a CRD the server has these two the wrong way round.
    service.at("namespace").shown_as("name").required();
    service.at("name").shown_as("namespace").required();
    hosts::webhook_port_and_path(service);
}
