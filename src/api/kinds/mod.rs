//! The rules of each kind, one file for each.
//!
//! Each names the upstream packages that it answers to, which are the ones to compare with a new
//! release. A path with no host is in `k8s.io/kubernetes`. A kind's defaults are in its group's
//! versioned package, such as `pkg/apis/apps/v1`. A file in a kind's folder that names no package
//! answers to those of its `mod.rs`.

mod access_review;
mod admission_policy;
mod api_service;
mod certificate_signing_request;
mod cluster_trust_bundle;
mod config_map;
mod controller_revision;
mod cron_job;
mod csi_driver;
mod csi_node;
mod csi_storage_capacity;
mod custom_resource;
pub(super) mod custom_resource_definition;
mod daemon_set;
mod deployment;
mod device;
mod endpoint_slice;
mod endpoints;
mod event;
mod flow_control;
mod gated;
mod horizontal_pod_autoscaler;
mod ingress;
mod ingress_class;
mod ip_address;
mod job;
mod lease;
mod lease_candidate;
mod limit_range;
mod mutating_policy;
mod namespace;
mod network_policy;
mod node;
mod persistent_volume;
mod persistent_volume_claim;
mod pod;
mod pod_certificate_request;
mod pod_disruption_budget;
mod pod_template;
mod priority_class;
mod replica_set;
mod replication_controller;
mod resource_quota;
mod role;
mod role_binding;
mod runtime_class;
mod secret;
mod service;
mod service_account;
mod service_cidr;
mod stateful_set;
mod storage_class;
mod storage_version_migration;
mod token;
mod volume_attachment;
mod volume_attributes_class;
mod volume_source;
mod webhook_configuration;
mod workload;

pub(super) use self::{
    ingress::CLASS_ANNOTATION as INGRESS_CLASS_ANNOTATION,
    persistent_volume_claim::class_of as storage_class_of,
};
pub(crate) use cron_job::schedule::Schedule;
pub(crate) use job::indexes::parse as parse_indexes;

use std::sync::LazyLock;

pub(super) use custom_resource::validate as validate_custom;
pub(super) use gated::{drop_gated_fields, fill_gated_defaults};
pub(super) use pod::{
    containers, is_pod_level, is_semantically_equal, is_sidecar, qos_class, totals,
};
use rustc_hash::FxHashMap;

use super::strategy::{Strategy, When};
use crate::{
    log::Collection,
    schema::{FeatureGates, Resource},
};

