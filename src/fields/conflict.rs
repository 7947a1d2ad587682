//! The fields that an apply may not take, and how the server words that.

use std::fmt::{self, Write};

use super::{Operation, Owner};
use crate::value::{FieldPath, go_quote};

/// The other managers, each with only its contested fields.
#[derive(Debug)]
pub(crate) struct Conflicts(pub(super) Vec<Owner>);

impl Conflicts {
    /// Each contested field, with the words that name its owner.
    pub(crate) fn each(&self) -> Vec<(String, FieldPath)> {
        let mut owners: Vec<_> = self.0.iter().collect();
        owners.sort_by_key(|owner| {
            let version = (owner.operation == Operation::Update).then_some(&owner.api_version);
            (
                &owner.manager,
                owner.operation,
                version,
                owner.subresource.is_empty(),
                &owner.subresource,
            )
        });
        owners
            .into_iter()
            .flat_map(|owner| {
                owner
                    .fields
                    .paths()
                    .into_iter()
                    .map(|path| (name(owner), path))
            })
            .collect()
    }
}

fn name(owner: &Owner) -> String {
    let mut name = go_quote(&owner.manager);
    if !owner.subresource.is_empty() {
        let _ = write!(name, " with subresource {}", go_quote(&owner.subresource));
    }
    if owner.operation == Operation::Update {
        let _ = write!(name, " using {}", owner.api_version);
    }
    name
}

impl fmt::Display for Conflicts {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let conflicts = self.each();
        if let [(owner, path)] = conflicts.as_slice() {
            return write!(
                out,
                "Apply failed with 1 conflict: conflict with {owner}: {path}"
            );
        }
        let groups = conflicts.chunk_by(|a, b| a.0 == b.0).map(|group| {
            let paths: Vec<_> = group.iter().map(|(_, path)| path.to_string()).collect();
            format!("conflicts with {}:\n- {}", group[0].0, paths.join("\n- "))
        });
        write!(
            out,
            "Apply failed with {} conflicts: {}",
            conflicts.len(),
            groups.collect::<Vec<_>>().join("\n")
        )
    }
}
