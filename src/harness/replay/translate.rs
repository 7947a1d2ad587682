//! Sending a recorded write again, with the live cluster's versions, uids and generated names in
//! place of its own.

use super::{pairs::Pairs, script::WorldWrite};
use crate::{
    api::{Status, Target, Write},
    harness::fixtures,
    log::{Note, ObjectKey, Origin, Outcome, Request, Verb},
    projection::{Version, View},
    server::{self, ApiServer},
    value::{Map, Value, json},
};

/// Where a body can hold the version that it expects its object to have.
const VERSION_PATHS: [&str; 3] = [
    "metadata.resourceVersion",
    "preconditions.resourceVersion",
    "deleteOptions.preconditions.resourceVersion",
];
/// Older than every object's version.
const STALE: &str = "1";

/// Returns how the write ended, unless the replay has no object to send it to.
pub(super) async fn resend(
    server: &ApiServer,
    recorded: &View,
    pairs: &mut Pairs<'_>,
    write: &WorldWrite,
) -> Option<Outcome> {
    let live = server.head();
    let event = &write.event;
    let key = if event.is_creation() {
        let namespace = pairs.to_live.text(&event.key.namespace);
        let name = pairs.to_live.text(&event.key.name);
        event.key.collection.key(&namespace, &name)
    } else {
        pairs.live_key(&event.key)?.clone()
    };
    let again = match translated(server, &live, pairs, &key, write) {
        Ok(again) => again,
        Err(status) => return Some(Outcome::Rejected(status.0)),
    };
    // The log has the outcome, with more than the answer tells.
    let _ = server.send(again.clone()).await;
    let head = server.head();
    let entries = head.entries_from(live.length());
    let mut events = entries.iter().filter_map(|entry| entry.as_event());
    let Some(own) = events.rfind(|it| it.origin == again.origin && it.actor == again.actor) else {
        return Some(Outcome::Unchanged);
    };
    if event.is_creation() && own.is_creation() {
        let then = recorded.at(event.revision()?)?.last(&event.key)?;
        pairs.join(&then, &*head.at(own.revision()?)?.last(&own.key)?);
    }
    Some(own.outcome.clone())
}

fn translated(
    server: &ApiServer,
    live: &View,
    pairs: &Pairs,
    key: &ObjectKey,
    write: &WorldWrite,
) -> Result<Write, Status> {
    let event = &write.event;
    let body = event.request.document().map(|it| pairs.to_live.value(&it));
    if event.origin == Origin::Fixture {
        let object = body.unwrap_or_default();
        let resource = live
            .resource_of_kind(object["apiVersion"].text(), object["kind"].text())
            .ok_or_else(Status::no_such_path)?;
        let target = Target::new(&resource, &key.namespace, &key.name);
        return Ok(fixtures::write(server, target, &object));
    }
    let mut target =
        server::target_of(live, &event.request.uri).ok_or_else(Status::no_such_path)?;
    target.namespace = key.namespace.clone();
    if !target.name.is_empty() || event.verb == Verb::DeleteCollection {
        target.name = key.name.clone();
    }

    let mut request = event.request.clone();
    if let Some(mut body) = body {
        let then = write.before.get(&event.key);
        let now = live.get(&target.key());
        let was_current = renew_versions(&mut body, write, then.as_deref(), now.as_deref());
        if let Some((then, now)) = then.zip(now) {
            let is_alike = |field| body[field] == *then.at(field);
            if event.verb == Verb::Update
                && was_current
                && is_alike("apiVersion")
                && is_alike("kind")
            {
                body = rebased(&body, &pairs.to_live.value(&then.whole()), &now.whole());
            }
            renew_generations(&mut body, &then, &now);
        }
        let mut text = Vec::new();
        json::write(&mut text, &body);
        // JSON will do for every patch type, and for what was sent as YAML or protobuf.
        let content_type = if request.content_type.contains("patch") {
            request.content_type
        } else {
            "application/json".into()
        };
        request = Request {
            body: text.into(),
            content_type,
            ..request
        };
    }
    Ok(Write {
        manager: event.manager.clone(),
        ..Write::sent(target, event.verb, event.actor.clone(), "", request)
    })
}

/// A version that was current stays current, and a stale one stale. Returns whether the body named
/// the current one.
fn renew_versions(
    body: &mut Value,
    write: &WorldWrite,
    then: Option<&Version>,
    now: Option<&Version>,
) -> bool {
    // A request in an audit log names the version that its own cluster gave.
    let notes = &write.event.notes;
    let is_audited = notes.iter().any(|it| matches!(it, Note::SourceUser(_)));
    let then = then.map(|then| match then.event.source_version() {
        Some(at_source) if is_audited => at_source.into(),
        _ => then.revision.to_str(),
    });
    let mut was_current = false;
    let mut renew = |version: &mut Value| {
        if version.text().parse().is_ok_and(|number: u64| number > 0) {
            let now = now.filter(|_| version.as_str() == then.as_deref());
            was_current |= now.is_some();
            *version = now.map_or(STALE.into(), |now| now.revision.to_str().into());
        }
    };
    for path in VERSION_PATHS {
        body.at_mut(path).into_iter().for_each(&mut renew);
    }
    if let Value::List(operations) = body {
        let operations = operations.make_mut().iter_mut();
        operations
            .filter(|operation| operation["path"] == "/metadata/resourceVersion")
            .filter_map(|operation| operation.at_mut("value"))
            .for_each(&mut renew);
    }
    was_current
}

/// A subject that skipped a version of an object has made fewer generations of it, and the world
/// must still report the latest as observed.
fn renew_generations(body: &mut Value, then: &Version, now: &Version) {
    let then = then.at("metadata.generation");
    let now = now.at("metadata.generation");
    if then == now {
        return;
    }
    let renew = |holder: &mut Value| {
        if let Some(observed) = holder.at_mut("observedGeneration").filter(|it| *it == then) {
            *observed = now.clone();
        }
    };
    body.at_mut("status").into_iter().for_each(renew);
    body.items_mut("status.conditions")
        .iter_mut()
        .for_each(renew);
}

/// What a client that read `now` in place of `then` would have sent. Its update must not put back
/// what the subject wrote in the recording.
pub(in crate::harness) fn rebased(sent: &Value, then: &Value, now: &Value) -> Value {
    let (Value::Map(sent), Value::Map(then), Value::Map(now)) = (sent, then, now) else {
        return sent.clone();
    };
    let members = Map::zip(sent.entries(), now.entries()).filter_map(|(name, sent, now)| {
        let value = match (sent, then.get(name), now) {
            (_, then, _) if sent == then => now?.clone(),
            (Some(sent), Some(then), Some(now)) => rebased(sent, then, now),
            _ => sent?.clone(),
        };
        Some((name.clone(), value))
    });
    Value::Map(members.collect())
}
