//! `kube-rewind log`

use std::{io, path::PathBuf, sync::Arc};

use anyhow::bail;
use serde_json::json;

use super::{
    print::{FAINT, Format, PLAIN, Printer, RED, colour_of, print},
    scope::{Scope, quieted},
};
use crate::{
    Event, History, Outcome, OutcomeKind, Revision,
    history::{
        effect_word, refusal,
        text::{action, author, title},
    },
    schema::time,
};

/// List writes, including those that changed nothing or were refused
#[derive(clap::Args)]
pub(super) struct Log {
    /// The recording
    file: PathBuf,
    #[command(flatten)]
    scope: Scope,
    /// Only this kind
    #[arg(long)]
    kind: Option<String>,
    /// Only what this actor sent
    #[arg(long)]
    actor: Option<String>,
    /// Only what was sent as this field manager
    #[arg(long)]
    manager: Option<String>,
    /// Only writes that changed this field's value or owners, or were refused over it
    #[arg(long, value_name = "PATH")]
    field: Option<String>,
    /// Only writes that ended this way
    #[arg(long)]
    outcome: Option<Ending>,
    /// Only writes after this revision
    #[arg(long, value_name = "REV")]
    since: Option<Revision>,
    /// Only writes up to and including this revision
    #[arg(long, value_name = "REV")]
    until: Option<Revision>,
    /// Show what each write changed
    #[arg(short = 'p', long)]
    diff: bool,
    /// Include Events, leaders' Leases and the server's own objects
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Ending {
    Changed,
    Unchanged,
    Rejected,
}

impl Log {
    pub(super) fn run(self) -> anyhow::Result<()> {
        let history = self.select(super::open(&self.file)?.history())?;
        let events = history.dated_events();
        if let Some(mistake) = events.is_empty().then(|| history.unknown_writer()).flatten() {
            eprintln!("warning: {mistake}");
        }
        Ok(print(|out| match self.format.is_json() {
            true => out.json_items(events.iter().map(|(revision, event)| self.as_json(&history, *revision, event))),
            false => self.table(out, &history, &events),
        })?)
    }

    fn select(&self, everything: History) -> anyhow::Result<History> {
        let mut history = self.scope.narrow(everything)?;
        if let Some((since, until)) = self.since.zip(self.until).filter(|(since, until)| since > until) {
            bail!("--since {since} is later than --until {until}");
        }
        if let Some(revision) = self.since {
            history = history.since(history.at(revision)?.revision());
        }
        if let Some(revision) = self.until {
            history = history.until(history.at(revision)?.revision());
        }
        if let Some(kind) = &self.kind {
            history = history.kind(kind)?;
        }
        if let Some(actor) = &self.actor {
            history = history.actor(actor);
        }
        if let Some(manager) = &self.manager {
            history = history.manager(manager);
        }
        if let Some(ending) = self.outcome {
            history = history.outcome(match ending {
                Ending::Changed => OutcomeKind::Changed,
                Ending::Unchanged => OutcomeKind::Unchanged,
                Ending::Rejected => OutcomeKind::Rejected,
            });
        }
        history = quieted(history, self.all);
        if let Some(path) = &self.field {
            history = history.field(path)?;
            if let (Some(kind), Some(name)) = self.scope.parts()? {
                // A path that the object never had is a slip, and blame knows what may have been meant.
                history.whole().blame_object(kind, self.scope.namespace_or_default(), name)?.field(path)?;
            }
        }
        Ok(history)
    }

    fn table(&self, out: &mut Printer, history: &History, events: &[(Revision, Arc<Event>)]) -> io::Result<()> {
        let cells = |event: &Event| {
            let revision = event.revision().map_or_else(|| "-".into(), |revision| revision.to_string());
            [revision, author(event), action(event.verb, &event.subresource), title(&event.kind, &event.key)]
        };
        let rows: Vec<_> = events.iter().map(|(_, event)| cells(event)).collect();
        let [digits, names, verbs, titles] =
            [0, 1, 2, 3].map(|at| rows.iter().map(|row| row[at].chars().count().min(60)).max().unwrap_or(0));
        for ((_, event), [revision, who, verb, object]) in events.iter().zip(&rows) {
            let (style, outcome) = match &event.outcome {
                Outcome::Changed(change) => (PLAIN, effect_word(change.effect).into()),
                Outcome::Unchanged => (FAINT, "unchanged".into()),
                Outcome::Rejected(status) => {
                    (RED, format!("rejected ({}): {}", status["code"], refusal(event, status).replace('\n', " ")))
                }
            };
            out.pieces(&[
                (FAINT, &format!("{revision:>digits$}  {}  ", time::format(event.time))),
                (colour_of(who), &format!("{who:names$}")),
                (PLAIN, &format!("  {verb:verbs$}  {object:titles$}  ")),
                (FAINT, if event.request.dry_run { "dry run, " } else { "" }),
                (style, &outcome),
            ])?;
            if let Some(diff) = self.diff.then(|| history.diff_of(event)).flatten() {
                out.changes(&" ".repeat(digits + 2), &diff.body())?;
            }
        }
        Ok(())
    }

    fn as_json(&self, history: &History, cluster_revision: Revision, event: &Event) -> serde_json::Value {
        let mut item = json!({
            "revision": event.revision(), "clusterRevision": cluster_revision, "time": event.time,
            "origin": event.origin, "actor": event.actor, "manager": event.manager, "verb": event.verb.to_string(),
            "subresource": event.subresource, "kind": event.kind, "key": event.key, "uid": event.uid,
            "dryRun": event.request.dry_run, "outcome": "unchanged",
        });
        match &event.outcome {
            Outcome::Unchanged => {}
            Outcome::Changed(change) => (item["outcome"], item["effect"]) = ("changed".into(), json!(change.effect)),
            Outcome::Rejected(status) => {
                item["outcome"] = "rejected".into();
                item["error"] =
                    json!({"code": status["code"], "reason": status["reason"], "message": refusal(event, status)});
            }
        }
        if let Some(diff) = self.diff.then(|| history.diff_of(event)).flatten() {
            (item["fields"], item["owners"]) = (json!(diff.fields), json!(diff.owners));
        }
        item
    }
}
