//! Which webhooks a write is sent to, and in which version.

use super::GROUP;
use crate::{
    api::{
        Status, Transaction,
        admission::{
            VersionedAttributes,
            conditions::{self, Inputs},
            matching::{ignores_failure, is_selected, matched_resource},
            versioned,
        },
        auth,
    },
    log::Collection,
    value::{Value, go_quote},
};

/// The webhooks of all configurations of one kind, in the order in which they are called.
pub(super) fn webhooks(tx: &Transaction, configurations: &Collection) -> Vec<Value> {
    // No webhook may lock users out of the configurations themselves, or out of reviews.
    let target = &tx.write.target;
    let gates = &tx.view.profile().gates;
    if target.resource.group == GROUP
        || (auth::is_review(target) && gates.is_enabled("ExcludeAdmissionWebhookVirtualResources"))
    {
        return Vec::new();
    }
    tx.view
        .list(configurations, "")
        .iter()
        .flat_map(|it| it.at("webhooks").items().iter().cloned())
        .collect()
}

/// The resource that `webhook` is to see the write as, and the objects as that serves them, if it
/// is to see it.
pub(super) fn select(
    tx: &Transaction,
    webhook: &Value,
    write: &VersionedAttributes,
) -> Result<Option<VersionedAttributes>, Status> {
    let Some(resource) = matched_resource(tx, webhook, "rules", write.operation, &write.object)
    else {
        return Ok(None);
    };
    if !is_selected(tx, webhook, &write.object, &write.old)? {
        return Ok(None);
    }
    let seen = write.seen_as(tx, resource)?;
    let holds = if webhook["matchConditions"].is_empty() {
        Ok(true)
    } else {
        let expressions = conditions::compiled(webhook["name"].text(), webhook);
        Inputs::new(tx, &seen).hold(&expressions, &Value::Null)
    };
    match holds {
        Ok(true) => check_dry_run(tx, webhook).map(|()| Some(seen)),
        Ok(false) => Ok(None),
        Err(_) if ignores_failure(webhook) => Ok(None),
        Err(why) => Err(Status::forbidden(
            tx.write
                .target
                .resource
                .named(versioned::name(tx, &seen.object)),
            why,
        )),
    }
}

/// Only a fixture or a recording can have side effects of the kinds that v1 no longer takes.
fn check_dry_run(tx: &Transaction, webhook: &Value) -> Result<(), Status> {
    if tx.dry_run && matches!(webhook["sideEffects"].text(), "Some" | "Unknown") {
        let name = go_quote(webhook["name"].text());
        return Err(Status::bad_request(format_args!(
            "admission webhook {name} does not support dry run"
        )));
    }
    Ok(())
}
