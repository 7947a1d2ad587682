//! A scenario from plain manifests: their objects are created, deleted and created again.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use http::{Method, Request, header::CONTENT_TYPE};
use http_body_util::BodyExt;
use tower_service::Service as _;

use super::{
    scenario::{CUT_OFF, is_cut_off, runtime},
    supervisor::Supervisor,
};
use crate::{
    Recording, StandIn,
    cli::serve,
    harness::{
        Harness, SettleOptions,
        fixtures::{self, Fixture},
    },
    history::{Noise, text::printable},
    log::{Collection, Effect, Entry, Event, Origin, ServerOptions},
    projection::View,
    server::{ApiServer, Clock, Reach, RecordedResponses},
    value::Value,
};

const USER: &str = "user";
/// A step ends after the time of this many pauses, even if the command is still changing things.
const MAX_PAUSES: u32 = 6;

/// An object of the manifests.
struct Object {
    event: Arc<Event>,
    document: Value,
}

/// How the command is run while it is recorded.
pub(super) struct Recorder<'a> {
    pub actor: &'a str,
    pub supervisor: &'a Arc<Supervisor>,
    pub options: SettleOptions,
    /// The longest pause that the command may make in its work, as for a requeue.
    pub patience: Duration,
}

/// A cluster with all that is only the setting, and what is yet to be created in it.
struct Cast {
    server: ApiServer,
    /// The custom objects, or all if there are none.
    objects: Vec<Object>,
    /// Those of kinds that the command has yet to define.
    waiting: Vec<Fixture>,
}

impl Recorder<'_> {
    /// Records the command at work on the objects of `files`.
    pub(super) fn record(&self, files: &[PathBuf], release: &ServerOptions) -> Result<Recording> {
        let Cast {
            server,
            mut objects,
            mut waiting,
        } = Cast::of(files, release)?;
        runtime()?.block_on(async {
            let (harness, process) = self.supervisor.harness(server, self.options);
            self.supervisor.start(&harness, &process, self.actor, true);
            harness.settle().await?;
            self.create(&harness, &objects).await?;
            // What has defined a kind stays, and the objects of that kind come and go.
            while !waiting.is_empty() {
                objects = now_possible(&harness.server, &mut waiting)?;
                self.create(&harness, &objects).await?;
                objects.retain(|it| it.event.key.collection != Collection::NAMESPACES);
            }
            if self.delete(&harness, &objects).await? {
                self.create(&harness, &objects).await?;
            }
            if is_cut_off(self.supervisor, &process) {
                // Many an operator also asks its pods how they are, which no network would answer.
                let doubt = format!("the command may not have done its work. {CUT_OFF}");
                ensure!(self.has_created_anything(&harness.server.head()), doubt);
                eprintln!("note: {doubt}");
            }
            Ok(Recording::of(harness.server.store.whole()?))
        })
    }

    fn has_created_anything(&self, head: &View) -> bool {
        changes(head).any(|event| {
            let is_creation = event
                .change()
                .is_some_and(|it| it.effect == Effect::Created);
            is_creation && event.actor == self.actor
        })
    }

    /// Silence does not show that the command is done, but later runs know what to wait for.
    async fn create(&self, harness: &Harness, objects: &[Object]) -> Result<()> {
        for object in objects {
            send(harness, &Method::POST, object).await?;
        }
        let began = Instant::now();
        while began.elapsed() < self.patience * MAX_PAUSES {
            let pause = time_since_last_change(&harness.server.head());
            match self.patience.checked_sub(pause) {
                Some(rest) => harness.advance(rest).await?,
                None => break,
            }
        }
        Ok(harness.settle().await?)
    }

    /// Returns whether they are all gone.
    async fn delete(&self, harness: &Harness, objects: &[Object]) -> Result<bool> {
        for object in objects {
            send(harness, &Method::DELETE, object).await?;
        }
        let began = Instant::now();
        loop {
            harness.settle().await?;
            let head = harness.server.head();
            let Some(left) = objects.iter().find_map(|it| head.get(&it.event.key)) else {
                return Ok(true);
            };
            if began.elapsed() > self.patience * MAX_PAUSES {
                let key = printable(&left.key().to_string()).to_string();
                eprintln!("note: {key} outlasts its deletion, so nothing is created again");
                return Ok(false);
            }
        }
    }
}

fn changes(head: &View) -> impl DoubleEndedIterator<Item = Arc<Event>> {
    let noise = Noise::new(head);
    let entries = head.entries_from(0).into_iter();
    let events = entries.filter_map(|entry| entry.as_event().cloned());
    events.filter(move |event| event.change().is_some() && !noise.covers(event))
}

