//! Reading YAML as kubectl and the API server do: version 1.1, with the last of two equal keys winning.

use serde_saphyr::{DuplicateKeyPolicy, Error, Options, Spanned};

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

/// Every document that is not empty, with its first line. As for kubectl, JSON objects need nothing between them.
pub(crate) fn parse_manifests(text: &str) -> Result<Vec<(usize, Value)>, Box<Error>> {
    let (mut objects, mut documents, mut start, mut line) =
        (serde_json::Deserializer::from_str(text).into_iter(), Vec::new(), 0, 1);
    while let Some(Ok(object)) = objects.next() {
        let lines = |text: &str| text.matches('\n').count();
        let written = &text[start..objects.byte_offset()];
        documents.push((line + lines(written) - lines(written.trim_start()), object));
        (start, line) = (objects.byte_offset(), line + lines(written));
    }
    if text[start..].trim().is_empty() {
        return Ok(documents);
    }
    let documents: Vec<Spanned<Value>> =
        serde_saphyr::from_multiple_with_options(text, options(DuplicateKeyPolicy::LastWins))?;
    Ok(documents.into_iter().map(|document| (document.referenced.line() as usize, document.value)).collect())
}

/// The first document, or null.
pub(crate) fn parse(text: &[u8]) -> Result<Value, Box<Error>> {
    let documents: Vec<Value> =
        serde_saphyr::from_slice_multiple_with_options(text, options(DuplicateKeyPolicy::LastWins))?;
    Ok(documents.into_iter().next().unwrap_or_default())
}

/// The line and name of the first repeated key.
pub(crate) fn first_duplicate_key(text: &[u8]) -> Option<(u64, String)> {
    match serde_saphyr::from_slice_with_options::<Value>(text, options(DuplicateKeyPolicy::Error)) {
        Err(Error::DuplicateMappingKey { key, location, .. }) => Some((location.line(), key.unwrap_or_default())),
        _ => None,
    }
}
