//! Going through a value, and replacing what is secret in it.

use std::cell::RefCell;

use base64::Engine;

use super::{
    credentials::{data_start, find_named, is_credential, is_placeholder, mentions_secret},
    known::Known,
    labels::Labels,
    place::Place,
    search::Search,
};
use crate::{
    log::ObjectKey,
    projection::StoredObject,
    schema::BASE64,
    value::{Map, Str, Value, json, yaml},
};

/// kubectl, kapp, Rancher and OpenShift keep manifests, their diffs and tokens under annotations
/// with these words in their names.
const COPY_WORDS: [&str; 4] = ["applied", "original", "last-change", "token-secret.value"];
/// Fields whose value is one of a few words, even if that word is also somebody's password.
const ENUMS: [&str; 8] = [
    "key", "kind", "name", "operator", "phase", "reason", "status", "type",
];

/// A secret, and the name that it stood under.
pub(super) type Finding = (Str, Vec<u8>);

/// Each method gives `None` for what stays as it is.
pub(super) struct Walk<'a> {
    pub labels: &'a Labels,
    pub search: Search<'a>,
    pub steady: Option<&'a dyn Fn(&str) -> String>,
    /// If this is set, the walk only notes the secrets that it can tell by their place or name.
    pub findings: Option<&'a RefCell<Vec<Finding>>>,
}

/// Where a value stands.
#[derive(Clone, Copy)]
pub(super) struct Spot<'a> {
    pub place: Place,
    /// Its key, or the name of its variable or flag.
    pub name: &'a str,
    /// What is here in the stored object, since a patch leaves out `kind` and `name`.
    pub stored: &'a Value,
    /// What was here before, and what that became.
    pub before: Option<[&'a Value; 2]>,
}

impl<'a> Spot<'a> {
    pub(super) fn at(place: Place) -> Spot<'a> {
        Spot {
            place,
            name: "",
            stored: Default::default(),
            before: None,
        }
    }

    /// `map` is the value at this spot.
    pub(super) fn member(self, map: &'a Value, key: &'a str, member: &Value) -> Spot<'a> {
        let sibling = |key| map.get(key).unwrap_or_else(|| &self.stored[key]);
        Spot {
            place: self.place.member(sibling("kind"), key, member),
            name: match key {
                "value" => sibling("name").text(),
                _ => key,
            },
            stored: &self.stored[key],
            before: self
                .before
                .and_then(|[clear, shown]| Some([clear.get(key)?, shown.get(key)?])),
        }
    }

    pub(super) fn item(self, index: usize) -> Spot<'a> {
        Spot {
            stored: &self.stored[index],
            before: self.before.map(|sides| sides.map(|side| &side[index])),
            ..Spot::at(self.place.item())
        }
    }
}

