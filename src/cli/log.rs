//! `kube-rewind log`

use anyhow::{Result, bail};

use super::{
    listing::Listing,
    live::Feed,
    print::{Format, complain, print},
    scope::{Scope, Writes, quieted},
    secrecy::Secrecy,
    source::Source,
};
use crate::{Error, History, OutcomeKind};

/// List writes, including those that changed nothing or were refused
#[derive(clap::Args)]
pub(super) struct Log {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    scope: Scope,
    /// Also what OBJECT owns by ownerReferences, directly or through others
    #[arg(long)]
    dependents: bool,
    /// Only this kind
    #[arg(long)]
    kind: Option<String>,
    #[command(flatten)]
    writes: Writes,
    /// Only writes that changed this field's value or owners, or were refused over it
    #[arg(long, value_name = "PATH")]
    field: Option<String>,
    /// Only writes that ended this way
    #[arg(long)]
    outcome: Option<Ending>,
    /// Show what each write changed
    #[arg(short = 'p', long)]
    diff: bool,
    /// Go on listing writes as they come, until the server stops; JSON is then one object on each
    /// line
    #[arg(short, long, conflicts_with = "until")]
    follow: bool,
    /// Include Events, leaders' Leases and the server's own objects
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    secrecy: Secrecy,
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
    pub(super) fn run(mut self) -> Result<()> {
        let mut listing = Listing::new(self.format.is_json(), self.diff);
        if self.follow {
            return self.follow(listing);
        }
        let everything = self.secrecy.history(&self.source.open()?);
        self.complete_field(&everything)?;
        let history = self.select(everything)?;
        let entries = history.dated_entries();
        if entries.is_empty()
            && let Err(mistake) = history.check()
        {
            complain("warning", &mistake.into());
        }
        Ok(print(|out| listing.all(out, &history, &entries))?)
    }

    fn complete_field(&mut self, everything: &History) -> Result<()> {
        if let (Some(path), (Some(kind), Some(name))) = (&mut self.field, self.scope.parts()?)
            && !self.dependents
        {
            // A path that the object never had is short or a slip, and blame knows what was meant.
            let whole = everything.whole();
            let namespace = self.scope.namespace_in(&whole);
            let story = whole.blame_object(kind, &namespace, name)?.field(path)?;
            let object = whole.object(kind, &namespace, name)?;
            if object.field(path)?.events().is_empty() {
                *path = story.path.to_string();
            }
        }
        Ok(())
    }

    fn follow(&mut self, mut listing: Listing) -> Result<()> {
        let Some(kubeconfig) = &self.source.kubeconfig else {
            bail!("--follow needs a running server; give --kubeconfig PATH in place of FILE")
        };
        let mut feed = Feed::open(kubeconfig, true)?;
        let mut news = History::new(feed.view());
        let mut is_first = true;
        let mut is_complete = false;
        loop {
            if !is_complete {
                match self.complete_field(&self.secrecy.apply(History::new(feed.view()))) {
                    Ok(()) => is_complete = true,
                    Err(error) if is_first && !may_yet_come(&error) => complain("waiting", &error),
                    Err(_) => {}
                }
            }
            match self.select(self.secrecy.apply(news)) {
                Ok(history) => print(|out| listing.more(out, &history, &history.dated_entries()))?,
                Err(error) if !may_yet_come(&error) => return Err(error),
                Err(error) if is_first => complain("waiting", &error),
                Err(_) => {}
            }
            let seen = feed.view();
            if !feed.advance()? {
                eprintln!("The server has stopped.");
                return Ok(());
            }
            news = History::between(&seen, feed.view());
            is_first = false;
        }
    }

    fn select(&self, everything: History) -> Result<History> {
        let mut history = self.scope.narrow(everything)?;
        if self.dependents {
            if self.scope.parts()?.1.is_none() {
                bail!("--dependents needs one object, such as deploy/web");
            }
            history = history.with_dependents();
        }
        history = self.writes.narrow(history)?;
        if let Some(kind) = &self.kind {
            history = history.kind(kind)?;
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
        }
        Ok(history)
    }
}

fn may_yet_come(error: &anyhow::Error) -> bool {
    matches!(
        error.downcast_ref(),
        Some(
            Error::UnknownKind { .. } | Error::UnknownObject { .. } | Error::UnknownRevision { .. }
        )
    )
}
