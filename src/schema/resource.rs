//! One served version of one resource: its names, verbs and schema.

use super::{Release, SchemaRef, custom::Custom};
use crate::value::Str;

pub(crate) struct Resource {
    /// The release that its built-in types are of. For a custom resource, that is not the cluster's.
    pub release: Release,
    pub group: Str,
    pub version: Str,
    /// `group/version`, or the version alone in the core group.
    pub api_version: Str,
    pub plural: Str,
    pub singular: Str,
    pub kind: Str,
    pub list_kind: Str,
    pub namespaced: bool,
    pub verbs: Vec<Str>,
    pub short_names: Vec<Str>,
    pub categories: Vec<Str>,
    pub storage_version_hash: Str,
    /// The warning on every request, for a built-in one.
    pub deprecation: Option<Str>,
    pub subresources: Vec<Subresource>,
    pub schema: SchemaRef,
    /// What its CRD adds.
    pub custom: Option<Custom>,
}

pub(crate) struct Subresource {
    pub name: Str,
    /// The group and version of its kind, where they are not the parent's.
    pub group: Str,
    pub version: Str,
    pub kind: Str,
    pub verbs: Vec<Str>,
    /// Missing for those that stream, such as `exec`.
    pub schema: Option<SchemaRef>,
}

impl Resource {
    pub(crate) fn subresource(&self, name: &str) -> Option<&Subresource> {
        self.subresources
            .iter()
            .find(|subresource| subresource.name == name)
    }

    /// Whether it is built in, and its version is alpha or beta.
    pub(crate) fn is_prerelease(&self) -> bool {
        self.custom.is_none() && self.version.contains('a')
    }

    pub(crate) fn has_status(&self) -> bool {
        self.subresource("status").is_some()
    }

    pub(crate) fn allows(&self, verb: &str) -> bool {
        self.verbs.iter().any(|allowed| allowed == verb)
    }
}

pub(super) fn api_version(group: &str, version: &str) -> Str {
    if group.is_empty() {
        version.into()
    } else {
        smol_str::format_smolstr!("{group}/{version}")
    }
}

impl Subresource {
    pub(crate) fn api_version(&self, parent: &Resource) -> Str {
        if self.version.is_empty() {
            parent.api_version.clone()
        } else {
            api_version(&self.group, &self.version)
        }
    }
}
