//! Where a reading command gets its history: a recording, a file that could be imported, or a
//! running server.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    io,
    mem::ManuallyDrop,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{live::Feed, plugin, progress, saving, secrecy::Secrecy};
use crate::{
    Recording,
    capture::{Input, Intake, PLACEHOLDER},
    log::{
        Entry, ObjectKey,
        file::{MAGIC, read_about},
    },
    projection::{Loader, Timeline},
};

#[derive(clap::Args)]
pub(super) struct Source {
    /// A recording, a dump from kubectl or an audit log; - is standard input
    #[arg(id = RECORDING, value_name = "FILE", required = true)]
    file: Option<PathBuf>,
    /// Read the running `serve` that this kubeconfig leads to, in place of FILE
    #[arg(long, value_name = "PATH")]
    pub kubeconfig: Option<PathBuf>,
    /// As a plugin, the arguments of the `kubectl get` whose output is read in place of FILE
    #[arg(long, hide = true)]
    kubectl_get: Vec<String>,
}

const RECORDING: &str = "recording";

impl Source {
    pub(super) fn open(&self) -> Result<Recording> {
        let path = self.path();
        if self.kubeconfig.is_some() {
            return Ok(Recording::of(Feed::open(path, false)?.view()));
        }
        if !self.kubectl_get.is_empty() {
            return import(plugin::get(&self.kubectl_get)?);
        }
        // What cannot be opened as a stream is a data folder, or gets a recording's error.
        let Some(mut input) = Input::open(path).ok().filter(|_| !path.is_dir()) else {
            return super::open(path);
        };
        if !input.starts_with(MAGIC)? {
            return import(input);
        }
        if path.is_file() && path != "-" {
            return super::open(path);
        }
        let mut copy = tempfile::NamedTempFile::new()?;
        io::copy(&mut input.bytes, &mut copy)?;
        super::open(copy.path())
    }

    /// What `ask` finds about objects of one name, through the recording's index if it has one.
    pub(super) fn ask<T: PartialEq>(
        &self,
        name: Option<&str>,
        secrecy: &Secrecy,
        ask: impl Fn(&Recording, &Secrecy) -> Result<T>,
    ) -> Result<T> {
        // An error's hint, and whether a text that is in a Secret too is just a name, depend on
        // the other objects.
        let clear = Secrecy { show_secrets: true };
        if let Some(excerpt) = name.and_then(|name| self.excerpt(name))
            && let Ok(found) = ask(&excerpt, secrecy)
            && (secrecy.show_secrets || ask(&excerpt, &clear).is_ok_and(|it| it == found))
        {
            return Ok(found);
        }
        // The process ends next, which frees it faster.
        ask(&ManuallyDrop::new(self.open()?), secrecy)
    }

    fn excerpt(&self, name: &str) -> Option<Recording> {
        let path = self
            .file
            .as_ref()
            .filter(|path| path.is_file() && *path != "-")?;
        let excerpt = read_about(path, name)?;
        let timeline = Timeline::empty();
        for (met, entry) in excerpt.entries {
            timeline.skip_to(met);
            timeline.append(entry).ok()?;
        }
        timeline.skip_to(excerpt.revision);
        Some(Recording::of(timeline.head()))
    }

    pub(super) fn path(&self) -> &Path {
        self.kubeconfig
            .as_ref()
            .or(self.file.as_ref())
            .expect("clap requires one of the two")
    }
}

/// Nothing is written, and each command hides secrets in what it prints.
fn import(input: Input) -> Result<Recording> {
    let (entries, summary) = progress::during("Reading", |_| Intake::entries_of(input))?;
    saving::warn_of(&summary);
    let mut loader = Loader::onto(Timeline::empty());
    entries
        .into_iter()
        .try_for_each(|entry| loader.push(entry))?;
    Ok(Recording::of(loader.finish()))
}

/// The object that a recording is about, if there is just one, as in most dumps.
pub(super) fn only_object(recording: &Recording) -> Option<ObjectKey> {
    let entries = recording.view.entries_from(0);
    let events = entries.iter().filter_map(Entry::as_event);
    let shown = events.filter(|event| event.actor != PLACEHOLDER);
    let keys: BTreeSet<_> = shown.map(|event| &event.key).collect();
    keys.first().copied().filter(|_| keys.len() == 1).cloned()
}

/// With `--kubeconfig` there is no FILE, and the words that would follow it move up.
pub(super) fn fit_to_arguments(commands: clap::Command, words: &[OsString]) -> clap::Command {
    let names_a_server = |word: &str| word == "--kubeconfig" || word.starts_with("--kubeconfig=");
    if !words
        .iter()
        .take_while(|word| *word != "--")
        .any(|word| word.to_str().is_some_and(names_a_server))
    {
        return commands;
    }
    let unplaced = |arg: clap::Arg| {
        arg.long(RECORDING)
            .hide(true)
            .required(false)
            .conflicts_with("kubeconfig")
    };
    commands.mut_subcommands(|command| {
        command.mut_args(|arg| {
            if arg.get_id() == RECORDING {
                unplaced(arg)
            } else {
                arg
            }
        })
    })
}
