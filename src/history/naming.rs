//! From the names that people and types give kinds and objects to what the log calls them.

use std::sync::Arc;

#[cfg(feature = "cli")]
use super::History;
use super::text::title;
use crate::{
    Error, Result,
    api::collection_of,
    error::nearest,
    log::{Collection, FailedReconcile, ObjectKey},
    projection::View,
    schema::Resource,
};

/// The resource that kubectl would take `name` for: a plural, singular, kind or short name, then
/// perhaps `.group` or `.version.group`. Kinds whose CRD has been deleted count too.
pub(crate) fn resource_named(view: &View, name: &str) -> Result<Arc<Resource>> {
    let crds = view.last_versions(&Collection::DEFINITIONS, "", None);
    let definitions: Vec<_> = crds.iter().map(|crd| crd.definition()).collect();
    let custom = definitions.iter().flat_map(|it| &it.versions);
    let all: Vec<&Arc<Resource>> = view
        .profile()
        .resources()
        .map(|it| it as &Arc<Resource>)
        .chain(custom)
        .collect();
    let lower = name.to_lowercase();
    let (word, qualifier) = lower.split_once('.').unwrap_or((&lower, ""));
    let (version, group) = qualifier.split_once('.').unwrap_or((qualifier, ""));
    let fits = |it: &&&Arc<Resource>| {
        (qualifier.is_empty()
            || it.group == qualifier
            || (it.version == version && it.group == group))
            && (it.kind.eq_ignore_ascii_case(word) || words_for(it).any(|known| known == word))
    };
    let fitting: Vec<_> = all.iter().filter(fits).collect();
    // Where two groups share a name, the one with objects is the one meant.
    let used = if fitting.len() > 1 {
        view.collections()
    } else {
        Default::default()
    };
    match fitting
        .iter()
        .find(|it| used.contains(&collection_of(it)))
        .or(fitting.first())
    {
        Some(resource) => Ok(Arc::clone(resource)),
        None => {
            let spell =
                |it: &Resource, word: &str| match qualifier.is_empty() || it.group.is_empty() {
                    true => word.to_owned(),
                    false => format!("{word}.{}", it.group),
                };
            let known = all
                .iter()
                .flat_map(|it| words_for(it).map(|word| spell(it, word)));
            let in_another_group = all
                .iter()
                .find(|it| words_for(it).any(|known| known == word));
            let suggestion = in_another_group
                .map(|it| collection_of(it).to_string())
                .or_else(|| nearest(name, known));
            Err(Error::UnknownKind {
                name: name.to_owned(),
                suggestion,
            })
        }
    }
}

#[cfg(feature = "cli")]
impl History {
    /// The namespace of an object, if no other has had one of that kind and name.
    pub(crate) fn only_namespace_of(&self, kind: &str, name: &str) -> Option<String> {
        let collection = collection_of(&*resource_named(&self.head, kind).ok()?);
        let mut objects = self.head.last_versions(&collection, "", None);
        objects.retain(|it| it.key().name == name);
        match &objects[..] {
            [only] => Some(only.key().namespace.to_string()),
            _ => None,
        }
    }
}

fn words_for(resource: &Resource) -> impl Iterator<Item = &str> {
    [&resource.plural, &resource.singular]
        .into_iter()
        .chain(&resource.short_names)
        .map(|word| word.as_str())
}

#[cfg(feature = "kube")]
pub(super) fn resource_of<K: kube::Resource<DynamicType = ()>>(
    view: &View,
) -> Result<Arc<Resource>> {
    let group = K::group(&());
    let version = K::version(&());
    let plural = K::plural(&());
    let versions = view.resource_versions(&group, &plural);
    versions
        .iter()
        .find(|resource| resource.version == *version)
        .cloned()
        .ok_or_else(|| {
            let spell = |version: &str| {
                format!("{plural}.{version}.{group}")
                    .trim_end_matches('.')
                    .to_owned()
            };
            Error::UnknownKind {
                name: spell(&version),
                suggestion: versions.first().map(|other| spell(&other.version)),
            }
        })
}

/// The namespace is ignored for a kind that has none, as kubectl ignores it.
pub(super) fn key_of(resource: &Resource, namespace: &str, name: &str) -> ObjectKey {
    collection_of(resource).key(if resource.namespaced { namespace } else { "" }, name)
}

/// The error for an object that `view` does not hold. `later` is the furthest that the history is
/// known.
pub(super) fn no_such_object(view: &View, later: &View, kind: &str, key: &ObjectKey) -> Error {
    let others = later.last_versions(&key.collection, "", None);
    let keys = || others.iter().map(|version| version.key());
    let hint = if let Some(deletion) = view.last(key) {
        Some(format!("it was deleted at revision {}", deletion.revision))
    } else if let Some(creation) = later.versions(key).first() {
        Some(format!("it is created at revision {}", creation.revision))
    } else if let Some(elsewhere) = keys().find(|other| other.name == key.name) {
        Some(format!(
            "there is one in the namespace {:?}",
            elsewhere.namespace
        ))
    } else {
        let here = keys()
            .filter(|other| other.namespace == key.namespace)
            .map(|other| other.name.to_string());
        let generated = here
            .clone()
            .find(|name| !key.name.is_empty() && name.starts_with(key.name.as_str()));
        nearest(&key.name, here)
            .or(generated)
            .map(|name| format!("did you mean {name:?}?"))
            .or_else(|| match &others[..] {
                [only] => Some(format!("the only one is {}", title(kind, only.key()))),
                _ => None,
            })
    };
    Error::UnknownObject {
        object: title(kind, key),
        revision: view.revision(),
        hint,
    }
}

/// The object whose reconcile failed, if its controller told the kind.
pub(super) fn reconciled_key(view: &View, failed: &FailedReconcile) -> Option<ObjectKey> {
    let resource = (!failed.kind.is_empty()).then(|| resource_named(view, &failed.kind))?;
    Some(collection_of(&*resource.ok()?).key(&failed.namespace, &failed.name))
}
