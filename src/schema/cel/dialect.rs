//! What an expression may use, which depends on the release and on where it stands.
//!
//! Upstream: `k8s.io/apiserver/pkg/cel/environment`.

use crate::schema::Release;

#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub release: Release,
    pub(super) purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Rule,
    /// A policy's mutation, which can build `Object`s and `JSONPatch`es.
    Mutation,
    /// A selector of devices. Its flag says whether attributes may be lists.
    Devices(bool),
}

impl Dialect {
    pub(crate) fn of(release: Release) -> Dialect {
        Dialect {
            release,
            purpose: Purpose::Rule,
        }
    }

    /// Whether it has a function or macro of the library. A release offers new expressions only
    /// what the release before it can run.
    pub(super) fn offers(self, name: &str) -> bool {
        match name {
            "distinct" | "flatten" | "lists.range" | "reverse" | "slice" | "sort" | "sortBy" => {
                self.release.since(35)
            }
            "jsonpatch.escapeKey" => self.purpose == Purpose::Mutation,
            "cel.bind" => matches!(self.purpose, Purpose::Devices(_)),
            "includes" => self.purpose == Purpose::Devices(true),
            _ => true,
        }
    }

    /// Whether `name{...}` builds something.
    pub(super) fn has_message(self, name: &str) -> bool {
        self.purpose == Purpose::Mutation
            && (name == "JSONPatch" || name.split('.').next() == Some("Object"))
    }
}
