//! The columns of each built-in resource.
//!
//! Upstream: `pkg/printers/internalversion`.

use std::collections::BTreeSet;

use super::{column::*, network, pod, workloads};
use crate::{
    api::selector::LabelSelector,
    schema::{Resource, custom::crd::has_condition},
    value::Value,
};

pub(super) const DEFAULT: &[Column] = &[
    NAME,
    text("Created At", "metadata.creationTimestamp").typed("date"),
];

pub(super) fn columns(resource: &Resource) -> Option<&'static [Column]> {
    match resource.plural.as_str() {
        "customresourcedefinitions" if resource.release.since(37) => Some(DEFINITION),
        "serviceaccounts" if resource.release.since(35) => Some(&[NAME, AGE]),
        plural => TABLES
            .iter()
            .find(|(name, _)| *name == plural)
            .map(|(_, columns)| *columns),
    }
}

#[rustfmt::skip]
static TABLES: &[(&str, &[Column])] = &[
    ("apiservices", &[NAME, computed("Service", api_service).or("Local"), computed("Available", availability), AGE]),
    ("certificatesigningrequests", SIGNING_REQUEST),
    ("clusterrolebindings", ROLE_BINDING),
    ("clustertrustbundles", &[NAME, text("SignerName", "spec.signerName").or(NONE)]),
    ("configmaps", &[NAME, computed_value("Data", config_keys), AGE]),
    ("controllerrevisions", workloads::CONTROLLER_REVISION),
    ("cronjobs", workloads::CRON_JOB),
    ("csidrivers", CSI_DRIVER),
    ("csinodes", &[NAME, size("Drivers", "spec.drivers").integer(), AGE]),
    ("daemonsets", workloads::DAEMON_SET),
    ("deployments", workloads::DEPLOYMENT),
    ("deviceclasses", &[NAME, AGE]),
    ("devicetaintrules", TAINT_RULE),
    ("endpoints", network::ENDPOINTS),
    ("endpointslices", network::ENDPOINT_SLICE),
    ("events", EVENT),
    ("flowschemas", FLOW_SCHEMA),
    ("horizontalpodautoscalers", workloads::AUTOSCALER),
    ("ingressclasses", network::INGRESS_CLASS),
    ("ingresses", network::INGRESS),
    ("ipaddresses", network::IP_ADDRESS),
    ("jobs", workloads::JOB),
    ("leasecandidates", LEASE_CANDIDATE),
    ("leases", &[NAME, text("Holder", "spec.holderIdentity"), AGE]),
    ("mutatingadmissionpolicies", &[NAME, size("Mutations", "spec.mutations").integer(), PARAM_KIND, AGE]),
    ("mutatingadmissionpolicybindings", POLICY_BINDING),
    ("mutatingwebhookconfigurations", WEBHOOKS),
    ("namespaces", &[NAME, text("Status", "status.phase"), AGE]),
    ("networkpolicies", &[NAME, selector("Pod-Selector", "spec.podSelector"), AGE]),
    ("nodes", NODE),
    ("persistentvolumeclaims", VOLUME_CLAIM),
    ("persistentvolumes", VOLUME),
    ("podcertificaterequests", POD_CERTIFICATE_REQUEST),
    ("poddisruptionbudgets", workloads::DISRUPTION_BUDGET),
    ("pods", pod::POD),
    ("podtemplates", workloads::POD_TEMPLATE),
    ("priorityclasses", PRIORITY_CLASS),
    ("prioritylevelconfigurations", PRIORITY_LEVEL),
    ("replicasets", workloads::REPLICA_SET),
    ("replicationcontrollers", workloads::REPLICATION_CONTROLLER),
    ("resourceclaims", &[NAME, computed("State", claim_state), AGE]),
    ("resourceclaimtemplates", &[NAME, AGE]),
    ("resourcequotas", &[NAME, computed("Request", |row| usage(row, false)), computed("Limit", |row| usage(row, true)), AGE]),
    ("resourceslices", &[NAME, text("Node", "spec.nodeName"), text("Driver", "spec.driver"), text("Pool", "spec.pool.name"), AGE]),
    ("rolebindings", ROLE_BINDING),
    ("runtimeclasses", &[NAME, text("Handler", "handler"), AGE]),
    ("secrets", &[NAME, text("Type", "type"), size("Data", "data"), AGE]),
    ("serviceaccounts", &[NAME, size("Secrets", "secrets"), AGE]),
    ("servicecidrs", &[NAME, text("CIDRs", "spec.cidrs"), AGE]),
    ("services", network::SERVICE),
    ("statefulsets", workloads::STATEFUL_SET),
    ("storageclasses", STORAGE_CLASS),
    ("storageversionmigrations", MIGRATION),
    ("validatingadmissionpolicies", &[NAME, size("Validations", "spec.validations").integer(), PARAM_KIND, AGE]),
    ("validatingadmissionpolicybindings", POLICY_BINDING),
    ("validatingwebhookconfigurations", WEBHOOKS),
    ("volumeattachments", VOLUME_ATTACHMENT),
    ("volumeattributesclasses", &[NAME, text("DriverName", "driverName"), AGE]),
];

