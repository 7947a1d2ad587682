//! Refusals that were never overcome.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Finding, Fix, Trouble, Write,
    advice::Advice,
    finding::Case,
    fix,
    forbidden::missing_rule,
    life::{Life, applied_fields, is_applier},
};
use crate::{
    history::{
        editing::remove_at,
        objection::{Objections, causes},
        owners::claims,
        sent,
        shape::owned_unit,
        text::{author, listed},
    },
    log::{Event, Marker, Origin, Outcome, Verb},
    projection::Version,
    redact::is_secret,
    value::{FieldPath, Value},
};

/// A stale cache explains a conflict or two.
const STALE_TRIES: usize = 3;

pub(super) fn find(life: &Life) -> Vec<Finding> {
    let mut open = BTreeMap::<_, BTreeMap<_, Vec<&Write>>>::new();
    for &write in &life.attempts {
        let event = &write.event;
        let request = (
            &event.actor,
            &event.manager,
            &event.subresource,
            event.verb as u8,
        );
        match &event.outcome {
            Outcome::Rejected(status) if is_telling(life, event, status) => {
                let met = write.before.as_ref().map(|it| it.revision);
                let fields = BTreeSet::from_iter(causes(event).map(|it| it["field"].text()));
                // A message about a field quotes a value, which may be new each time.
                let message = fields.is_empty().then(|| status["message"].text());
                let why = (fields, message, met.filter(|_| status["code"] == 409));
                let same = open.entry(request).or_default().entry(why);
                same.or_default().push(write);
            }
            Outcome::Rejected(_) => {}
            _ if event.request.dry_run => {
                let earlier = open.entry(request).or_default();
                earlier.retain(|_, same| same.iter().any(|it| !it.event.request.dry_run));
            }
            _ => drop(open.remove(&request)),
        }
    }
    let refusals = open.values().flat_map(BTreeMap::values);
    refusals.filter_map(|it| finding(life, it)).collect()
}

/// Not those that have a finding of their own, or that a healthy controller gets.
fn is_telling(life: &Life, event: &Event, status: &Value) -> bool {
    let is_delete = matches!(event.verb, Verb::Delete | Verb::DeleteCollection);
    let is_gone = status["code"] == 404 && (is_delete || life.view.last(&event.key).is_some());
    let mut causes = status.nested("details.causes").items().iter();
    event.origin == Origin::Client
        && event.fault().is_none()
        && !is_gone
        && status["reason"] != "AlreadyExists"
        && !causes.any(|cause| cause["reason"] == "NamespaceTerminating")
        && sent::contested(event).next().is_none()
        && missing_rule(status).is_none()
}

/// Whether the object that was refused has gone since, or has been created after all.
fn is_past(life: &Life, last: &Write) -> bool {
    let event = &last.event;
    if last.before.is_some() {
        return life.live.is_none();
    }
    let is_its_creation = |write: &Write| {
        let key = &write.event.key;
        let is_generated = event.key.name.is_empty()
            && write.event.actor == event.actor
            && (&key.collection, &key.namespace) == (&event.key.collection, &event.key.namespace);
        write.before.is_none() && write.after.is_some() && (is_generated || *key == event.key)
    };
    life.all_since(last.revision).iter().any(is_its_creation)
}

/// Whether a test saw the writer fail, and later come to rest. Its reason to write has gone.
fn has_recovered(life: &Life, first: &Write, last: &Write) -> bool {
    let start = life.view.at(first.revision).map_or(0, |then| then.length());
    let later = &life.markers[life.markers.partition_point(|(place, _)| *place < start)..];
    let mut markers = later.iter().map(|(_, marker)| &**marker);
    markers.any(|it| matches!(it, Marker::FailedReconcile(it) if it.actor == last.event.actor))
        && markers.any(|it| matches!(it, Marker::Settled(it) if it.time >= last.event.time))
}