impl<'a> Walk<'a> {
    pub(super) fn new(labels: &'a Labels, known: &'a Known) -> Walk<'a> {
        Walk {
            labels,
            search: Search {
                known,
                finds_credentials: labels.are_shared(),
            },
            steady: None,
            findings: None,
        }
    }

    /// An object and its status.
    pub(super) fn content(
        &self,
        key: &ObjectKey,
        stored: &StoredObject,
        before: Option<[&StoredObject; 2]>,
    ) -> [Option<Value>; 2] {
        let parts: [fn(&StoredObject) -> &Value; 2] = [
            |stored| &stored.object,
            |stored| stored.status.as_ref().unwrap_or_default(),
        ];
        parts.map(|part| {
            let spot = Spot {
                before: before.map(|sides| sides.map(part)),
                ..Spot::at(Place::of(key))
            };
            self.value(part(stored), spot)
        })
    }

    pub(super) fn value(&self, value: &Value, spot: Spot) -> Option<Value> {
        if let Some([clear, shown]) = spot.before
            && is_same(value, clear)
        {
            return (!is_same(clear, shown)).then(|| shown.clone());
        }
        match (value, spot.place) {
            (Value::Null, _) => None,
            (Value::Map(_), _) => self.map(value, spot),
            (Value::List(items), _) => self.list(items, spot),
            (Value::Str(text), Place::SecretAnnotation) => self.annotation(text, spot),
            (Value::Str(text), Place::Anywhere) if self.is_named(spot.name, text) => {
                self.hide(value, spot)
            }
            (Value::Str(text), Place::Anywhere | Place::Schema | Place::FieldSet) => {
                let is_enum = ENUMS.contains(&spot.name) && super::known::is_word(text.as_bytes());
                (!is_enum).then(|| self.text(text))?.map(Value::from)
            }
            (_, Place::Anywhere | Place::Schema | Place::FieldSet) => None,
            _ => self.hide(value, spot),
        }
    }

    fn map(&self, map: &Value, mut spot: Spot) -> Option<Value> {
        // These two decide how their siblings are read.
        spot.before = spot
            .before
            .filter(|[clear, _]| clear["kind"] == map["kind"] && clear["name"] == map["name"]);
        let mut hidden = Vec::new();
        let [clear, shown] = spot
            .before
            .map(|it| it.map(Value::entries))
            .unwrap_or_default();
        for (at, (key, member)) in map.entries().iter().enumerate() {
            // Most members are where they were, and had nothing to hide.
            let has_it = |side: &[(Str, Value)]| {
                side.get(at)
                    .is_some_and(|(name, value)| name == key && is_same(value, member))
            };
            if has_it(clear) && has_it(shown) {
                continue;
            }
            let inner = spot.member(map, key, member);
            let new_key = match inner.before {
                Some(_) => None,
                None => self.key(key, spot.place),
            };
            let new_member = self.value(member, inner);
            if new_key.is_some() || new_member.is_some() {
                hidden.push((at, new_key, new_member));
            }
        }
        if hidden.is_empty() {
            return None;
        }
        let mut entries = map.entries().to_vec();
        for (at, key, member) in hidden {
            let entry = &mut entries[at];
            if let Some(key) = key {
                entry.0 = key.into();
            }
            if let Some(member) = member {
                entry.1 = member;
            }
        }
        Some(Map::from_iter(entries).into())
    }

    pub(super) fn key(&self, key: &str, place: Place) -> Option<String> {
        match key.split_at_checked(2).filter(|_| place == Place::FieldSet) {
            _ if self.findings.is_some() => None,
            Some(("f:", name)) => Some(format!("f:{}", self.key(name, Place::Anywhere)?)),
            Some((prefix, step)) => {
                let step = json::parse(step.as_bytes()).ok()?.value;
                let step = self.value(&step, Spot::at(Place::Anywhere))?;
                Some(format!("{prefix}{}", json::go_text(&step)))
            }
            // Such a key is a field's name, and no copy.
            None if key.bytes().all(|byte| byte.is_ascii_alphabetic()) => None,
            None => self.replace(key, false),
        }
    }

    fn list(&self, items: &[Value], spot: Spot) -> Option<Value> {
        let mut hidden = None;
        let mut flag = "";
        for (index, item) in items.iter().enumerate() {
            let mut inner = spot.item(index);
            if !flag.is_empty() && !item.text().starts_with('-') {
                inner.name = flag;
            }
            // What a string becomes depends on the flag before it.
            inner.before = inner.before.filter(|_| item.as_str().is_none());
            if let Some(item) = self.value(item, inner) {
                hidden.get_or_insert_with(|| items.to_vec())[index] = item;
            }
            flag = match item.text() {
                text if text.starts_with('-') && !text.contains(['=', ' ']) => text,
                _ => "",
            };
        }
        hidden.map(Value::from)
    }

    fn is_named(&self, name: &str, value: &str) -> bool {
        self.search.finds_credentials
            && is_credential(name)
            && !is_placeholder(value.as_bytes())
            && !self.search.is_reference(name, value.as_bytes())
    }

    /// Replaces all of a scalar.
    fn hide(&self, value: &Value, spot: Spot) -> Option<Value> {
        let text = value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned);
        let decoded = (spot.place == Place::Base64)
            .then(|| BASE64.decode(&text).ok())
            .flatten();
        let secret = decoded.as_deref().unwrap_or(text.as_bytes());
        let mut label = self.label(secret, true);
        if let Some(findings) = self.findings {
            findings
                .borrow_mut()
                .push((spot.name.into(), secret.into()));
            return None;
        }
        if decoded.is_some() && self.labels.are_stored() {
            label = BASE64.encode(label);
        }
        (label != text).then(|| label.into())
    }

    pub(super) fn label(&self, secret: &[u8], is_whole: bool) -> String {
        match self.steady.zip(str::from_utf8(secret).ok()) {
            Some((steady, text)) => self.labels.of(steady(text).as_bytes(), is_whole),
            None => self.labels.of(secret, is_whole),
        }
    }

    fn annotation(&self, text: &str, spot: Spot) -> Option<Value> {
        let keeps_manifests = self.labels.are_stored() || self.findings.is_some();
        if keeps_manifests
            && mentions_secret(text.as_bytes())
            && is_json_manifest(text)
            && let Some(hidden) = self.manifests(text, Place::Secret)
        {
            return hidden.map(Value::from);
        }
        let is_copy = COPY_WORDS.iter().any(|word| spot.name.contains(word))
            || data_start(text.as_bytes()).is_some();
        if is_copy && (self.findings.is_none() || spot.name.contains("token")) {
            return self.hide(&text.into(), spot);
        }
        let spot = Spot {
            place: Place::Anywhere,
            before: None,
            ..spot
        };
        self.value(&text.into(), spot)
    }

    fn text(&self, text: &str) -> Option<String> {
        // Such as `last-applied-configuration`, which must go on agreeing with its object.
        if is_json_manifest(text)
            && !self.search.known.has(text)
            && let Some(hidden) = self.manifests(text, Place::Anywhere)
        {
            return hidden;
        }
        self.copies(text)
    }

    /// Free text, which may have Secrets' manifests in it.
    pub(super) fn copies(&self, text: &str) -> Option<String> {
        let start = mentions_secret(text.as_bytes())
            .then(|| data_start(text.as_bytes()))
            .flatten()
            .filter(|_| !self.search.known.has(text));
        let Some(start) = start else {
            return self.replace(text, true);
        };
        // The manifests' comments, and whatever else is not read, may hold copies too.
        self.manifests(text, Place::Anywhere)
            .map(|hidden| hidden.or_else(|| self.replace(text, true)))
            .unwrap_or_else(|| {
                let (lead, rest) = text.split_at(start);
                let lead = self.replace(lead, false).unwrap_or_else(|| lead.into());
                Some(format!(
                    "{lead} {}",
                    self.label(rest.trim().as_bytes(), false)
                ))
            })
    }

    /// The outer `None` says that the text is not made of manifests.
    fn manifests(&self, text: &str, place: Place) -> Option<Option<String>> {
        let documents = yaml::parse_manifests(text).ok()?;
        let mut documents: Vec<_> = documents.into_iter().map(|(_, it)| it).collect();
        if documents.iter().any(|it| it.get("kind").is_none()) {
            return None;
        }
        let mut is_changed = false;
        for document in &mut documents {
            if let Some(hidden) = self.value(document, Spot::at(place)) {
                *document = hidden;
                is_changed = true;
            }
        }
        Some(is_changed.then(|| match &documents[..] {
            [only] if text.starts_with('{') => json::go_text(only) + &text[text.trim_end().len()..],
            _ => {
                let as_yaml = |it| serde_saphyr::to_string(it).unwrap_or_default();
                Vec::from_iter(documents.iter().map(as_yaml)).join("---\n")
            }
        }))
    }

    /// `is_string` says that the text is all of a string.
    fn replace(&self, text: &str, is_string: bool) -> Option<String> {
        if let Some(findings) = self.findings {
            if self.search.finds_credentials {
                let named = find_named(text.as_bytes()).into_iter();
                let named = named.map(|(name, at)| (name.into(), text.as_bytes()[at].into()));
                findings.borrow_mut().extend(named);
            }
            return None;
        }
        let found = self.search.find(text.as_bytes());
        if found.is_empty() {
            return None;
        }
        let mut hidden = String::new();
        let mut rest = 0;
        for range in found {
            // A binary secret may match a part of a character.
            let start = text.floor_char_boundary(range.start).max(rest);
            let end = text.ceil_char_boundary(range.end);
            let is_whole = is_string && text[start..end] == *text.trim();
            if is_whole {
                return Some(self.whole(text)).filter(|label| label != text);
            }
            hidden += &text[rest..start];
            hidden += &self.label(&text.as_bytes()[start..end], false);
            rest = end;
        }
        Some(hidden + &text[rest..]).filter(|hidden| hidden != text)
    }

    /// A copy in base64, as in `binaryData`, gets the label of what it encodes.
    fn whole(&self, text: &str) -> String {
        match BASE64
            .decode(text)
            .ok()
            .filter(|_| !self.search.known.has(text))
        {
            Some(decoded) if self.labels.are_stored() => BASE64.encode(self.label(&decoded, true)),
            Some(decoded) => self.label(&decoded, true),
            None => self.label(text.as_bytes(), true),
        }
    }
}

fn is_json_manifest(text: &str) -> bool {
    text.starts_with("{\"") && text.contains("\"kind\"")
}

/// Without a look inside lists and maps.
fn is_same(a: &Value, b: &Value) -> bool {
    match a {
        Value::Map(_) | Value::List(_) => a.shares(b),
        _ => a == b,
    }
}