const DEFINITION: &[Column] = &[
    NAME,
    text("Scope", "spec.scope"),
    computed("Versions", |crd| {
        let served = crd
            .list("spec.versions")
            .filter(|it| it["served"].is_true());
        let label = |version: &Value| {
            let mark = if version["storage"].is_true() {
                "(storage)"
            } else {
                ""
            };
            [version["name"].text(), mark].concat()
        };
        join(BTreeSet::from_iter(served.map(label)).iter(), ",")
    }),
    text("Created At", "metadata.creationTimestamp").typed("date"),
    text("Group", "spec.group").wide(),
    text("Kind", "spec.names.kind").wide(),
    text("ShortNames", "spec.names.shortNames").wide(),
    computed_value("Established", |crd| {
        has_condition(crd, "Established").into()
    })
    .typed("boolean")
    .wide(),
];

const WEBHOOKS: &[Column] = &[NAME, size("Webhooks", "webhooks").integer(), AGE];

const PARAM_KIND: Column = computed("ParamKind", |row| {
    row.joined(&["spec.paramKind.apiVersion", "spec.paramKind.kind"], "/")
})
.or(UNSET);

const POLICY_BINDING: &[Column] = &[
    NAME,
    text("PolicyName", "spec.policyName"),
    computed("ParamRef", parameters).or(UNSET),
    AGE,
];

const TAINT_RULE: &[Column] = &[
    NAME,
    text("Key", "spec.taint.key"),
    text("Value", "spec.taint.value"),
    text("Effect", "spec.taint.effect"),
    since("TimeAdded", "spec.taint.timeAdded"),
    AGE,
];

const LEASE_CANDIDATE: &[Column] = &[
    NAME,
    text("LeaseName", "spec.leaseName"),
    text("BinaryVersion", "spec.binaryVersion"),
    text("EmulationVersion", "spec.emulationVersion"),
    AGE,
];

const POD_CERTIFICATE_REQUEST: &[Column] = &[
    NAME,
    text("PodName", "spec.podName"),
    text("ServiceAccountName", "spec.serviceAccountName"),
    text("NodeName", "spec.nodeName"),
    text("SignerName", "spec.signerName"),
    computed("State", |row| {
        last_holding(row, ["Issued", "Denied", "Failed"])
    })
    .or("Pending"),
    labels(
        "UnverifiedUserAnnotations",
        "spec.unverifiedUserAnnotations",
    ),
];

const MIGRATION: &[Column] = &[
    text("Name", "metadata.name"),
    computed("Resource", |row| {
        row.joined(&["spec.resource.resource", "spec.resource.group"], ".")
    }),
    computed("Status", |row| {
        last_holding(row, ["Running", "Failed", "Succeeded"])
    })
    .or("Unknown"),
];

/// The type of the last of these conditions that is true.
fn last_holding(row: &Row, types: [&str; 3]) -> String {
    let holds = |it: &&Value| it["status"] == "True" && types.contains(&it["type"].text());
    let last = row.list("status.conditions").rfind(holds);
    last.map_or("", |it| it["type"].text()).to_owned()
}

