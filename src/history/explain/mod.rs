//! Finding what is wrong in a history without being told where to look.

mod advice;
mod conflicts;
mod defaulted;
mod discarded;
mod failing;
mod fights;
mod finding;
mod fix;
mod forbidden;
mod invisible;
mod kept;
mod life;
mod loops;
mod lost;
mod refused;
mod shared_name;
mod stranded;
mod terminating;
mod tool;
mod wiped;

use std::sync::Arc;

pub use finding::{Evidence, Finding, Trouble};
pub use fix::Fix;
use life::Life;
use rustc_hash::FxHashMap;

use super::{History, threads::for_each_object};
use crate::{
    log::{Collection, Entry, Event, Revision, Verb},
    projection::{Version, View},
    value::Value,
};

/// An event with its object on either side. Many are held at once, so the sides are read through
/// [`Version::transient`].
struct Write {
    /// Its place among the selected entries.
    place: usize,
    /// The cluster's revision once it was done.
    revision: Revision,
    event: Arc<Event>,
    before: Option<Arc<Version>>,
    after: Option<Arc<Version>>,
    owner_references: Value,
}

impl Write {
    fn new(view: &View, place: usize, revision: Revision, event: &Arc<Event>) -> Write {
        let object_at = |revision| view.at(revision)?.get(&event.key);
        let before = object_at(Revision(revision.0 - u64::from(event.change().is_some())));
        let after = object_at(revision);
        let latest = after.as_ref().or(before.as_ref()).map(Version::transient);
        let owner_references = latest.map(|it| it.metadata()["ownerReferences"].clone());
        Write {
            place,
            revision,
            event: event.clone(),
            before,
            after,
            owner_references: owner_references.unwrap_or_default(),
        }
    }
}

impl History {
    /// Looks for each kind of [`Trouble`] in the selected writes. A healthy run has none.
    ///
    /// ```
    /// # use kube_rewind::Trouble;
    /// # let cluster =
    /// #     include!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/doctests/conflict.rs"));
    /// // helm applied `mode: safe`, operator forced `mode: fast`, and helm then got a conflict.
    /// let findings = cluster.history().explain();
    /// assert_eq!(findings[0].trouble, Trouble::Conflict);
    /// assert_eq!(findings[0].fields, [".data.mode"]);
    /// # anyhow::Ok(())
    /// ```
    ///
    /// # Panics
    ///
    /// If a filter is [misspelt](History::check).
    #[track_caller]
    pub fn explain(&self) -> Vec<Finding> {
        self.assert_valid();
        self.telling().explain_with_noise()
    }

    pub(super) fn explain_with_noise(&self) -> Vec<Finding> {
        let view = &self.view;
        let entries = self.dated_entries();
        let mut lives = FxHashMap::<_, Vec<_>>::default();
        for (place, (revision, entry)) in entries.iter().enumerate() {
            let counts = |event: &&Arc<Event>| !event.request.dry_run || event.verb == Verb::Apply;
            if let Some(event) = entry.as_event().filter(counts) {
                let life = lives.entry((&event.key, &event.uid)).or_default();
                life.push((place, *revision, event));
            }
        }
        let mut lives = Vec::from_iter(lives.into_values());
        lives.sort_by_key(|life| life[0].0);
        let mut writes = for_each_object(&lives, |life| {
            let write = |&(place, revision, event)| Write::new(view, place, revision, event);
            life.iter().map(write).collect()
        });
        writes.sort_unstable_by_key(|write| write.place);

        let (_, floor) = view.floor();
        let placed = (floor..).zip(view.entries_from(floor));
        let markers = Vec::from_iter(placed.filter_map(|(place, entry)| match entry {
            Entry::Marker(marker) => Some((place, marker)),
            Entry::Event(_) => None,
        }));
        let held = terminating::Held::new();
        let redactor = self.redactor();
        let mut findings = for_each_object(&lives, |life| {
            let write = |(place, ..): &(usize, _, _)| {
                &writes[writes.partition_point(|write| write.place < *place)]
            };
            let own = life.iter().map(write).collect();
            find_in(&Life::new(view, redactor, &writes, &markers, own), &held)
        });
        findings.extend(loops::find(view, &writes));
        findings.extend(forbidden::find(&entries));
        findings.extend(failing::find(view, &entries));
        let mut findings = without_echoes(findings);
        for finding in &mut findings {
            finding.redact(self.redactor());
        }
        // A namespace's finding sums up those of what it holds.
        findings.sort_by_cached_key(|it| {
            let is_inside = it.key.collection != Collection::NAMESPACES;
            (it.trouble, is_inside, it.key.clone(), it.summary.clone())
        });
        findings
    }
}

fn find_in(life: &Life, held: &terminating::Held) -> Vec<Finding> {
    let diagnoses = [
        conflicts::find,
        defaulted::find,
        discarded::find,
        fights::find,
        invisible::find,
        kept::find,
        lost::find,
        refused::find,
        shared_name::find,
        stranded::find,
    ];
    let mut findings = Vec::from_iter(diagnoses.iter().flat_map(|find| find(life)));
    findings.extend(terminating::find(life, held));
    findings.extend(wiped::find(life));
    findings
}

/// Leaves out each finding that says again, less well, what another about its object says.
fn without_echoes(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by(|a, b| a.key.cmp(&b.key));
    let objects = findings.chunk_by(|a, b| a.key == b.key);
    let kept = objects.flat_map(|all| {
        let is_new = move |it: &&Finding| !all.iter().any(|other| is_echo(it, other));
        all.iter().filter(is_new)
    });
    kept.cloned().collect()
}

fn is_echo(echo: &Finding, of: &Finding) -> bool {
    let is_related =
        |a: &String, b: &String| a.starts_with(b.as_str()) || b.starts_with(a.as_str());
    let has_its_fields = || {
        let mut fields = echo.fields.iter();
        fields.all(|field| of.fields.iter().any(|other| is_related(field, other)))
    };
    let has_its_managers = || echo.managers.iter().all(|it| of.managers.contains(it));
    match (echo.trouble, of.trouble) {
        // One that blames a field which was not sent has a remedy of its own, and says more.
        (Trouble::Refused, Trouble::Failing) => {
            has_its_managers() && echo.remedy == Trouble::Refused.remedy()
        }
        (Trouble::Refused, Trouble::StuckTerminating) if echo.shares_a_write_with(of) => true,
        (Trouble::Refused, Trouble::RemovedVersion | Trouble::StuckTerminating)
        | (Trouble::KeptFields, Trouble::StuckTerminating)
        | (Trouble::Fight | Trouble::FellToDefault | Trouble::KeptFields, Trouble::SharedManager)
        | (Trouble::HotLoop, Trouble::InvisibleChange) => has_its_managers() && has_its_fields(),
        (Trouble::StrandedFields, Trouble::KeptFields | Trouble::Refused) => has_its_fields(),
        // An item whose key was edited is gone, and the one that it became is in the way.
        (Trouble::LostFields, Trouble::Refused) => {
            let list_of = |item: &String| Some(item.rsplit_once('[')?.0.to_owned());
            let mut lists = echo.fields.iter().map(list_of);
            has_its_managers()
                && lists.all(|it| it.is_some() && of.fields.iter().any(|item| list_of(item) == it))
        }
        _ => false,
    }
}
