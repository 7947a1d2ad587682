//! Nothing is written in a namespace that is missing, or created in one that is terminating.
//!
//! Upstream: `k8s.io/apiserver/pkg/admission/plugin/namespace/lifecycle`.

use super::{Attributes, Operation, Plugin};
use crate::{
    api::{Status, Transaction, auth},
    log::Collection,
};

pub(super) static PLUGIN: Plugin = Plugin {
    name: "NamespaceLifecycle",
    admit: Some(admit),
    validate: None,
};

fn admit(tx: &mut Transaction, attributes: &mut Attributes) -> Result<(), Status> {
    let target = &tx.write.target;
    let is_create = attributes.operation == Operation::Create;
    let is_exempt = attributes.operation == Operation::Delete
        || (attributes.operation == Operation::Update && tx.view.release().since(37))
        || auth::is_review(target);
    if is_exempt || !target.resource.namespaced {
        return Ok(());
    }
    let name = &target.namespace;
    let namespace = tx.get(&Collection::NAMESPACES.key("", name));
    let namespace = namespace.ok_or_else(|| Status::not_found(("", "namespaces", name)))?;
    if is_create && namespace.at("status.phase") == "Terminating" {
        let why = format!(
            "unable to create new content in namespace {name} because it is being terminated"
        );
        let cause = format!("namespace {name} is being terminated");
        return Err(attributes.forbidden(tx, why).with_cause(
            "NamespaceTerminating",
            "metadata.namespace",
            &cause,
        ));
    }
    Ok(())
}