const EVENT: &[Column] = &[
    computed_value("Last Seen", |event| {
        event
            .since(event.first(&[
                "series.lastObservedTime",
                "lastTimestamp",
                "firstTimestamp",
                "eventTime",
            ]))
            .into()
    })
    .or(UNKNOWN),
    text("Type", "type"),
    text("Reason", "reason"),
    computed("Object", |event| {
        let kind = event.str("involvedObject.kind").to_lowercase();
        join(
            [kind.as_str()]
                .into_iter()
                .chain(event.nested("involvedObject.name").as_str()),
            "/",
        )
    }),
    text("Subobject", "involvedObject.fieldPath").wide(),
    computed("Source", |event| {
        let instance = event.first(&["source.host", "reportingInstance"]).as_str();
        join(
            [event
                .first(&["source.component", "reportingComponent"])
                .text()]
            .into_iter()
            .chain(instance),
            ", ",
        )
    })
    .wide(),
    computed("Message", |event| event.str("message").trim().into()),
    computed_value("First Seen", |event| {
        event
            .since(event.first(&["firstTimestamp", "eventTime"]))
            .into()
    })
    .or(UNKNOWN)
    .wide(),
    computed_value("Count", |event| {
        event
            .first(&["series.count", "count"])
            .as_int()
            .unwrap_or(1)
            .into()
    })
    .wide(),
    NAME.wide(),
];

const NODE: &[Column] = &[
    NAME,
    computed("Status", node_status),
    computed("Roles", node_roles).or(NONE),
    AGE,
    text("Version", "status.nodeInfo.kubeletVersion"),
    computed("Internal-IP", |node| node_address(node, "InternalIP"))
        .or(NONE)
        .wide(),
    computed("External-IP", |node| node_address(node, "ExternalIP"))
        .or(NONE)
        .wide(),
    text("OS-Image", "status.nodeInfo.osImage")
        .or(UNKNOWN)
        .wide(),
    computed("Kernel-Version", |node| {
        let info = node.nested("status.nodeInfo");
        let kernel = Some(info["kernelVersion"].text()).filter(|it| !it.is_empty());
        let kernel = kernel.unwrap_or(UNKNOWN);
        match info["architecture"].text() {
            "" => kernel.into(),
            _ if !node.release.since(36) => kernel.into(),
            architecture => format!("{kernel} ({architecture})"),
        }
    })
    .wide(),
    text(
        "Container-Runtime",
        "status.nodeInfo.containerRuntimeVersion",
    )
    .or(UNKNOWN)
    .wide(),
];

const VOLUME_STATUS: Column = computed("Status", |row| {
    if row.is_terminating() {
        "Terminating"
    } else {
        row.str("status.phase")
    }
    .into()
});
const VOLUME_CLASS: Column = computed("StorageClass", |row| {
    plain(
        row.nested("metadata.annotations")
            .get("volume.beta.kubernetes.io/storage-class")
            .unwrap_or(row.nested("spec.storageClassName")),
    )
});
const VOLUME_ATTRIBUTES: Column =
    text("VolumeAttributesClass", "spec.volumeAttributesClassName").or(UNSET);
const VOLUME_MODE: Column = text("VolumeMode", "spec.volumeMode").or(UNSET).wide();

const VOLUME: &[Column] = &[
    NAME,
    text("Capacity", "spec.capacity.storage").or("0"),
    computed("Access Modes", |row| {
        access_modes(row.nested("spec.accessModes"))
    }),
    text("Reclaim Policy", "spec.persistentVolumeReclaimPolicy"),
    VOLUME_STATUS,
    computed("Claim", |row| {
        row.joined(&["spec.claimRef.namespace", "spec.claimRef.name"], "/")
    }),
    VOLUME_CLASS,
    VOLUME_ATTRIBUTES,
    text("Reason", "status.reason"),
    AGE,
    VOLUME_MODE,
];

