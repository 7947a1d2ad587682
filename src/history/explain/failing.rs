//! Controllers that were still failing when a test last waited for them.

use super::{Evidence, Finding, Trouble, finding::Case};
use crate::{
    history::naming::reconciled_key,
    log::{Collection, Entry, Marker, Revision},
    projection::View,
};

pub(super) fn find(view: &View, entries: &[(Revision, Entry)]) -> Vec<Finding> {
    let latest = entries
        .iter()
        .rev()
        .find_map(|(revision, entry)| match entry {
            Entry::Marker(marker) if let Marker::FailedReconcile(failed) = &**marker => {
                Some((*revision, failed))
            }
            _ => None,
        });
    let Some((revision, failed)) = latest else {
        return Vec::new();
    };
    let start = view.at(revision).map_or(0, |then| then.length());
    let has_recovered = view.entries_from(start).iter().any(|entry| {
        matches!(entry, Entry::Marker(marker) if matches!(&**marker, Marker::Settled(settled) if settled.time > failed.time))
    });
    if has_recovered {
        return Vec::new();
    }
    let mut case = Case::default();
    case.add_by(&failed.actor, || {
        Evidence::between_writes(revision, failed.time, failed.error.to_string())
    });
    let key = reconciled_key(view, failed)
        .unwrap_or_else(|| Collection::new("", "").key(&failed.namespace, &failed.name));
    let summary = format!("{} keeps failing", failed.actor);
    vec![case.close_about(Trouble::Failing, key, failed.kind.clone(), |_| summary)]
}