fn finding(life: &Life, refusals: &[&Write]) -> Option<Finding> {
    let last = refusals.last()?;
    let event = &last.event;
    let Outcome::Rejected(status) = &event.outcome else {
        return None;
    };
    let met = last.before.as_ref().map(Version::transient);
    let resource = sent::resource(life.view, last.revision, event);
    let custom = resource.as_ref().and_then(|it| it.custom.as_ref());
    let definition = custom.map(|it| it.version.nested("schema.openAPIV3Schema"));
    let Objections {
        named,
        unsent,
        left_out,
    } = Objections::under_rules(
        event,
        met.as_deref(),
        &life.schema,
        definition.unwrap_or_default(),
    );
    let enough = match status["code"].as_int() {
        Some(409) => STALE_TRIES,
        _ if unsent.is_empty() && left_out.is_empty() => 2,
        _ => 1,
    };
    if refusals.len() < enough || is_past(life, last) || has_recovered(life, refusals[0], last) {
        return None;
    }
    let blamed = [&unsent, &left_out].into_iter().find(|it| !it.is_empty());
    let mut case = Case::about(blamed.unwrap_or(&named));
    for write in refusals {
        case.add(&write.event, || write.shows("refused"));
    }
    let who = author(event);
    let message = life.refusal(event, status);
    let Some(met) = met.filter(|_| blamed.is_some()) else {
        let advice = Advice::ReadAgain.to(event);
        case.fixes.extend(advice.filter(|_| status["code"] == 409));
        return Some(case.close(Trouble::Refused, event, |_| {
            format!("{who} is refused again and again: {message}")
        }));
    };
    if unsent.is_empty() {
        return Some(left_out_finding(
            life, case, event, &met, &left_out, &message,
        ));
    }

    let units = Vec::from_iter(unsent.iter().map(|path| owned_unit(path, &life.schema)));
    let mut keepers = claims(&met.stored.ownership, |fields| {
        units.iter().any(|unit| fields.reaches(unit))
    });
    keepers.retain(|keeper| !is_applier(keeper, event));
    let is_shared = event.verb == Verb::Apply && {
        let applied = applied_fields(&met, event);
        unsent.iter().all(|path| applied.contains(path))
    };
    // Some defaults are given only along with the map around them.
    let is_default = unsent.iter().all(|path| {
        let around = FieldPath(path.0[..path.0.len() - 1].to_vec());
        life.is_default(&met, path) || life.is_default(&met, &around)
    });
    let why = match (&keepers[..], is_default) {
        ([], true) => "it is a default with no owner".to_owned(),
        ([], false) => "it stays, and has no owner".to_owned(),
        _ if is_shared => format!("it stays because {} also owns it", listed(&keepers)),
        (_, true) => format!(
            "it stays because {} owns it, and is the default",
            listed(&keepers)
        ),
        (_, false) => format!("it stays because {} owns it", listed(&keepers)),
    };
    case.managers
        .extend(keepers.iter().map(|it| it.manager.clone()));
    case.fixes.extend(life.live.as_ref().and_then(|live| {
        if is_shared && let Some(command) = fix::disowning(live, &keepers, &unsent) {
            let purpose = format!(
                "to hand it over to {}, whose apply then removes it",
                event.manager
            );
            return Some(Fix::new(purpose, command));
        }
        let status = FieldPath::dotted("status").0;
        if event.subresource.is_empty() && unsent.iter().all(|it| it.0.starts_with(&status)) {
            let purpose = "to remove it, once what the server's message asks for is done";
            return Some(Fix::new(
                purpose,
                fix::removal(live, &life.schema, &unsent, true)?,
            ));
        }
        let purpose = "to make the change and remove it in one write";
        Some(Fix::new(
            purpose,
            change_without(life, live, event, &unsent)?,
        ))
    }));
    let finding = case.close(Trouble::Refused, event, |fields| {
        format!(
            "{who} is refused over {fields}, which it did not send; {why}. \
             The server says: {message}"
        )
    });
    Some(Finding {
        remedy: "A write leaves alone what it does not send, unless its own apply is the only \
                 owner. Remove the field once, or send it as null in a patch.",
        ..finding
    })
}

fn left_out_finding(
    life: &Life,
    mut case: Case,
    event: &Event,
    met: &Version,
    paths: &[FieldPath],
    message: &str,
) -> Finding {
    let units = Vec::from_iter(paths.iter().map(|path| owned_unit(path, &life.schema)));
    let owners = claims(&met.stored.ownership, |fields| {
        units.iter().any(|it| fields.reaches(it))
    });
    case.managers
        .extend(owners.iter().map(|it| it.manager.clone()));
    if event.verb == Verb::Update {
        case.fixes.extend(Advice::SendOwnFields.to(event));
    }
    let finding = case.close(Trouble::Refused, event, |fields| {
        format!(
            "{} is refused over {fields}, which it left out and so would remove; {} owns it, and \
             it cannot change. The server says: {message}",
            author(event),
            listed(&owners)
        )
    });
    Finding {
        remedy: "Send the field with the value that it has, or use a write that leaves it alone. \
                 Only a new object can do without it.",
        ..finding
    }
}

/// Removing the fields alone would not do: a default comes back, and a list may not be empty.
fn change_without(
    life: &Life,
    live: &Version,
    event: &Event,
    unsent: &[FieldPath],
) -> Option<String> {
    let mut wanted = sent::proposed(event, Some(live), &life.schema)?;
    for path in unsent {
        remove_at(&mut wanted, &life.schema, &path.0);
    }
    let patch = sent::merge_patch(&live.bare(), &wanted);
    let is_status = event.subresource == "status";
    let is_showable = !is_secret(life.key()) && life.redactor.value(&patch) == patch;
    is_showable.then(|| fix::kubectl_patch(life.key(), is_status, &patch))
}