const VOLUME_CLAIM: &[Column] = &[
    NAME,
    VOLUME_STATUS,
    text("Volume", "spec.volumeName"),
    computed_value("Capacity", |row| {
        row.has("spec.volumeName")
            .then(|| {
                row.nested("status.capacity.storage")
                    .as_str()
                    .unwrap_or("0")
            })
            .into()
    }),
    computed_value("Access Modes", |row| {
        row.has("spec.volumeName")
            .then(|| access_modes(row.nested("status.accessModes")))
            .into()
    }),
    VOLUME_CLASS,
    VOLUME_ATTRIBUTES,
    AGE,
    VOLUME_MODE,
];

const STORAGE_CLASS: &[Column] = &[
    computed("Name", storage_class_name).names(),
    text("Provisioner", "provisioner"),
    text("ReclaimPolicy", "reclaimPolicy"),
    text("VolumeBindingMode", "volumeBindingMode"),
    flag("AllowVolumeExpansion", "allowVolumeExpansion").typed("string"),
    AGE,
];

const VOLUME_ATTACHMENT: &[Column] = &[
    NAME,
    text("Attacher", "spec.attacher").names(),
    text("PV", "spec.source.persistentVolumeName"),
    text("Node", "spec.nodeName"),
    flag("Attached", "status.attached"),
    AGE,
];

const CSI_DRIVER: &[Column] = &[
    NAME,
    flag("AttachRequired", "spec.attachRequired"),
    flag("PodInfoOnMount", "spec.podInfoOnMount"),
    flag("StorageCapacity", "spec.storageCapacity"),
    each("TokenRequests", "spec.tokenRequests", "audience").or(UNSET),
    flag("RequiresRepublish", "spec.requiresRepublish"),
    text("Modes", "spec.volumeLifecycleModes").or(NONE),
    AGE,
];

const ROLE_BINDING: &[Column] = &[
    NAME,
    computed("Role", |row| {
        row.joined(&["roleRef.kind", "roleRef.name"], "/")
    }),
    AGE,
    computed("Users", |row| subjects(row, "User")).wide(),
    computed("Groups", |row| subjects(row, "Group")).wide(),
    computed("ServiceAccounts", |row| subjects(row, "ServiceAccount")).wide(),
];

const SIGNING_REQUEST: &[Column] = &[
    NAME,
    AGE,
    text("SignerName", "spec.signerName").or(NONE),
    text("Requestor", "spec.username"),
    computed_value("RequestedDuration", |row| {
        row.nested("spec.expirationSeconds")
            .as_int()
            .map(duration)
            .into()
    })
    .or(NONE),
    computed("Condition", signing_state),
];

const PRIORITY_CLASS: &[Column] = &[
    NAME,
    number("Value", "value").integer(),
    flag("Global-Default", "globalDefault"),
    AGE,
    text("PreemptionPolicy", "preemptionPolicy"),
];

const FLOW_SCHEMA: &[Column] = &[
    NAME,
    text("PriorityLevel", "spec.priorityLevelConfiguration.name"),
    number("MatchingPrecedence", "spec.matchingPrecedence"),
    text("DistinguisherMethod", "spec.distinguisherMethod.type").or(NONE),
    AGE,
    computed("MissingPL", |row| {
        plain(&row.condition("Dangling")["status"])
    })
    .or("?"),
];

const PRIORITY_LEVEL: &[Column] = &[
    NAME,
    text("Type", "spec.type"),
    field(
        "NominalConcurrencyShares",
        "spec.limited.nominalConcurrencyShares",
    )
    .or(NONE),
    field("Queues", "spec.limited.limitResponse.queuing.queues").or(NONE),
    field("HandSize", "spec.limited.limitResponse.queuing.handSize").or(NONE),
    field(
        "QueueLengthLimit",
        "spec.limited.limitResponse.queuing.queueLengthLimit",
    )
    .or(NONE),
    AGE,
];

fn api_service(row: &Row) -> String {
    row.joined(&["spec.service.namespace", "spec.service.name"], "/")
}

fn availability(row: &Row) -> String {
    let condition = row.condition("Available");
    match (
        condition["status"].as_str().unwrap_or("Unknown"),
        condition["reason"].as_str(),
    ) {
        (status @ "True", _) | (status, None) => status.into(),
        (status, Some(reason)) => format!("{status} ({reason})"),
    }
}