/// By `apiVersion` and plural, in that order. An alpha or beta version has the strategy of `v1`,
/// and any other resource that is not listed is [`Strategy::PLAIN`].
#[rustfmt::skip]
static STRATEGIES: &[(&str, &str, &Strategy)] = &[
    ("admissionregistration.k8s.io/v1", "mutatingadmissionpolicies", &mutating_policy::STRATEGY),
    ("admissionregistration.k8s.io/v1", "mutatingadmissionpolicybindings", &mutating_policy::BINDING),
    ("admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations", &webhook_configuration::MUTATING),
    ("admissionregistration.k8s.io/v1", "validatingadmissionpolicies", &admission_policy::STRATEGY),
    ("admissionregistration.k8s.io/v1", "validatingadmissionpolicybindings", &admission_policy::BINDING),
    ("admissionregistration.k8s.io/v1", "validatingwebhookconfigurations", &webhook_configuration::VALIDATING),
    ("apiextensions.k8s.io/v1", "customresourcedefinitions", &custom_resource_definition::STRATEGY),
    ("apiregistration.k8s.io/v1", "apiservices", &api_service::STRATEGY),
    ("apps/v1", "controllerrevisions", &controller_revision::STRATEGY),
    ("apps/v1", "daemonsets", &daemon_set::STRATEGY),
    ("apps/v1", "deployments", &deployment::STRATEGY),
    ("apps/v1", "replicasets", &replica_set::STRATEGY),
    ("apps/v1", "statefulsets", &stateful_set::STRATEGY),
    ("authentication.k8s.io/v1", "selfsubjectreviews", &token::SELF_REVIEW),
    ("authentication.k8s.io/v1", "tokenreviews", &token::REVIEW),
    ("authorization.k8s.io/v1", "localsubjectaccessreviews", &access_review::ACCESS),
    ("authorization.k8s.io/v1", "selfsubjectaccessreviews", &access_review::ACCESS),
    ("authorization.k8s.io/v1", "selfsubjectrulesreviews", &access_review::RULES),
    ("authorization.k8s.io/v1", "subjectaccessreviews", &access_review::ACCESS),
    ("autoscaling/v1", "horizontalpodautoscalers", &horizontal_pod_autoscaler::V1),
    ("autoscaling/v2", "horizontalpodautoscalers", &horizontal_pod_autoscaler::STRATEGY),
    ("batch/v1", "cronjobs", &cron_job::STRATEGY),
    ("batch/v1", "jobs", &job::STRATEGY),
    ("certificates.k8s.io/v1", "certificatesigningrequests", &certificate_signing_request::STRATEGY),
    ("certificates.k8s.io/v1", "clustertrustbundles", &cluster_trust_bundle::STRATEGY),
    ("certificates.k8s.io/v1", "podcertificaterequests", &pod_certificate_request::STRATEGY),
    ("coordination.k8s.io/v1", "leasecandidates", &lease_candidate::STRATEGY),
    ("coordination.k8s.io/v1", "leases", &lease::STRATEGY),
    ("discovery.k8s.io/v1", "endpointslices", &endpoint_slice::STRATEGY),
    ("events.k8s.io/v1", "events", &event::STRATEGY),
    ("flowcontrol.apiserver.k8s.io/v1", "flowschemas", &flow_control::SCHEMA),
    ("flowcontrol.apiserver.k8s.io/v1", "prioritylevelconfigurations", &flow_control::PRIORITY_LEVEL),
    ("networking.k8s.io/v1", "ingressclasses", &ingress_class::STRATEGY),
    ("networking.k8s.io/v1", "ingresses", &ingress::STRATEGY),
    ("networking.k8s.io/v1", "ipaddresses", &ip_address::STRATEGY),
    ("networking.k8s.io/v1", "networkpolicies", &network_policy::STRATEGY),
    ("networking.k8s.io/v1", "servicecidrs", &service_cidr::STRATEGY),
    ("node.k8s.io/v1", "runtimeclasses", &runtime_class::STRATEGY),
    ("policy/v1", "poddisruptionbudgets", &pod_disruption_budget::STRATEGY),
    ("rbac.authorization.k8s.io/v1", "clusterrolebindings", &role_binding::CLUSTER_KIND),
    ("rbac.authorization.k8s.io/v1", "clusterroles", &role::STRATEGY),
    ("rbac.authorization.k8s.io/v1", "rolebindings", &role_binding::STRATEGY),
    ("rbac.authorization.k8s.io/v1", "roles", &role::STRATEGY),
    ("resource.k8s.io/v1", "deviceclasses", &device::CLASS),
    ("resource.k8s.io/v1", "devicetaintrules", &device::TAINT_RULE),
    ("resource.k8s.io/v1", "resourceclaims", &device::CLAIM),
    ("resource.k8s.io/v1", "resourceclaimtemplates", &device::CLAIM_TEMPLATE),
    ("resource.k8s.io/v1", "resourceslices", &device::SLICE),
    ("resource.k8s.io/v1beta1", "resourceclaims", &device::v1beta1::CLAIM),
    ("resource.k8s.io/v1beta1", "resourceclaimtemplates", &device::v1beta1::CLAIM_TEMPLATE),
    ("resource.k8s.io/v1beta1", "resourceslices", &device::v1beta1::SLICE),
    ("scheduling.k8s.io/v1", "priorityclasses", &priority_class::STRATEGY),
    ("storage.k8s.io/v1", "csidrivers", &csi_driver::STRATEGY),
    ("storage.k8s.io/v1", "csinodes", &csi_node::STRATEGY),
    ("storage.k8s.io/v1", "csistoragecapacities", &csi_storage_capacity::STRATEGY),
    ("storage.k8s.io/v1", "storageclasses", &storage_class::STRATEGY),
    ("storage.k8s.io/v1", "volumeattachments", &volume_attachment::STRATEGY),
    ("storage.k8s.io/v1", "volumeattributesclasses", &volume_attributes_class::STRATEGY),
    ("storagemigration.k8s.io/v1", "storageversionmigrations", &storage_version_migration::STRATEGY),
    ("v1", "bindings", &pod::BINDINGS),
    ("v1", "configmaps", &config_map::STRATEGY),
    ("v1", "endpoints", &endpoints::STRATEGY),
    ("v1", "events", &event::CORE),
    ("v1", "limitranges", &limit_range::STRATEGY),
    ("v1", "namespaces", &namespace::STRATEGY),
    ("v1", "nodes", &node::STRATEGY),
    ("v1", "persistentvolumeclaims", &persistent_volume_claim::STRATEGY),
    ("v1", "persistentvolumes", &persistent_volume::STRATEGY),
    ("v1", "pods", &pod::STRATEGY),
    ("v1", "podtemplates", &pod_template::STRATEGY),
    ("v1", "replicationcontrollers", &replication_controller::STRATEGY),
    ("v1", "resourcequotas", &resource_quota::STRATEGY),
    ("v1", "secrets", &secret::STRATEGY),
    ("v1", "serviceaccounts", &service_account::STRATEGY),
    ("v1", "services", &service::STRATEGY),
];

