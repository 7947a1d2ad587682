//! Keeping the command running in each run, as a kubelet would, and ending the sweep if it cannot.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    process::ExitStatus,
    sync::{Arc, Once},
    time::Duration,
};

use anyhow::{Result, anyhow, ensure};
use tokio::sync::watch;

use crate::{
    History,
    api::{Target, Write},
    cli::program::{Launch, Program},
    controllers,
    harness::{Backoff, Harness, Process, SettleOptions},
    history::Noise,
    log::{Effect, Entry, Verb},
    redact::Redactor,
    server::{ApiServer, Service},
    value::Value,
};

/// How often the command may give up under a fault, and be started again.
const MAX_EXITS: usize = 4;
const LINES_SHOWN: usize = 8;
const MAX_LINE_CHARS: usize = 400;

/// What all runs share.
pub(super) struct Supervisor {
    pub words: Vec<OsString>,
    pub is_isolated: bool,
    pub is_verbose: bool,
    pub allows_failures: bool,
    pub start_timeout: Duration,
    pub backoff: Arc<Backoff>,
    /// Why the sweep cannot go on, once that is so.
    pub halt: watch::Sender<Option<String>>,
}

impl Supervisor {
    /// The first cause stands.
    pub(super) fn halt(&self, cause: String) {
        self.halt.send_modify(|it| _ = it.get_or_insert(cause));
    }

    pub(super) fn halted(&self) -> Option<String> {
        self.halt.borrow().clone()
    }

    /// A run on this runtime, with its stand-ins at work.
    pub(super) fn harness(
        &self,
        server: ApiServer,
        options: SettleOptions,
    ) -> (Arc<Harness>, Arc<Process>) {
        let server = Arc::new(server);
        tokio::spawn(controllers::run(server.clone(), server.head().stand_ins()));
        let process = Arc::new(Process::with_backoff(&server, self.backoff.clone()));
        let harness = Harness::new(server, process.clone(), options);
        (Arc::new(harness), process)
    }

    /// Runs the command for as long as this runtime lasts. If it exits in the `first` run, it was
    /// not set up right.
    pub(super) fn start(
        self: &Arc<Self>,
        harness: &Harness,
        process: &Arc<Process>,
        actor: &str,
        is_first: bool,
    ) {
        let run = Run {
            supervisor: self.clone(),
            server: harness.server.clone(),
            process: process.clone(),
            actor: actor.into(),
            is_first,
        };
        if self.allows_failures {
            harness.checks.failures.allow(actor);
        }
        let each = run.clone();
        let incarnation = move |client| {
            each.process.expect_start();
            each.keep_running(client)
        };
        let supervised = harness.supervise(actor, harness.service(actor), incarnation);
        let mut halt = self.halt.subscribe();
        tokio::spawn(async move {
            let outcome = tokio::select! {
                outcome = supervised => outcome,
                _ = halt.wait_for(Option::is_some) => Ok("was stopped".into()),
            };
            let cause = outcome.unwrap_or_else(|error| {
                run.supervisor.halt(format!("{error:#}"));
                error.to_string()
            });
            run.process.end(&run.actor, cause);
        });
    }
}

/// Refused, it would keep many a database's operator failing, with an ever longer backoff.
fn note_exec() {
    static NOTE: Once = Once::new();
    NOTE.call_once(|| eprintln!("note: commands in pods succeed at once, and print nothing"));
}

#[derive(Clone)]
struct Run {
    supervisor: Arc<Supervisor>,
    server: Arc<ApiServer>,
    process: Arc<Process>,
    actor: String,
    is_first: bool,
}

impl Run {
    /// Returns how the command ended, if that fails this run. An error is the whole sweep's.
    async fn keep_running(self, client: Service) -> Result<String> {
        let mut exits = 0;
        loop {
            let (status, output) = self.run_once(client.clone()).await?;
            let name = self.supervisor.words[0].display();
            let last_words = self.last_words(&output);
            let has_no_port = output.to_lowercase().contains("address already in use");
            ensure!(
                self.supervisor.is_isolated || !has_no_port,
                "{name} cannot listen, since its port is in use. The runs share this machine's \
                 network, so have it listen on no fixed port, as with --metrics-bind-address=0, \
                 or give --jobs 1{last_words}"
            );
            ensure!(
                !self.is_first,
                "{name} ended ({status}), and a controller must run until it is stopped{last_words}"
            );
            // Many controllers exit if their first requests fail, and count on a restart. A panic
            // has another status.
            let has_given_up = matches!(status.code(), Some(0 | 1))
                && !History::new(self.server.head()).faults().is_empty();
            exits += 1;
            if !has_given_up || exits > MAX_EXITS {
                return Ok(format!("ended ({status}){last_words}"));
            }
            self.process.expect_start();
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    async fn run_once(&self, client: Service) -> Result<(ExitStatus, String)> {
        let Supervisor {
            words,
            start_timeout,
            ..
        } = &*self.supervisor;
        let launch = Launch {
            words,
            is_isolated: self.supervisor.is_isolated,
            is_verbose: self.supervisor.is_verbose,
            on_exec: Some(note_exec),
        };
        self.release_locks();
        let mut program = Program::start(launch, &self.server, client).await?;
        self.process.set_id(program.id());
        let status = match tokio::time::timeout(*start_timeout, program.wait()).await {
            Ok(status) => status?,
            Err(_) if self.process.is_starting() => {
                return Err(anyhow!(
                    "{} sent no request in its first {start_timeout:?}{}",
                    words[0].display(),
                    self.last_words(&program.output())
                ));
            }
            Err(_) => program.wait().await?,
        };
        Ok((status, program.output()))
    }

    /// A new leader would wait for the term of the dead one to end, which is usually 15 s. With
    /// the lock gone it leads at once.
    fn release_locks(&self) {
        let head = self.server.head();
        let entries = head.entries_from(0);
        let created = entries.iter().filter_map(Entry::as_event).filter(|event| {
            event.actor == self.actor
                && event
                    .change()
                    .is_some_and(|it| it.effect == Effect::Created)
        });
        let locks: BTreeSet<_> = created
            .map(|event| &event.key)
            .filter(|key| Noise::is_heartbeat(&head, key) && !Noise::is_event(key))
            .filter(|key| head.get(key).is_some())
            .collect();
        for key in locks {
            let kinds = head.resource_versions(&key.collection.group, &key.collection.resource);
            if let Some(resource) = kinds.first() {
                let target = Target::new(resource, &key.namespace, &key.name);
                let delete = Write::by_server(target, Verb::Delete, &Value::Null);
                // If it stays, the wait is only longer.
                let _ = self.server.execute(&delete);
            }
        }
    }

    /// The start of a panic, or else the end of the output, to follow a sentence.
    fn last_words(&self, output: &str) -> String {
        let lines: Vec<_> = output.lines().filter(|it| !it.trim().is_empty()).collect();
        let is_panic = |line: &&str| line.starts_with("panic: ") || line.contains(" panicked at ");
        let first = lines.iter().rposition(is_panic);
        let first = first.unwrap_or(lines.len().saturating_sub(LINES_SHOWN));
        let redactor = Redactor::for_reports([&self.server.head()]);
        let shown = lines[first..].iter().take(LINES_SHOWN).map(|line| {
            let line: String = redactor.text(line).chars().take(MAX_LINE_CHARS).collect();
            // Go indents its stack traces with tabs, which a report would escape.
            format!("\n  {}", line.replace('\t', "  "))
        });
        shown.collect()
    }
}
