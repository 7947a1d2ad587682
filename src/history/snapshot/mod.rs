//! Texts for snapshot tests: grouped by object, without revisions, and the same in every run.

mod changes;

use std::{collections::BTreeMap, fmt, sync::Arc};

use xxhash_rust::xxh3::xxh3_64;

use super::{
    Finding, History, IgnoredFields,
    noise::Noise,
    spelling::{Samples, parse_path},
    stable::Stabiliser,
    text::{listed, put_line, title},
    yaml,
};
use crate::{
    Result,
    log::{Collection, ObjectKey},
    projection::Version,
    redact::{Redactor, Secrets},
    test_failure,
    value::TypedPath,
};

/// A text to give to `insta::assert_snapshot!`, which needs no redactions.
///
/// Times are masked, and uids, generated names, addresses and ports get aliases that do not depend
/// on the order of reconciles. Events, leaders' Leases and what sets up a cluster are left out,
/// unless the history names their kind.
///
/// Making one panics if a filter of its history is [misspelt](History::check).
///
/// ```
/// # let cluster =
/// #     include!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/doctests/conflict.rs"));
/// // helm applied `mode: safe`, operator forced `mode: fast`, and helm then got a conflict.
/// let state = cluster.history().kind("ConfigMap")?.namespace("default").state();
/// assert_eq!(state.to_string(), "ConfigMap default/shop\n  data:\n    mode: fast\n");
/// # anyhow::Ok(())
/// ```
#[derive(Clone)]
pub struct Snapshot {
    history: History,
    subject: Subject,
    has_noise: bool,
    secrets: Secrets,
    ignored: IgnoredFields,
    random: Vec<TypedPath>,
}

#[derive(Clone, Copy)]
enum Subject {
    State,
    Owners,
    Changes,
    Findings,
}

impl History {
    /// A snapshot of the selected objects as they are at the end.
    #[track_caller]
    pub fn state(&self) -> Snapshot {
        self.snapshot(Subject::State)
    }

    /// A snapshot of who owns which fields of the selected objects at the end.
    #[track_caller]
    pub fn owners(&self) -> Snapshot {
        self.snapshot(Subject::Owners)
    }

    /// A snapshot of who changed what. Successive changes of a field by one writer count as one.
    #[track_caller]
    pub fn changes(&self) -> Snapshot {
        self.snapshot(Subject::Changes)
    }

    /// A snapshot of what [`explain`](History::explain) finds, without the evidence.
    #[track_caller]
    pub fn findings(&self) -> Snapshot {
        self.snapshot(Subject::Findings)
    }

    #[track_caller]
    fn snapshot(&self, subject: Subject) -> Snapshot {
        self.assert_valid();
        Snapshot {
            history: self.clone(),
            subject,
            has_noise: self.names_its_objects(),
            secrets: Secrets::default(),
            ignored: IgnoredFields::default(),
            random: Vec::new(),
        }
    }
}

impl Snapshot {
    /// Includes what is otherwise left out. Events and Leases may differ from run to run.
    #[must_use]
    pub fn with_noise(self) -> Snapshot {
        Snapshot {
            has_noise: true,
            ..self
        }
    }

    /// Chooses how the values of Secrets show.
    #[must_use]
    pub fn secrets(self, secrets: Secrets) -> Snapshot {
        Snapshot { secrets, ..self }
    }

    /// Leaves a field and all that is in it out, in every object.
    /// [`Blame::field`](crate::Blame::field) has the syntax. It fails if the path is misspelt.
    ///
    /// ```
    /// # fn main() -> kube_rewind::Result<()> {
    /// let yaml = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {host: h, mode: x}}";
    /// let state = kube_rewind::Cluster::builder().yaml(yaml).build()?.history().state();
    /// assert!(state.clone().ignore("data.hots").is_err());
    /// assert_eq!(state.ignore("data.host")?.to_string(), "ConfigMap default/a\n  data:\n    mode: x\n");
    /// # Ok(())
    /// # }
    /// ```
    pub fn ignore(mut self, path: &str) -> Result<Snapshot> {
        test_failure::noting(|| {
            self.ignored.add(self.checked(path)?);
            Ok(self)
        })
    }

    /// Says that the text at a path is drawn at random, as a generated password is. It gets one
    /// alias, there and wherever it is copied, and another one if it changes. A Secret's value is
    /// found in the clear too. It fails if the path is misspelt.
    ///
    /// ```
    /// # fn main() -> kube_rewind::Result<()> {
    /// let yaml = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {id: x7Kq2, url: /x7Kq2/}}";
    /// let state = kube_rewind::Cluster::builder().yaml(yaml).build()?.history().state();
    /// let text = state.random("data.id")?.to_string();
    /// assert!(text.contains("url: /<random .data.id of ConfigMap default/a>/"));
    /// # Ok(())
    /// # }
    /// ```
    pub fn random(mut self, path: &str) -> Result<Snapshot> {
        test_failure::noting(|| {
            self.random.push(self.checked(path)?);
            Ok(self)
        })
    }

