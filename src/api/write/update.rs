//! Replacing, patching or applying an object, one of its parts, or its scale.

use super::{
    create, object_meta,
    propose::{self, Owned},
    size,
    validate::validate,
};
use crate::{
    api::{
        Reply, Status, Transaction,
        admission::{self, Attributes},
        auth, kinds, present, scale,
        strategy::Generation,
    },
    fields::{self, Ownership},
    log::Verb,
    projection::{StoredObject, Version},
    schema::check::{FieldError, Reason, Report, metadata, names},
    value::{Map, Value},
};

pub(super) fn update(tx: &mut Transaction) -> Result<Reply, Status> {
    let target = &tx.write.target;
    let Some(stored) = tx.live() else {
        let may_create = tx.write.verb == Verb::Apply
            || (tx.write.verb == Verb::Update
                && kinds::of(&target.resource).allow_create_on_update);
        if !may_create || !target.subresource.is_empty() {
            if tx.write.verb == Verb::Update {
                proposal(tx, None)?;
            }
            return Err(Status::not_found(target.named()));
        }
        let mut proposal = proposal(tx, None)?;
        if tx.view.release().since(37) {
            create::wipe_system_fields(&mut proposal.object);
        }
        return create::create(tx, proposal);
    };
    let live = Owned {
        object: tx.served(&stored)?,
        ownership: stored.stored.ownership.clone(),
    };
    let proposal = if target.subresource == "scale" {
        rescaled(tx, &live)?
    } else {
        proposal(tx, Some(&live))?
    };
    replace(tx, &stored, &live, proposal)
}

fn proposal(tx: &mut Transaction, live: Option<&Owned>) -> Result<Owned, Status> {
    let verb = tx.write.verb;
    let target = &tx.write.target;
    let mut proposal = match (verb, live) {
        (Verb::Apply, _) => propose::applied(tx, live)?,
        (Verb::Update, _) | (_, None) => {
            let mut object = propose::sent_object(tx, &live.map(Owned::whole).unwrap_or_default())?;
            object_meta::check_namespace(target, &mut object)?;
            propose::track_update(tx, live, object)
        }
        (_, Some(live)) => propose::patched_object(tx, live)
            .map(|object| propose::track_update(tx, Some(live), object))?,
    };
    let uid = proposal.object.nested("metadata.uid").to_str();
    let live_uid = tx.subject.1.clone();
    if verb == Verb::Apply && live.is_none() && !uid.is_empty() {
        let why = format_args!(
            "uid mismatch: the provided object specified uid {uid}, and no existing object was found"
        );
        return Err(Status::conflict(target.named(), why));
    }
    object_meta::check_namespace(target, &mut proposal.object)?;
    object_meta::check_name(target, &proposal.object)?;
    let is_checked = live.is_some() || kinds::of(&target.resource).allow_create_on_update;
    if verb == Verb::Update && is_checked && !uid.is_empty() && uid != live_uid {
        let path = [&target.resource.plural, &target.namespace, &target.name]
            .map(|part| part.as_str())
            .join("/")
            .replace("//", "/");
        let why = format_args!(
            "StorageError: invalid object, Code: 4, Key: /registry/{path}, ResourceVersion: 0, AdditionalErrorMsg: \
             Precondition failed: UID in precondition: {uid}, UID in object meta: {live_uid}"
        );
        return Err(Status::conflict(target.named(), why));
    }
    Ok(proposal)
}

/// The parent object with the replica count that a write to its Scale asks for.
fn rescaled(tx: &mut Transaction, live: &Owned) -> Result<Owned, Status> {
    let target = &tx.write.target;
    let path = scale::replicas_path(&target.resource);
    let field = |api_version: &str| scale::replicas_field(&target.resource, api_version);
    let mut view = Owned {
        object: scale::view(&target.resource, &live.object),
        ownership: fields::scale::to_scale(&live.ownership, &field),
    };
    // The server marks a custom resource's missing count with a number that no client would send.
    if target.resource.custom.is_some() && live.object.nested(path).is_null() {
        view.object.set("spec.replicas", i32::MIN);
    }
    let mut scale = proposal(tx, Some(&view))?;
    let old = Some((&view.object, &view.ownership));
    let mut attributes = Attributes {
        is_own_kind: false,
        ..Attributes::new(&mut scale.object, &mut scale.ownership, old)
    };
    admission::admit(tx, &mut attributes)?;
    let replicas = scale.object.nested("spec.replicas").as_int().unwrap_or(0);
    if replicas == i64::from(i32::MIN) && target.resource.custom.is_some() {
        return Err(Status::bad_request(format_args!(
            "the spec replicas field \".{path}\" cannot be empty"
        )));
    }
    if target.resource.custom.is_none() {
        let report = Report::new(None, None).under(&tx.view.profile().gates);
        let root = report.root(&scale.object);
        if !root.since(37) {
            metadata::check(root.at("metadata"), true, names::dns_subdomain);
        }
        root.at("spec.replicas").non_negative();
        if let field_errors @ [_, ..] = report.field_errors.borrow().as_slice() {
            return Err(Status::invalid(
                ("autoscaling", "Scale", &target.name),
                field_errors,
            ));
        }
    }
    // Validating plugins are shown no `managedFields` of a Scale.
    let nobody = Ownership::default();
    let mut no_owners = Ownership::default();
    let attributes = Attributes {
        is_own_kind: false,
        ..Attributes::new(
            &mut scale.object,
            &mut no_owners,
            Some((&view.object, &nobody)),
        )
    };
    admission::validate(tx, &attributes)?;
    let mut object = live.object.clone();
    object.set(path, replicas);
    if let Some(version) = scale.object["metadata"].get("resourceVersion") {
        object.set("metadata.resourceVersion", version);
    }
    Ok(Owned {
        object,
        ownership: fields::scale::to_parent(
            &live.ownership,
            scale.ownership,
            &field,
            &target.resource.api_version,
        ),
    })
}

