//! Hiding secrets from reports, snapshots, pages and shared recordings. `docs/secrets.md` has the
//! rules.
//!
//! A [`Redactor`] rewrites objects, requests and messages before anything is put into words, so it
//! never touches a report's own words.

mod assignment;
mod credentials;
#[cfg_attr(not(feature = "capture"), expect(dead_code))]
mod event;
mod known;
#[cfg_attr(not(feature = "capture"), expect(dead_code))]
mod labels;
mod learn;
mod place;
#[cfg(feature = "capture")]
mod rewrite;
mod search;
mod walk;

use std::{borrow::Cow, sync::Arc};

use known::Known;
use labels::Labels;
use parking_lot::Mutex;
use place::Place;
pub(crate) use place::is_secret;
use regex::bytes::{Regex, RegexBuilder};
#[cfg(feature = "capture")]
pub(crate) use rewrite::Rewriter;
use rustc_hash::FxHashMap;
use walk::{Spot, Walk};

use crate::{
    fields::Ownership,
    log::ObjectKey,
    projection::{StoredObject, Version, View},
    value::{FieldPath, Step, Value},
};

/// How a snapshot shows the values of Secrets, and their copies in other objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Secrets {
    /// As a short digest, so that another value gives another snapshot.
    #[default]
    Digest,
    /// As `<secret>`, for a controller that draws them at random.
    Hidden,
    /// As the API serves them.
    Clear,
}

fn pattern(pattern: &str) -> Regex {
    RegexBuilder::new(pattern)
        .unicode(false)
        .build()
        .expect("the pattern is valid")
}

pub(crate) struct Redactor {
    /// `None` hides nothing.
    labels: Option<Labels>,
    known: Known,
    /// For each object, the state that was last asked for and what it became. The next one costs
    /// only what differs.
    recent: Mutex<FxHashMap<ObjectKey, Arc<[StoredObject; 2]>>>,
}

impl Redactor {
    fn new(labels: Option<Labels>) -> Redactor {
        Redactor {
            labels,
            known: Known::default(),
            recent: Mutex::default(),
        }
    }

    /// Hides nothing.
    pub(crate) fn none() -> Redactor {
        Redactor::new(None)
    }

    /// Knows of no copies, so it treats the objects of two histories alike.
    pub(crate) fn for_comparing() -> Redactor {
        Redactor::new(Some(Labels::Digests))
    }

    /// For the terminal, errors and snapshots. It knows the Secrets of all these histories.
    pub(crate) fn for_reports<'a>(views: impl IntoIterator<Item = &'a View>) -> Redactor {
        let mut redactor = Redactor::for_comparing();
        for view in views {
            redactor.learn_view(view);
        }
        redactor
    }

    /// Shows every value as `<secret>`.
    pub(crate) fn blanking(view: &View) -> Redactor {
        let mut redactor = Redactor::new(Some(Labels::Blank));
        redactor.learn_view(view);
        redactor
    }

    /// Also hides credentials, and numbers the values.
    #[cfg(feature = "cli")]
    pub(crate) fn for_page(view: &View) -> Redactor {
        let mut redactor = Redactor::new(Some(Labels::Numbers(Mutex::default())));
        redactor.learn_view(view);
        redactor
    }

    fn walk(&self) -> Option<Walk<'_>> {
        Some(Walk::new(self.labels.as_ref()?, &self.known))
    }

    /// Text that came from a cluster or a controller.
    pub(crate) fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let hidden = self.walk().and_then(|walk| walk.copies(text));
        hidden.map_or(Cow::Borrowed(text), Cow::Owned)
    }

    /// An object of any kind, or a part of one.
    pub(crate) fn value(&self, value: &Value) -> Value {
        let hidden = self
            .walk()
            .and_then(|walk| walk.value(value, Spot::at(Place::Anywhere)));
        hidden.unwrap_or_else(|| value.clone())
    }

    pub(crate) fn path(&self, path: &FieldPath) -> FieldPath {
        let step = |step: &Step| match step {
            Step::Field(name) => {
                let hidden = self.walk().and_then(|walk| walk.key(name, Place::Anywhere));
                Step::Field(hidden.map_or_else(|| name.clone(), Into::into))
            }
            Step::Key(keys) => Step::Key(self.value(&keys.clone().into()).map_mut().clone()),
            Step::Member(member) => Step::Member(self.value(member)),
            Step::Index(_) => step.clone(),
        };
        FieldPath(path.0.iter().map(step).collect())
    }

    /// An object for a snapshot. Text passes through `steady` on its way into a digest.
    pub(crate) fn steadily(
        &self,
        key: &ObjectKey,
        object: Value,
        secrets: Secrets,
        steady: &dyn Fn(&str) -> String,
    ) -> Value {
        let labels = match secrets {
            Secrets::Digest => Labels::Digests,
            Secrets::Hidden => Labels::Blank,
            Secrets::Clear => return object,
        };
        let walk = Walk {
            steady: Some(steady),
            ..Walk::new(&labels, &self.known)
        };
        walk.value(&object, Spot::at(Place::of(key)))
            .unwrap_or(object)
    }

    /// The same version with its object, status and ownership redacted. Its event is not.
    pub(crate) fn version(&self, version: &Arc<Version>) -> Arc<Version> {
        if self.labels.is_none() {
            return version.clone();
        }
        let key = version.key();
        let clear = StoredObject::clone(&version.transient().stored);
        let recent = self.recent.lock().get(key).cloned();
        let hidden = self.stored(key, &clear, recent.as_deref().map(<[_; 2]>::each_ref));
        let shown = hidden.clone().unwrap_or_else(|| clear.clone());
        self.recent
            .lock()
            .insert(key.clone(), Arc::new([clear, shown]));
        hidden.map_or_else(|| version.clone(), |it| Arc::new(version.showing(it)))
    }

    /// `None` if there is nothing to hide. `before` is another state of the object, and what that
    /// became.
    fn stored(
        &self,
        key: &ObjectKey,
        stored: &StoredObject,
        before: Option<[&StoredObject; 2]>,
    ) -> Option<StoredObject> {
        let [object, status] = self.walk()?.content(key, stored, before);
        let ownership = self.ownership(stored, before);
        (object.is_some() || status.is_some() || ownership.is_some()).then(|| StoredObject {
            object: object.unwrap_or_else(|| stored.object.clone()),
            status: status.or_else(|| stored.status.clone()),
            ownership: ownership.unwrap_or_else(|| stored.ownership.clone()),
        })
    }

    /// Field sets spell out the keys of maps and lists, and the members of sets.
    pub(crate) fn ownership(
        &self,
        stored: &StoredObject,
        before: Option<[&StoredObject; 2]>,
    ) -> Option<Ownership> {
        let walk = self.walk()?;
        let mut hidden = None;
        for (at, owner) in stored.ownership.iter().enumerate() {
            let before = before.and_then(|[clear, shown]| {
                let clear = clear.ownership.get(at)?.fields.as_value();
                Some([clear, shown.ownership.get(at)?.fields.as_value()])
            });
            let spot = Spot {
                before,
                ..Spot::at(Place::FieldSet)
            };
            if let Some(fields) = walk.value(owner.fields.as_value(), spot) {
                hidden
                    .get_or_insert_with(|| stored.ownership.clone())
                    .respell(at, fields);
            }
        }
        hidden
    }
}