fn config_keys(row: &Row) -> Value {
    ((row["data"].entries().len() + row["binaryData"].entries().len()) as i64).into()
}

/// The words whose flags are set, between commas.
fn words(choices: &[(&str, bool)]) -> String {
    join(
        choices
            .iter()
            .filter(|(_, applies)| *applies)
            .map(|(word, _)| word),
        ",",
    )
}

fn node_status(node: &Row) -> String {
    let readiness = match node.condition("Ready")["status"].as_str() {
        None => "Unknown",
        Some("True") => "Ready",
        Some(_) => "NotReady",
    };
    words(&[
        (readiness, true),
        (
            "SchedulingDisabled",
            node.nested("spec.unschedulable").is_true(),
        ),
    ])
}

fn node_roles(node: &Row) -> String {
    let roles =
        node.nested("metadata.labels")
            .entries()
            .iter()
            .filter_map(|(key, value)| match key.as_str() {
                "kubernetes.io/role" => value.as_str(),
                key => key.strip_prefix("node-role.kubernetes.io/"),
            });
    join(
        roles
            .filter(|role| !role.is_empty())
            .collect::<BTreeSet<_>>(),
        ",",
    )
}

fn node_address(node: &Row, wanted: &str) -> String {
    plain(
        &node
            .list("status.addresses")
            .find(|address| address["type"] == wanted)
            .unwrap_or_default()["address"],
    )
}

fn access_modes(modes: &Value) -> String {
    let all = [
        ("RWO", "ReadWriteOnce"),
        ("ROX", "ReadOnlyMany"),
        ("RWX", "ReadWriteMany"),
        ("RWOP", "ReadWriteOncePod"),
    ];
    words(&all.map(|(short, long)| (short, modes.items().iter().any(|mode| mode == long))))
}

fn storage_class_name(class: &Row) -> String {
    let marks = [
        "storageclass.kubernetes.io/is-default-class",
        "storageclass.beta.kubernetes.io/is-default-class",
    ];
    let is_default = marks
        .into_iter()
        .any(|mark| class.nested("metadata.annotations")[mark] == "true");
    [
        class.str("metadata.name"),
        if is_default { " (default)" } else { "" },
    ]
    .concat()
}

fn subjects(binding: &Row, kind: &str) -> String {
    let name = |subject: &Value| match subject["name"].text() {
        name if kind == "ServiceAccount" => format!("{}/{name}", subject["namespace"].text()),
        name => name.to_owned(),
    };
    join(
        binding
            .list("subjects")
            .filter(|subject| subject["kind"] == kind)
            .map(name),
        ", ",
    )
}

fn signing_state(request: &Row) -> String {
    let has = |condition: &&str| !request.condition(condition).is_null();
    let verdict = ["Denied", "Approved"]
        .into_iter()
        .find(has)
        .unwrap_or("Pending");
    words(&[
        (verdict, true),
        ("Failed", has(&"Failed")),
        ("Issued", request.has("status.certificate")),
    ])
}

fn claim_state(claim: &Row) -> String {
    let is_allocated = claim.has("status.allocation");
    words(&[
        ("deleted", claim.is_terminating()),
        ("pending", !is_allocated && !claim.is_terminating()),
        ("allocated", is_allocated),
        ("reserved", is_allocated && claim.has("status.reservedFor")),
    ])
}

fn usage(quota: &Row, of_limits: bool) -> String {
    let used = |name: &str| quota.nested("status.used")[name].as_str().unwrap_or("0");
    let hard = quota
        .nested("status.hard")
        .entries()
        .iter()
        .filter(|(name, _)| name.starts_with("limits.") == of_limits);
    join(
        hard.map(|(name, most)| format!("{name}: {}/{}", used(name), most.text())),
        ", ",
    )
}

fn parameters(binding: &Row) -> String {
    let reference = binding.nested("spec.paramRef");
    match reference["name"].as_str() {
        Some(name) => format!("{}/{name}", reference["namespace"].as_str().unwrap_or("*")),
        None => LabelSelector::from_object(&reference["selector"]).to_string(),
    }
}