fn replace(
    tx: &mut Transaction,
    stored: &Version,
    live: &Owned,
    Owned {
        mut object,
        mut ownership,
    }: Owned,
) -> Result<Reply, Status> {
    let target = &tx.write.target;
    let resource = &*target.resource;
    let old = &live.object;
    let gates = &tx.view.profile().gates;
    let strategy = kinds::under(resource, gates);
    object_meta::drop_repeated_owners(tx, &mut object);
    // Admission has seen a write to a Scale as that.
    let reviewed = (target.subresource != "scale").then_some((old, &live.ownership));
    if reviewed.is_some() {
        admission::admit(
            tx,
            &mut Attributes::new(&mut object, &mut ownership, reviewed),
        )?;
    }
    auth::admit(tx, &object, Some(old))?;
    check_version(tx, &object, stored)?;

    object.copy_from(old, "metadata.generation");
    let part = strategy.subresource(&target.subresource);
    if let Some(part) = part {
        part.restores
            .iter()
            .for_each(|path| object.copy_from(old, path));
        // The status strategies of these two keep what their gates would drop.
        if !matches!(
            resource.plural.as_str(),
            "nodes" | "customresourcedefinitions"
        ) {
            kinds::drop_gated_fields(resource, gates, &mut object, Some(old));
        }
        (part.prepare)(tx, &mut object, Some(old))?;
    } else {
        if resource.has_status() {
            object.copy_from(old, "status");
        }
        kinds::drop_gated_fields(resource, gates, &mut object, Some(old));
        (strategy.prepare)(tx, &mut object, Some(old))?;
        if has_new_generation(&strategy.generation, &object, old) {
            object.set(
                "metadata.generation",
                old.nested("metadata.generation")
                    .as_int()
                    .unwrap_or(0)
                    .saturating_add(1),
            );
        }
    }
    restore_server_metadata(&mut object, old);
    validate(tx, part.map_or("", |part| part.name), &object, Some(old))?;
    (strategy.accept)(tx, &mut object, Some(old))?;
    if object == *old && ownership.equals_but_for_times(&live.ownership) {
        ownership = live.ownership.clone();
    }
    if reviewed.is_some() {
        admission::validate(tx, &Attributes::new(&mut object, &mut ownership, reviewed))?;
    }

    let metadata = stored.metadata();
    let is_due = stored.is_terminating()
        && metadata["deletionGracePeriodSeconds"].as_int().unwrap_or(0) == 0;
    let is_released = is_due
        && object.nested("metadata.finalizers").is_empty()
        && !(strategy.deletion.is_held)(&object);
    if is_released {
        (strategy.deletion.release)(tx, old)?;
        tx.remove();
    } else {
        object = tx.for_storage(object, old)?;
        if resource.custom.is_some() {
            present::renew_blanks(&mut object, stored);
        }
        if part.is_none() && strategy.conversion.is_some() && resource.has_status() {
            // A trip through another version may have changed the status.
            object.copy_from(&stored.bare(), "status");
        }
        if !tx.dry_run {
            let is_same = object == *old && ownership == live.ownership;
            let ownership = if is_same {
                ownership
            } else {
                size::fit(tx, &object, ownership)?
            };
            tx.store(Some(stored), &StoredObject::split(object, ownership));
            return Ok(Reply::Stored(200));
        }
        object = tx.served_unstored(object)?;
    }
    ownership.attach(&mut object);
    Ok(Reply::Value(
        200,
        if target.subresource == "scale" {
            scale::view(resource, &object)
        } else {
            object
        },
    ))
}

/// Optimistic concurrency.
fn check_version(tx: &Transaction, object: &Value, stored: &Version) -> Result<(), Status> {
    let target = &tx.write.target;
    let text = object.nested("metadata.resourceVersion").text();
    let unreadable = |_| {
        Status::unclassified(format_args!(
            "strconv.ParseUint: parsing {text:?}: invalid syntax"
        ))
    };
    match if text.is_empty() {
        0
    } else {
        text.parse().map_err(unreadable)?
    } {
        0 if kinds::of(&target.resource).allow_unconditional_update => Ok(()),
        0 => {
            let field_error = FieldError::new(
                Reason::Invalid,
                "metadata.resourceVersion",
                "0",
                "must be specified for an update",
            );
            Err(Status::invalid(target.named(), &[field_error]))
        }
        sent if sent == stored.revision.0 => Ok(()),
        _ => Err(Status::modified(target.named())),
    }
}

fn has_new_generation(generation: &Generation, object: &Value, old: &Value) -> bool {
    match generation {
        Generation::None => false,
        Generation::Follows(paths) => paths
            .iter()
            .any(|path| !kinds::is_semantically_equal(object.nested(path), old.nested(path))),
        Generation::FollowsContent => Map::zip(object.entries(), old.entries())
            .any(|(key, new, old)| key != "metadata" && new != old),
    }
}

pub(in crate::api) fn restore_server_metadata(object: &mut Value, old: &Value) {
    let always = ["resourceVersion", "creationTimestamp", "deletionTimestamp"];
    let if_missing = ["uid", "deletionGracePeriodSeconds"];
    for field in always.into_iter().chain(if_missing) {
        let was = &old["metadata"][field];
        let is = &object["metadata"][field];
        if !was.is_null() && was != is && (is.is_null() || always.contains(&field)) {
            object.slot("metadata").set(field, was);
        }
    }
    object.remove("metadata.selfLink");
}
