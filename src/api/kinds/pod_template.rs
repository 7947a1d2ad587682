//! PodTemplate.

use crate::api::kind::{Deletion, Generation, Kind};

pub(super) static KIND: Kind = Kind {
    generation: Generation::Follows(&["template"]),
    deletion: Deletion { returns_object: true, ..Deletion::PLAIN },
    ..Kind::PLAIN
};
