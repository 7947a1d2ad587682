//! The rules of each kind, one file for each.

mod config_map;
mod custom_resource;
pub(super) mod custom_resource_definition;
mod default_class;
mod deployment;
mod endpoints;
mod namespace;
mod node;
mod persistent_volume_claim;
mod pod;
mod pod_template;
mod resource_quota;
mod secret;
mod service;
mod service_account;

use std::sync::LazyLock;

pub(super) use custom_resource::validate as validate_custom;
use rustc_hash::FxHashMap;

use super::kind::Kind;
use crate::{log::Collection, schema::Resource};

/// By `apiVersion` and plural, in that order. A resource that is not listed is [`Kind::PLAIN`].
#[rustfmt::skip]
static KINDS: &[(&str, &str, &Kind)] = &[
    ("apiextensions.k8s.io/v1", "customresourcedefinitions", &custom_resource_definition::KIND),
    ("apps/v1", "deployments", &deployment::KIND),
    ("v1", "configmaps", &config_map::KIND),
    ("v1", "endpoints", &endpoints::KIND),
    ("v1", "namespaces", &namespace::KIND),
    ("v1", "nodes", &node::KIND),
    ("v1", "persistentvolumeclaims", &persistent_volume_claim::KIND),
    ("v1", "pods", &pod::KIND),
    ("v1", "podtemplates", &pod_template::KIND),
    ("v1", "resourcequotas", &resource_quota::KIND),
    ("v1", "secrets", &secret::KIND),
    ("v1", "serviceaccounts", &service_account::KIND),
    ("v1", "services", &service::KIND),
];

static BY_NAME: LazyLock<FxHashMap<(&str, &str), &Kind>> =
    LazyLock::new(|| KINDS.iter().map(|(api_version, plural, kind)| ((*api_version, *plural), *kind)).collect());

pub(super) fn all() -> impl Iterator<Item = &'static Kind> {
    KINDS.iter().map(|(.., kind)| *kind)
}

pub(super) fn of(resource: &Resource) -> &'static Kind {
    if resource.custom.is_some() {
        return &custom_resource::KIND;
    }
    let by_name: &FxHashMap<(&str, &str), &'static Kind> = &BY_NAME;
    by_name.get(&(resource.api_version.as_str(), resource.plural.as_str())).copied().unwrap_or(&Kind::PLAIN)
}

/// Where a resource's objects are stored.
pub(crate) fn collection_of(resource: &Resource) -> Collection {
    let group = of(resource)
        .conversion
        .as_ref()
        .map_or_else(|| resource.group.clone(), |conversion| conversion.stored_as.0.into());
    Collection { group, resource: resource.plural.clone() }
}

pub(super) fn deprecation(resource: &Resource) -> Option<String> {
    match &resource.custom {
        Some(custom) => custom_resource::deprecation(resource, custom),
        None => of(resource).deprecation.map(str::to_owned),
    }
}

/// The kinds that other servers inside kube-apiserver serve take any qualified name as a finalizer.
pub(super) fn needs_qualified_finalizers(resource: &Resource) -> bool {
    !matches!(resource.group.as_str(), "apiextensions.k8s.io" | "apiregistration.k8s.io")
}
