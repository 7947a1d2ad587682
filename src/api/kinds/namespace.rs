//! Namespace.

use crate::{
    api::{
        Status,
        kind::{Deletion, Kind, Part, Rerun},
    },
    schema::check::{Check, metadata, names},
    value::Value,
};

pub(super) static KIND: Kind = Kind {
    defaults: &[
        ("core.v1.Namespace", label_with_name),
        ("core.v1.NamespaceStatus", |status| status.fill("phase", "Active")),
    ],
    prepare: |_, namespace, old| {
        label_with_name(namespace);
        match old {
            Some(old) => namespace.copy_from(old, "spec.finalizers"),
            None => {
                namespace.set("status.phase", "Active");
                if !namespace.at("spec.finalizers").items().iter().any(|name| name == "kubernetes") {
                    namespace.push("spec.finalizers", "kubernetes");
                }
            }
        }
        Ok(())
    },
    name: names::dns_label,
    validate,
    parts: &[
        Part { validate: validate_status, ..Part::STATUS },
        Part { name: "finalize", restores: &["status"], unowned: &["status"], validate, ..Part::STATUS },
    ],
    deletion: Deletion {
        returns_object: true,
        terminate: Some(|tx, namespace, _| {
            if ["default", "kube-system", "kube-public"].contains(&tx.write.target.name.as_str()) {
                return Err(Status::forbidden(tx.write.target.named(), "this namespace may not be deleted"));
            }
            namespace.set("status.phase", "Terminating");
            Ok(())
        }),
        is_held: |namespace| !namespace.at("spec.finalizers").is_empty(),
        ..Deletion::PLAIN
    },
    selectable: &[("status.phase", "status.phase", "")],
    reruns: Rerun::METADATA_THEN_CHANGE,
    ..Kind::PLAIN
};

fn validate(root: Check) {
    let finalizers = root.at("spec.finalizers");
    // Only the finalize subresource says which item is at fault.
    finalizers
        .items()
        .for_each(|name| metadata::finalizer(if root.old().is_none() { name.shown_as("") } else { name }));
}

fn validate_status(root: Check) {
    let phase = root.at("status.phase").shown_as("status.Phase");
    if root.value.at("metadata.deletionTimestamp").is_null() {
        phase.must(phase.text() == "Active", "may only be 'Active' if `deletionTimestamp` is empty");
    } else {
        phase.must(phase.text() == "Terminating", "may only be 'Terminating' if `deletionTimestamp` is not empty");
    }
}

fn label_with_name(namespace: &mut Value) {
    let name = namespace.at("metadata.name").clone();
    if !name.is_empty() {
        namespace.slot("metadata.labels").map_mut().insert("kubernetes.io/metadata.name", name);
    }
}
