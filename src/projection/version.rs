//! One object as one change left it.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parking_lot::Mutex;

use crate::{
    fields::{Ownership, OwnershipDelta},
    log::{Change, Effect, Event, ObjectKey, Revision},
    schema::{Resource, custom::Definition},
    value::{Delta, Mismatch, Value},
};

/// The three projections of one object. An API object is these put together, with its revision.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Parts {
    /// Everything but `status`, `metadata.resourceVersion` and `metadata.managedFields`.
    pub object: Value,
    pub status: Option<Value>,
    pub ownership: Ownership,
}

impl Parts {
    pub(crate) fn split(mut object: Value, ownership: Ownership) -> Parts {
        object.remove("metadata.resourceVersion");
        Parts { status: object.remove("status"), object, ownership }
    }

    /// The change from `old` to these parts, unless there is none.
    pub(crate) fn change_from(&self, old: Option<&Parts>, revision: Revision) -> Option<Change> {
        let change = Change {
            revision,
            effect: if old.is_some() { Effect::Modified } else { Effect::Created },
            object: Delta::between(old.map(|old| &old.object), Some(&self.object)),
            status: Delta::between(old.and_then(|old| old.status.as_ref()), self.status.as_ref()),
            ownership: OwnershipDelta::between(
                old.map_or(&Ownership::default(), |old| &old.ownership),
                &self.ownership,
            ),
        };
        (change.object.is_some() || change.status.is_some() || change.ownership.is_some()).then_some(change)
    }

    fn fold(&self, change: &Change) -> Result<Parts, Mismatch> {
        let fold =
            |delta: &Option<Delta>, old: Option<&Value>| delta.as_ref().map_or(Ok(old.cloned()), |d| d.apply(old));
        Ok(Parts {
            object: fold(&change.object, Some(&self.object))?
                .filter(|object| object.as_map().is_some())
                .ok_or(Mismatch)?,
            status: fold(&change.status, self.status.as_ref())?,
            ownership: change.ownership.as_ref().map_or(Ok(self.ownership.clone()), |d| d.apply(&self.ownership))?,
        })
    }
}

/// A link of an object's version chain. After a deletion it holds the object's last state.
pub(crate) struct Version {
    pub revision: Revision,
    /// The event that made it.
    pub event: Arc<Event>,
    pub parts: Parts,
    /// How many objects have been created under this key, this one included.
    pub incarnation: u32,
    encoded: Mutex<Encoded>,
    /// If this is a CRD, what it serves.
    definition: OnceLock<Box<Definition>>,
}

/// The JSON and protobuf that get, list and watch share. Only current versions keep theirs, so history stays small.
enum Encoded {
    NotYet,
    As(Box<(Arc<Resource>, [Option<Bytes>; 2])>),
    Superseded,
}

impl Version {
    pub(super) fn fold(last: Option<&Version>, event: &Arc<Event>, change: &Change) -> Result<Version, Mismatch> {
        let is_new = change.effect == Effect::Created;
        let parts = match last.filter(|last| last.exists()) {
            None if is_new => Parts::default().fold(change)?,
            Some(live) if !is_new => live.parts.fold(change)?,
            _ => return Err(Mismatch),
        };
        Ok(Version {
            revision: change.revision,
            event: event.clone(),
            parts,
            incarnation: last.map_or(0, |last| last.incarnation) + u32::from(is_new),
            encoded: Mutex::new(if change.effect == Effect::Deleted { Encoded::Superseded } else { Encoded::NotYet }),
            definition: OnceLock::new(),
        })
    }

    pub(crate) fn key(&self) -> &ObjectKey {
        &self.event.key
    }

    pub(crate) fn exists(&self) -> bool {
        self.event.change().is_some_and(|change| change.effect != Effect::Deleted)
    }

    pub(crate) fn metadata(&self) -> &Value {
        &self.parts.object["metadata"]
    }

    /// The field at a dotted path, without putting the object together.
    pub(crate) fn at(&self, path: &str) -> &Value {
        match path.strip_prefix("status.") {
            Some(rest) => self.parts.status.as_ref().unwrap_or_default().at(rest),
            None => self.parts.object.at(path),
        }
    }

    /// The stored object with its status and `resourceVersion`, and without `managedFields`.
    pub(crate) fn bare(&self) -> Value {
        let mut object = self.parts.object.clone();
        if let Some(status) = &self.parts.status {
            object.map_mut().insert("status", status);
        }
        *object.slot("metadata.resourceVersion") = self.revision.to_str().into();
        object
    }

    /// The whole stored object.
    pub(crate) fn whole(&self) -> Value {
        let mut object = self.bare();
        self.parts.ownership.attach(&mut object);
        object
    }

    /// This version's JSON or protobuf as `resource` serves it.
    pub(crate) fn encoded(&self, resource: &Arc<Resource>, is_protobuf: bool, encode: impl FnOnce() -> Bytes) -> Bytes {
        let (mut encoded, place) = (self.encoded.lock(), usize::from(is_protobuf));
        match &mut *encoded {
            Encoded::As(cached) if Arc::ptr_eq(&cached.0, resource) => {
                cached.1[place].get_or_insert_with(encode).clone()
            }
            Encoded::Superseded => encode(),
            _ => {
                let mut both = [None, None];
                let bytes = both[place].insert(encode()).clone();
                *encoded = Encoded::As(Box::new((resource.clone(), both)));
                bytes
            }
        }
    }

    pub(super) fn supersede(&self) {
        *self.encoded.lock() = Encoded::Superseded;
    }

    pub(crate) fn definition(&self) -> &Definition {
        self.definition.get_or_init(|| Box::new(Definition::compile(&self.bare(), self.revision.0)))
    }
}
