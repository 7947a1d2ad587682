//! The forms of host names, of names that start with one, and of the URLs that the server calls.

use super::{Check, names};
use crate::schema::formats::Url;

/// A host name with at least `least` labels, which `words` spells out.
fn has_labels(place: Check, name: &str, (least, words): (usize, &str)) {
    let field_errors = names::dns_subdomain(name);
    if !place.required() {
    } else if !field_errors.is_empty() {
        place.invalid_text(name, field_errors.join(","));
    } else if name.split('.').count() < least {
        place.invalid_text(
            name,
            format_args!("should be a domain with at least {words} segments separated by dots"),
        );
    }
}

/// Such as `check.example.com`.
pub(crate) fn fully_qualified_name(place: Check) {
    has_labels(place, place.text(), (3, "three"));
}

/// Such as `example.com`, with or without a final dot.
pub(crate) fn domain_name(place: Check) {
    has_labels(
        place,
        place.text().strip_suffix('.').unwrap_or(place.text()),
        (2, "two"),
    );
}

/// Such as `*.example.com`.
pub(crate) fn wildcard(text: &str) -> Vec<String> {
    let is_valid = text.strip_prefix("*.").is_some_and(names::is_subdomain);
    let form = (!is_valid).then(|| {
        let words = "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain, which must \
                     consist of lower case alphanumeric characters, '-' or '.' and end with an alphanumeric character";
        names::regex_error(words, &format!("\\*\\.{0}(\\.{0})*", names::LABEL), &["*.example.com"])
    });
    names::longer_than(text, 253)
        .into_iter()
        .chain(form)
        .collect()
}

/// Such as `example.com/edge`.
pub(crate) fn domain_prefixed_path(place: Check) {
    if !place.required() {
        return;
    }
    let Some((host, path)) = place
        .text()
        .split_once('/')
        .filter(|(host, path)| !host.is_empty() && !path.is_empty())
    else {
        return place.invalid("must be a domain-prefixed path (such as \"acme.io/foo\")");
    };
    place.text_is(host, names::dns_subdomain);
    if !path
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&byte))
    {
        place.invalid_text(
            path,
            names::regex_error("Invalid path", r"[A-Za-z0-9/\-._~%!$&'()*+,;=:]+", &[]),
        );
    }
}

/// The `clientConfig` of a webhook.
pub(crate) fn webhook_client(config: Check) {
    match (config.at("url").present(), config.at("service").present()) {
        (Some(url), None) => webhook_url(url),
        (None, Some(service)) => webhook_service(service),
        _ => config.missing("exactly one of url or service is required"),
    }
}

pub(crate) fn webhook_url(url: Check) {
    const URL_FORM: &str = "; desired format: https://host[/path]";
    let parts = match Url::parse(url.text()) {
        Ok(parts) => parts,
        Err(why) => return url.missing(format_args!("url must be a valid URL: {why}{URL_FORM}")),
    };
    if parts.scheme != "https" {
        url.invalid_text(
            &parts.scheme,
            format_args!("'https' is the only allowed URL scheme{URL_FORM}"),
        );
    }
    if parts.host.is_empty() {
        url.invalid_text("", format_args!("host must be specified{URL_FORM}"));
    }
    let extras = [
        (parts.user.unwrap_or_default(), "user information is"),
        (parts.fragment, "fragments are"),
        (parts.query, "query parameters are"),
    ];
    for (text, what) in extras.into_iter().filter(|(text, _)| !text.is_empty()) {
        url.invalid_text(&text, format_args!("{what} not permitted in the URL"));
    }
}

fn webhook_service(service: Check) {
    service.at("name").required_because("");
    service.at("namespace").required_because("");
    webhook_port_and_path(service);
}

pub(crate) fn webhook_port_and_path(service: Check) {
    let port = service.at("port");
    let path = service.at("path");
    port.must(
        (1..=65535).contains(&port.int()),
        "port is not valid: must be between 1 and 65535, inclusive",
    );
    if matches!(path.text(), "" | "/") {
        return;
    }
    path.must(path.text().starts_with('/'), "must start with a '/'");
    let segments = path.text().get(1..).unwrap_or(path.text());
    let segments = segments.strip_suffix('/').unwrap_or(segments).split('/');
    for (index, segment) in segments.enumerate().take_while(|_| !path.is_full()) {
        if path.must(
            !segment.is_empty(),
            format_args!("segment[{index}] may not be empty"),
        ) {
            for why in names::dns_subdomain(segment).iter() {
                path.invalid(format_args!("segment[{index}]: {why}"));
            }
        }
    }
}