fn time_since_last_change(head: &View) -> Duration {
    let age = |event: Arc<Event>| (Clock::Wall.now() - event.time).to_std();
    let last = changes(head).next_back();
    last.map_or(Duration::MAX, |it| age(it).unwrap_or_default())
}

impl Cast {
    fn of(files: &[PathBuf], release: &ServerOptions) -> Result<Cast> {
        let scratch = without_webhooks(serve::server(None, release, Some(0))?);
        let all: Result<Vec<_>, _> = files.iter().map(|it| fixtures::from_path(it)).collect();
        let (definitions, others) = all?.concat().into_iter().partition(Fixture::is_definition);
        let mut objects = seeded(&scratch, definitions)?;
        let (known, waiting): (Vec<_>, Vec<_>) =
            Vec::into_iter(others).partition(|it| it.has_kind_of(&scratch));
        objects.extend(seeded(&scratch, known)?);
        let head = scratch.head();
        let is_custom = |object: &Object| {
            let name = object.event.key.collection.to_string();
            head.get(&Collection::DEFINITIONS.key("", &name)).is_some()
        };
        let has_custom = !waiting.is_empty() || objects.iter().any(is_custom);
        let (objects, setting): (Vec<_>, Vec<_>) = objects.into_iter().partition(|object| {
            let collection = &object.event.key.collection;
            let is_setting = [Collection::DEFINITIONS, Collection::NAMESPACES].contains(collection);
            is_custom(object) || !(has_custom || is_setting)
        });
        ensure!(
            has_custom || !objects.is_empty(),
            "the manifests have no object for the command to work on; add a sample to the CRDs"
        );
        let server = without_webhooks(serve::server(None, release, Some(0))?);
        for object in setting {
            fixtures::seed(&server, fixtures::from_object(&object.document)?)?;
        }
        server.choose_stand_ins(StandIn::every().collect())?;
        Ok(Cast {
            server,
            objects,
            waiting,
        })
    }
}

/// Nothing is recorded yet, so no webhook is called.
fn without_webhooks(server: ApiServer) -> ApiServer {
    let responses = RecordedResponses::of(&server.head());
    server.set_reach(Reach::RecordedResponses(responses));
    server
}

/// Takes out the objects whose kinds exist by now. If none does, the error is that of the first.
fn now_possible(server: &ApiServer, waiting: &mut Vec<Fixture>) -> Result<Vec<Object>> {
    let scratch = without_webhooks(server.fork_at(server.head(), Clock::Wall));
    let known = Vec::from_iter(waiting.extract_if(.., |it| it.has_kind_of(&scratch)));
    match known.is_empty() {
        true => seeded(&scratch, std::mem::take(waiting)),
        false => seeded(&scratch, known),
    }
}

/// Seeding objects checks them, adds their namespaces, and puts them in order.
fn seeded(scratch: &ApiServer, fixtures: Vec<Fixture>) -> Result<Vec<Object>> {
    let start = scratch.head().length();
    fixtures::seed(scratch, fixtures)?;
    let entries = scratch.head().entries_from(start);
    let events = entries.iter().filter_map(Entry::as_event);
    let seeds = events.filter(|event| event.origin == Origin::Fixture);
    let object = |event: &Arc<Event>| Object {
        event: event.clone(),
        document: event.request.document().unwrap_or_default(),
    };
    Ok(seeds.map(object).collect())
}

/// Fails for an object that is not valid. The history has any other outcome.
async fn send(
    harness: &Harness,
    method: &Method,
    Object { event, document }: &Object,
) -> Result<()> {
    let key = &event.key;
    let root = match key.collection.group.as_str() {
        "" => "api",
        _ => "apis",
    };
    let mut path = format!("/{root}/{}", document["apiVersion"].text());
    if !key.namespace.is_empty() {
        path += &format!("/namespaces/{}", key.namespace);
    }
    path += &format!("/{}", key.collection.resource);
    let mut body = String::new();
    if method == Method::DELETE {
        path += &format!("/{}", key.name);
    } else {
        let mut document = document.clone();
        document.set("metadata.name", &key.name);
        document.remove("metadata.resourceVersion");
        body = serde_json::to_string(&document)?;
    }
    let request = Request::builder().method(method).uri(path);
    let request = request.header(CONTENT_TYPE, "application/json").body(body);
    let request = request.with_context(|| format!("cannot send {key}"))?;
    let Ok(response) = harness.service(USER).call(request).await;
    if matches!(response.status().as_u16(), 400 | 422) {
        let body = response.into_body().collect().await?.to_bytes();
        let status: Value = serde_json::from_slice(&body)?;
        bail!("the cluster refuses {key}: {}", status["message"].text());
    }
    Ok(())
}
