//! Reading YAML as kubectl and the API server do: version 1.1, with the last of two equal keys winning.

use serde_saphyr::{DuplicateKeyPolicy, Error, Options};

use super::{MAX_DEPTH, Value};

fn options(duplicate_keys: DuplicateKeyPolicy) -> Options {
    let mut options = Options::default();
    options.duplicate_keys = duplicate_keys;
    options.legacy_octal_numbers = true;
    options.with_snippet = false;
    if let Some(budget) = &mut options.budget {
        budget.max_depth = MAX_DEPTH;
        budget.max_documents = usize::MAX;
        // One anchor with many aliases is ordinary in manifests; the node limit still bounds expansion.
        budget.enforce_alias_anchor_ratio = false;
    }
    options
}

/// Every document of a stream that is not empty.
pub(crate) fn parse_all(text: &[u8]) -> Result<Vec<Value>, Box<Error>> {
    Ok(serde_saphyr::from_slice_multiple_with_options(text, options(DuplicateKeyPolicy::LastWins))?)
}

/// The first document, or null.
pub(crate) fn parse(text: &[u8]) -> Result<Value, Box<Error>> {
    Ok(parse_all(text)?.into_iter().next().unwrap_or_default())
}

/// The line and name of the first repeated key.
pub(crate) fn first_duplicate_key(text: &[u8]) -> Option<(u64, String)> {
    match serde_saphyr::from_slice_with_options::<Value>(text, options(DuplicateKeyPolicy::Error)) {
        Err(Error::DuplicateMappingKey { key, location, .. }) => Some((location.line(), key.unwrap_or_default())),
        _ => None,
    }
}
