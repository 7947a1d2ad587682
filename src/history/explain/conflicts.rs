//! Applies that were refused, and when the other side got the field.

use std::collections::{BTreeMap, BTreeSet};

use super::{Evidence, Finding, Trouble, Write, finding::Case};
use crate::{
    fields::Operation,
    history::{
        Claim,
        owners::claims,
        sent,
        text::{author, listed},
    },
    projection::{Version, View},
    value::FieldPath,
};

pub(super) fn find(view: &View, life: &[&Write]) -> Vec<Finding> {
    let mut refusals = BTreeMap::<_, Vec<_>>::new();
    for write in life {
        let fields: BTreeSet<_> = sent::contested(&write.event).collect();
        if !fields.is_empty() {
            refusals.entry((&write.event.manager, fields)).or_default().push(*write);
        }
    }
    refusals.iter().map(|((_, fields), writes)| finding(view, fields, writes)).collect()
}

fn finding(view: &View, fields: &BTreeSet<&str>, refused: &[&Write]) -> Finding {
    let (event, mut case) = (&refused[0].event, Case::default());
    let versions = view.at(refused[0].revision).map(|then| then.versions(&event.key)).unwrap_or_default();
    let mut gains = BTreeMap::<_, Vec<_>>::new();
    for owner in versions.last().iter().flat_map(|live| live.parts.ownership.iter()) {
        let claim = Claim::of(owner);
        if (&claim.manager, claim.operation, &claim.subresource)
            == (&event.manager, Operation::Apply, &event.subresource)
        {
            continue;
        }
        for path in owner.fields.paths().into_iter().filter(|path| fields.contains(&*path.to_string())) {
            let held = versions.iter().rev().take_while(|version| holds(version, &claim, &path)).count();
            gains.entry((versions.len() - held.max(1), claim.clone())).or_default().push(path);
        }
    }
    for ((at, claim), paths) in &gains {
        let gain = &versions[*at];
        case.add(&gain.event, || {
            Evidence::new(gain.revision, &gain.event, format_args!("{claim} got {}", listed(paths)))
        });
    }
    refused.iter().for_each(|write| case.add(&write.event, || write.shows("refused")));
    let rivals: BTreeSet<_> = gains.keys().map(|(_, claim)| claim).collect();
    case.managers = rivals.iter().map(|claim| &claim.manager).chain([&event.manager]).cloned().collect();
    case.fields = fields.iter().map(|field| field.to_string()).collect();
    // An object that tracks no owners gets one for the length of its first apply.
    let rivals = if rivals.is_empty() { "an earlier writer".into() } else { listed(rivals) };
    case.close(Trouble::Conflict, event, |fields| {
        format!("{} could not apply {fields}, owned by {rivals}", author(event))
    })
}

fn holds(version: &Version, claim: &Claim, path: &FieldPath) -> bool {
    version.exists() && claims(&version.parts.ownership, |fields| fields.contains(path)).contains(claim)
}