static BY_NAME: LazyLock<FxHashMap<(&str, &str), &Strategy>> = LazyLock::new(|| {
    STRATEGIES
        .iter()
        .map(|(api_version, plural, kind)| ((*api_version, *plural), *kind))
        .collect()
});

pub(super) fn all() -> impl Iterator<Item = &'static Strategy> {
    STRATEGIES.iter().map(|(.., kind)| *kind)
}

pub(super) fn of(resource: &Resource) -> &'static Strategy {
    if resource.custom.is_some() {
        return &custom_resource::STRATEGY;
    }
    let by_name: &FxHashMap<(&str, &str), &'static Strategy> = &BY_NAME;
    let find = |api_version: &str| by_name.get(&(api_version, &resource.plural)).copied();
    find(&resource.api_version)
        .or_else(|| find(&format!("{}/v1", resource.group)))
        .unwrap_or(&Strategy::PLAIN)
}

/// The strategy that writes follow in a cluster with these gates.
pub(super) fn under(resource: &Resource, gates: &FeatureGates) -> &'static Strategy {
    let strategy = of(resource);
    match strategy.later {
        Some((When::Since(minor), later)) if gates.release.since(minor) => later,
        Some((When::Enabled(gate), later)) if gates.is_enabled(gate) => later,
        _ => strategy,
    }
}

/// Where a resource's objects are stored.
pub(crate) fn collection_of(resource: &Resource) -> Collection {
    let group = of(resource).conversion.as_ref().map_or_else(
        || resource.group.clone(),
        |conversion| conversion.stored_as.0.into(),
    );
    Collection {
        group,
        resource: resource.plural.clone(),
    }
}

pub(super) fn deprecation(resource: &Resource) -> Option<String> {
    match &resource.custom {
        Some(custom) => custom_resource::deprecation(resource, custom),
        None => resource.deprecation.as_deref().map(str::to_owned),
    }
}

/// The other kinds take any qualified name as a finalizer.
pub(super) fn needs_qualified_finalizers(resource: &Resource) -> bool {
    let lax = [
        "admissionregistration.k8s.io",
        "apiextensions.k8s.io",
        "apiregistration.k8s.io",
        "coordination.k8s.io",
    ];
    !lax.contains(&resource.group.as_str())
        && (resource.group.as_str(), resource.plural.as_str()) != ("", "events")
}
