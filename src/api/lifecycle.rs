//! What the server's own controllers do about a CRD: accept its names, establish it, and empty it when it is deleted.

use std::sync::Arc;

use super::{Target, Write, kinds::custom_resource_definition as crd};
use crate::{
    log::{Collection, Verb},
    projection::{Version, View, definition_key},
    schema::{builtin, time},
    value::{Value, map},
};

/// The next writes that the server makes after `changed` was appended. Each of them may call for more.
pub(crate) fn follow_ups(head: &View, changed: &Version) -> Vec<Write> {
    let collection = &changed.key().collection;
    let definition = if *collection == Collection::DEFINITIONS {
        head.get(changed.key())
    } else if !changed.exists() {
        head.get(&definition_key(&collection.group, &collection.resource)).filter(|crd| is_deleted(crd))
    } else {
        None
    };
    definition.map_or(Vec::new(), |definition| {
        if is_deleted(&definition) { empty(head, &definition, changed) } else { establish(&definition) }
    })
}

fn is_deleted(version: &Version) -> bool {
    !version.metadata()["deletionTimestamp"].is_null()
}

fn patch(definition: &Version, subresource: &str, patch: &Value) -> Vec<Write> {
    let resource = builtin::versions(&Collection::DEFINITIONS.group, &Collection::DEFINITIONS.resource).next();
    let target =
        resource.map(|resource| Target::new(resource, "", &definition.key().name).with_subresource(subresource));
    target.map(|target| Write::by_server(target, Verb::MergePatch, patch)).into_iter().collect()
}

/// The write that gives a CRD this status, unless it has it.
fn set_status(definition: &Version, change: impl FnOnce(&mut Value, &str)) -> Vec<Write> {
    let mut object = definition.bare();
    change(&mut object, &time::format(definition.event.time));
    if Some(&object["status"]) == definition.parts.status.as_ref() {
        return Vec::new();
    }
    let mut status = object["status"].clone();
    // A merge patch keeps what it does not mention.
    for list in ["acceptedNames.shortNames", "acceptedNames.categories"] {
        status.slot(list);
    }
    patch(definition, "status", &map! {"status" => status})
}

fn establish(definition: &Version) -> Vec<Write> {
    set_status(definition, |object, now| {
        object.set("status.acceptedNames", object.at("spec.names").clone());
        crd::set_condition(object, now, ["NamesAccepted", "True", "NoConflicts", "no conflicts found"]);
        crd::set_condition(
            object,
            now,
            ["Established", "True", "InitialNamesAccepted", "the initial names have been accepted"],
        );
    })
}

fn empty(head: &View, definition: &Version, changed: &Version) -> Vec<Write> {
    let finalizers = definition.metadata()["finalizers"].items();
    if !finalizers.iter().any(|name| name == crd::CLEANUP) {
        return Vec::new();
    }
    let resource = definition.definition().versions.first();
    let instances = resource.map_or(Vec::new(), |resource| head.list(&super::collection_of(resource), ""));
    let Some(resource) = resource.filter(|_| !instances.is_empty()) else {
        let others: Value = finalizers.iter().filter(|name| *name != crd::CLEANUP).collect();
        return patch(definition, "", &map! {"metadata" => map! {"finalizers" => others}});
    };
    let condition = ["Terminating", "True", "InstanceDeletionInProgress", "CustomResource deletion is in progress"];
    let announcement = set_status(definition, |object, now| crd::set_condition(object, now, condition));
    // Only the announcement's own follow-up deletes, so that each object is deleted once.
    if !announcement.is_empty() || changed.revision != definition.revision {
        return announcement;
    }
    let delete = |instance: &Arc<Version>| {
        Write::by_server(
            Target::new(resource, &instance.key().namespace, &instance.key().name),
            Verb::Delete,
            &Value::Null,
        )
    };
    instances.iter().filter(|instance| !is_deleted(instance)).map(delete).collect()
}