    fn checked(&self, path: &str) -> Result<TypedPath> {
        let path = parse_path(path)?;
        Samples::of_views(&[&self.history.head], None).check(&path)?;
        Ok(path)
    }

    fn writes(&self) -> History {
        let writes = if self.has_noise {
            self.history.clone()
        } else {
            self.history.without_noise()
        };
        // Refusals and findings quote values too.
        match self.secrets {
            Secrets::Digest => writes,
            Secrets::Hidden => writes.redacted_by(Redactor::blanking),
            Secrets::Clear => writes.redacted_by(|_| Redactor::none()),
        }
    }

    fn objects(&self) -> Vec<Arc<Version>> {
        let view = &self.history.view;
        let noise = Noise::new(&self.history.view);
        let mut all: Vec<_> = view
            .collections()
            .iter()
            .flat_map(|collection| view.list(collection, ""))
            .collect();
        all.retain(|it| {
            self.history.selects_key(it.key()) && (self.has_noise || !noise.covers_object(it.key()))
        });
        all
    }
}

/// The lines about one object.
struct Section {
    kind: String,
    key: ObjectKey,
    /// What follows the object's name in the heading.
    remark: String,
    lines: Vec<String>,
}

impl Section {
    fn about(stabiliser: &Stabiliser, version: &Version, lines: Vec<String>) -> Section {
        Section {
            kind: version.event.kind.to_string(),
            key: stabiliser.key(version.key()),
            remark: String::new(),
            lines,
        }
    }
}

fn state_lines(stabiliser: &Stabiliser, version: &Version) -> Vec<String> {
    let mut object = stabiliser.object(version);
    // The heading says these.
    for field in ["apiVersion", "kind", "metadata.name", "metadata.namespace"] {
        object.remove(field);
    }
    if stabiliser.digests_schemas && version.key().collection == Collection::DEFINITIONS {
        for served in object.items_mut("spec.versions") {
            let digest = xxh3_64(served["schema"].to_string().as_bytes()) >> 40;
            served.set("schema", format!("<schema {digest:06x}>"));
        }
    }
    if object["metadata"].is_empty() {
        object.remove("metadata");
    }
    if object.is_empty() {
        Vec::new()
    } else {
        yaml::plain(&object)
    }
}

fn owner_lines(stabiliser: &Stabiliser, version: &Version) -> Vec<String> {
    let mut by_owners = BTreeMap::<_, Vec<_>>::new();
    for (path, claims) in stabiliser.owners(version) {
        by_owners
            .entry(claims)
            .or_default()
            .push(format!("  {path}"));
    }
    by_owners
        .into_iter()
        .flat_map(|(claims, paths)| [listed(claims) + ":"].into_iter().chain(paths))
        .collect()
}

fn finding_sections(stabiliser: &Stabiliser, history: &History) -> Vec<Section> {
    let section = |finding: Finding| Section {
        kind: finding.kind.into(),
        key: stabiliser.key(&finding.key),
        remark: format!(": {}", finding.trouble),
        lines: vec![stabiliser.text(&finding.summary)],
    };
    history
        .explain_with_noise()
        .into_iter()
        .map(section)
        .collect()
}

impl fmt::Display for Snapshot {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut stabiliser = Stabiliser::with_random(&self.history.view, &self.random);
        stabiliser.secrets = self.secrets;
        stabiliser.digests_schemas = !self.has_noise;
        stabiliser.ignored = self.ignored.clone();
        stabiliser.redactor = self.history.redactor().clone();
        let each = |lines: fn(&Stabiliser, &Version) -> Vec<String>| {
            self.objects()
                .iter()
                .map(|it| Section::about(&stabiliser, it, lines(&stabiliser, it)))
                .collect()
        };
        let (mut sections, nothing): (Vec<_>, _) = match self.subject {
            Subject::State => (each(state_lines), "no objects"),
            Subject::Owners => (each(owner_lines), "no objects"),
            Subject::Findings => (finding_sections(&stabiliser, &self.writes()), "no findings"),
            Subject::Changes => (changes::sections(&stabiliser, &self.writes()), "no changes"),
        };
        if sections.is_empty() {
            return writeln!(out, "{nothing}");
        }
        sections.sort_by(|a, b| (&a.kind, &a.key).cmp(&(&b.kind, &b.key)));
        for (at, section) in sections.iter().enumerate() {
            if at > 0 {
                writeln!(out)?;
            }
            put_line!(
                out,
                "{}{}",
                title(&section.kind, &section.key),
                section.remark
            )?;
            section
                .lines
                .iter()
                .try_for_each(|line| put_line!(out, "  {line}"))?;
        }
        Ok(())
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
