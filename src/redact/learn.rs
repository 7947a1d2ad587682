//! Learning the secrets of a history, so that their copies can be recognised.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use base64::Engine;
use percent_encoding::percent_decode;
use regex::bytes::Regex;

use super::{
    Redactor,
    credentials::is_credential,
    known::{Known, MIN_BYTES, is_word},
    labels::{Labels, is_keyed},
    pattern,
    place::{Place, is_secret},
    search::gunzip,
    walk::{Finding, Spot, Walk},
};
use crate::{
    log::{Entry, Event, ObjectKey, Outcome},
    projection::{StoredObject, Version, View},
    schema::{BASE64, time},
    value::json,
};

/// How often a piece of a value is taken apart again.
const MAX_DEPTH: usize = 4;
/// A shorter piece with no name may be ordinary text.
const MIN_PIECE_BYTES: usize = 12;

/// In a registry's Secret.
static DOCKER_AUTH: LazyLock<Regex> = LazyLock::new(|| pattern(r#""auth" *: *"([^"]+)""#));
/// As in HTTP's basic authentication.
static USER_AND_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w.@-]+:([^\s/]\S*)$"));

impl Redactor {
    /// For a report, this reads only what was sent to Secrets, which is little of a long history.
    pub(super) fn learn_view(&mut self, view: &View) {
        let reads_all = self.labels.as_ref().is_some_and(Labels::are_shared);
        let entries = view.entries_from(0);
        let events = || entries.iter().filter_map(Entry::as_event);
        let mut by_object = BTreeMap::<_, Vec<_>>::new();
        let is_read = |event: &Event| {
            reads_all || is_secret(&event.key) || Place::of_request(event).is_sensitive()
        };
        for event in events().filter(|event| is_read(event)) {
            // Secrets come first, and get a page's lowest numbers.
            let object = (!is_secret(&event.key), &event.key);
            by_object.entry(object).or_default().push(event);
        }
        // One object at a time, since its state is then in the processor's cache.
        for ((_, key), events) in by_object {
            let mut latest = None::<Arc<Version>>;
            for event in events {
                if let Some(made) = event.revision().and_then(|it| view.at(it)?.last(key)) {
                    self.learn_object(key, &made.stored, latest.as_ref().map(|it| &*it.stored));
                    latest = Some(made);
                }
                self.learn_request(event, latest.as_ref().map(|it| &*it.stored));
            }
        }
        if reads_all || !self.known.is_empty() {
            events().for_each(|event| self.learn_names(event));
        }
    }

    pub(super) fn learn_names(&mut self, event: &Event) {
        let Event {
            key,
            actor,
            manager,
            ..
        } = event;
        for name in [&key.namespace, &key.name, actor, manager, &event.kind] {
            self.known.add_name(name);
        }
        self.known.add_name(&key.collection.resource);
        // Owner references hold these.
        if event
            .change()
            .is_some_and(|it| it.effect == crate::Effect::Created)
        {
            self.known.add_name(&event.uid);
        }
    }

    pub(super) fn learn_object(
        &mut self,
        key: &ObjectKey,
        stored: &StoredObject,
        before: Option<&StoredObject>,
    ) {
        if is_secret(key) {
            for (name, _) in stored.object["data"].entries() {
                self.known.add_name(name);
            }
        }
        self.learn_from(0, |walk| {
            walk.content(key, stored, before.map(|before| [before; 2]));
        });
    }

    /// `stored` is the event's object once it was done.
    pub(super) fn learn_request(&mut self, event: &Event, stored: Option<&StoredObject>) {
        // What an accepted write sent is learnt from its object.
        let is_stored = !matches!(event.outcome, Outcome::Rejected(_)) && !event.request.dry_run;
        if is_stored && !Place::of_request(event).is_sensitive() {
            return;
        }
        if let Some(body) = event.request.document() {
            self.learn_from(0, |walk| drop(walk.body(event, &body, stored, None)));
        }
    }

    /// Below the top, inside a secret, credentials always count.
    fn learn_from(&mut self, depth: usize, visit: impl FnOnce(&Walk)) {
        let Some(labels) = &self.labels else { return };
        let findings = RefCell::<Vec<Finding>>::default();
        let nothing = Known::default();
        let mut walk = Walk {
            findings: Some(&findings),
            ..Walk::new(labels, &nothing)
        };
        walk.search.finds_credentials |= depth > 0;
        visit(&walk);
        for (name, secret) in findings.into_inner() {
            self.learn_secret(&name, &secret, depth);
        }
    }

    fn learn_secret(&mut self, name: &str, secret: &[u8], depth: usize) {
        let secret = secret.trim_ascii();
        if secret.len() < MIN_BYTES {
            return;
        }
        let text = str::from_utf8(secret).unwrap_or_default();
        // A Secret holds user names, modes and times too.
        let is_ordinary = (is_word(secret) && !is_credential(name) && !is_credential(text))
            || time::parse(text).is_some()
            || (is_keyed(secret) && self.labels.as_ref().is_some_and(Labels::are_stored));
        if !is_ordinary && self.known.add(secret) && !is_keyed(secret) && depth < MAX_DEPTH {
            self.learn_pieces(name, secret, depth + 1);
        }
    }

    /// A piece may be copied without the rest, as a password is out of a URL.
    fn learn_pieces(&mut self, name: &str, secret: &[u8], depth: usize) {
        let decoded = BASE64.decode(secret).unwrap_or_default();
        if [secret, &decoded]
            .iter()
            .any(|it| it.starts_with(b"\x1f\x8b"))
        {
            // A Helm release holds whole charts. They are mostly no secret, and slow to unpack.
            if self.labels.as_ref().is_some_and(Labels::are_shared)
                && let Some(archive) = gunzip(secret).or_else(|| gunzip(&decoded))
            {
                self.learn_named(&archive, depth);
            }
            return;
        }
        if str::from_utf8(&decoded).is_ok() {
            self.learn_secret(name, &decoded, depth);
        }
        if str::from_utf8(secret).is_err() {
            return;
        }
        self.learn_named(secret, depth);
        self.learn_secret(name, &Vec::from_iter(percent_decode(secret)), depth);
        let has_user = depth > 1 || name.contains("auth") || is_credential(name);
        let password = USER_AND_PASSWORD.captures(secret).filter(|_| has_user);
        for found in DOCKER_AUTH.captures_iter(secret).chain(password) {
            self.learn_secret("password", &found[1], depth);
        }
        for line in secret.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii) {
            if line.len() < secret.len() && is_bare(line) {
                self.known.add(line);
                continue;
            }
            for token in line.split(|byte| !byte.is_ascii_alphanumeric()) {
                if token.len() >= MIN_PIECE_BYTES
                    && token.iter().any(u8::is_ascii_digit)
                    && token.iter().any(u8::is_ascii_alphabetic)
                {
                    self.known.add(token);
                }
            }
        }
    }

    /// The credentials and Secrets in a file.
    fn learn_named(&mut self, file: &[u8], depth: usize) {
        let value = json::parse(file).map(|parsed| parsed.value);
        let value = value.unwrap_or_else(|_| String::from_utf8_lossy(file).as_ref().into());
        self.learn_from(depth, |walk| {
            walk.value(&value, Spot::at(Place::Anywhere));
        });
    }
}

/// Whether a line is no setting, sentence or tag, as a line of a key is none.
fn is_bare(line: &[u8]) -> bool {
    let padding = line.iter().rev().take_while(|byte| **byte == b'=').count();
    let is_mark = |byte: &u8| byte.is_ascii_whitespace() || b":=".contains(byte);
    line.len() >= MIN_PIECE_BYTES
        && !b"<[#-".contains(&line[0])
        && !line[..line.len() - padding].iter().any(is_mark)
}
