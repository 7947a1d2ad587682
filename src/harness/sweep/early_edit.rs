//! Sending the scenario's next writes early: between two requests of a controller, or before it has
//! seen the writes before them.
//!
//! The scenario cannot go on from there, since what it asserts after a settle would no longer hold.
//! So the run takes over, and is compared with two orders in which nothing overlaps: the writes
//! come before the controllers have begun, or after they are done.

use std::{collections::BTreeSet, fmt, sync::Arc, time::Duration};

use rustc_hash::FxHashSet;

use super::{
    Options,
    aftermath::Aftermath,
    bookkeeping::is_bookkeeping,
    controls::{Controls, outcome},
    course::{Change, Course, Request},
    ending::Ending,
    judge::Judge,
    plan::{Experiment, Plan},
    symptom::{Symptom, SymptomKind},
    threads::map_on_threads,
    trial::{Stop, Trial},
};
use crate::{
    Fault, Result,
    api::Write,
    harness::{Harness, replay::rebased},
    log::{Event, FaultKind, Origin, Verb},
    projection::{Version, View},
    server,
    value::{Value, json},
};

/// How many runs of each order are compared with at first, and how many before a difference counts.
const CONTROL_RUNS: [usize; 2] = [2, 4];

#[derive(Default)]
pub(super) struct EarlyEdits {
    pub plans: Vec<Plan>,
    /// Those that lead to the same state as one of `plans`.
    pub pruned: Vec<Plan>,
}

/// One of the scenario's waits, with the writes that follow it.
struct Step {
    wait: usize,
    /// Each with its object as it was before.
    next: Vec<(Arc<Event>, Option<Arc<Version>>)>,
    /// Such as `change #2 of widgets.example.com default/a`.
    title: String,
    /// What keeps the controllers from seeing the writes before the wait.
    blinds: Vec<Fault>,
    /// Whether the scenario deletes something just before or after the wait.
    deletes: bool,
    /// As soon as the cluster is quiet, and after the time to recover.
    controls: [Controls<Orders>; 2],
}

/// How the runs ended in which nothing overlaps.
struct Orders {
    /// Those of the late order come first.
    endings: Vec<Ending>,
    late: usize,
    /// The age at which runs are compared for the last time.
    last_age: Duration,
}

#[derive(Clone)]
enum Timing {
    /// Before the controllers have seen the writes before the wait.
    Early,
    /// While this fault holds a request.
    During(Box<Fault>),
    /// Once the cluster is quiet.
    Late,
}

struct EarlyEdit {
    step: Arc<Step>,
    timing: Timing,
}

impl EarlyEdits {
    pub(super) fn of(courses: &[Course], options: &Options) -> EarlyEdits {
        let mut edits = EarlyEdits::default();
        let waits = courses[0].trial.trace.waits.len();
        // A scenario that waits until something holds has no waits that its runs share.
        if courses.iter().any(|it| it.trial.trace.waits.len() != waits) {
            return edits;
        }
        for wait in 0..waits.saturating_sub(1) {
            let Some(step) = Step::of(&courses[0], wait, options).map(Arc::new) else {
                continue;
            };
            let plan = |timing| {
                let step = step.clone();
                Plan::Experiment(Arc::new(EarlyEdit { step, timing }))
            };
            if step.supersedes(&courses[0]) {
                edits.plans.push(plan(Timing::Early));
            }
            let mut seen = FxHashSet::default();
            for (request, is_telling) in courses.iter().flat_map(|it| step.requests(it)) {
                let held = plan(Timing::During(request.held(options.latency).into()));
                match is_telling && seen.insert((request.state, &request.sent.mark)) {
                    true => edits.plans.push(held),
                    false => edits.pruned.push(held),
                }
            }
        }
        edits
    }
}

impl Request<'_> {
    pub(super) fn held(&self, delay: Duration) -> Fault {
        self.aim.with(match self.sent.mark.verb {
            Some(_) => FaultKind::Latency(delay),
            None => FaultKind::ReadLatency(delay),
        })
    }
}

/// What the scenario wrote just before a wait.
fn writes_before<'a>(course: &'a Course, wait: usize) -> Vec<&'a Change> {
    let begins = course.trial.trace.waits[wait].start;
    let is_then = |it: &&Change| it.place < begins && course.step_of(it) == wait;
    let changes = course.changes.iter().filter(|it| it.is_scenarios);
    changes.filter(is_then).collect()
}

impl Step {
    /// `None` if there are no writes after the wait that could as well have come before it.
    fn of(course: &Course, wait: usize, options: &Options) -> Option<Step> {
        let view = &course.trial.view;
        let last = writes_before(course, wait);
        let mut next = writes_before(course, wait + 1);
        // One delete can both mark and remove its object.
        next.dedup_by(|a, b| a.event.verb == Verb::Delete && a.event.request == b.event.request);
        let is_movable = |change: &&Change| {
            let event = &change.event;
            let versions = view.versions(&event.key);
            let is_users = course
                .trial
                .controllers
                .iter()
                .all(|it| *it != versions[0].event.actor);
            // Which of two objects of a kind is served first may rightly matter, as for a port.
            let has_rival = |it: &&Change| {
                it.event.key.collection == event.key.collection && it.event.key != event.key
            };
            event.origin == Origin::Client
                && event.verb != Verb::DeleteCollection
                && is_users
                && !(event.is_creation() && last.iter().any(has_rival))
        };
        let first = next.first().filter(|_| next.iter().all(is_movable))?;
        let gaps = last
            .iter()
            .map(|it| it.aim.with(FaultKind::WatchGap(options.latency)));
        let lists = course.requests.iter().filter(|it| {
            let mark = &it.sent.mark;
            it.sent.step == wait
                && mark.verb.is_none()
                && mark.key.name.is_empty()
                && it.aim.nth == 1
                && !mark.is_in_reconcile
        });
        let with_past = |change: &&Change| {
            let then = view.at((change.revision.0 - 1).into());
            (
                change.event.clone(),
                then.and_then(|it| it.get(&change.event.key)),
            )
        };
        Some(Step {
            wait,
            next: next.iter().map(with_past).collect(),
            title: format!("{} ({})", first.aim.place(), first.event.verb),
            blinds: gaps
                .chain(lists.map(|it| it.held(options.latency)))
                .collect(),
            deletes: last
                .iter()
                .chain(&next)
                .any(|it| it.event.verb == Verb::Delete),
            controls: Default::default(),
        })
    }

    /// Whether the next writes replace a state that an edit has just brought about.
    fn supersedes(&self, course: &Course) -> bool {
        let is_replaced = |it: &&Change| self.next.iter().any(|(next, _)| next.key == it.event.key);
        let last = writes_before(course, self.wait);
        let mut replaced = last.into_iter().filter(is_replaced);
        replaced.next().is_some_and(|it| !it.event.is_creation())
    }

    /// The requests that the writes can overtake, each with whether it needs a run of its own. One
    /// that changes nothing, and is about another object, has the same effect on either side of
    /// them.
    fn requests<'a>(&self, course: &'a Course) -> Vec<(&'a Request<'a>, bool)> {
        let last = writes_before(course, self.wait).last().map(|it| it.place);
        let is_rivals = |request: &Request| {
            request.sent.reconcile.as_ref().is_some_and(|reconcile| {
                let mut of_its_kind = self
                    .next
                    .iter()
                    .filter(|it| it.0.kind == reconcile.kind)
                    .peekable();
                of_its_kind.peek().is_some()
                    && of_its_kind.all(|it| it.0.key.name != reconcile.name)
            })
        };
        let mut settled = BTreeSet::new();
        let mut requests = Vec::new();
        for request in &course.requests {
            let sent = request.sent;
            if sent.step != self.wait || Some(sent.length) <= last || is_rivals(request) {
                continue;
            }
            let key = &sent.mark.key;
            let is_edited = self.next.iter().any(|(next, _)| {
                next.key == *key || (key.name.is_empty() && next.key.collection == key.collection)
            });
            let matters = request.is_change || is_edited;
            // The request after one that matters stands for those that follow it.
            let worker = (
                &sent.mark.actor,
                sent.reconcile.as_ref().map(|it| it.number),
            );
            let is_first = settled.insert(worker);
            if matters {
                settled.remove(&worker);
            }
            requests.push((request, matters || is_first));
        }
        requests
    }

    /// Plays up to the wait, sends the next writes, lets the cluster settle, and then calls `more`.
    fn play(
        &self,
        judge: &Judge,
        windows: bool,
        timing: &Timing,
        more: impl AsyncFnOnce(&Aftermath) -> Result<(), String>,
    ) -> Result<Trial> {
        let faults = match timing {
            Timing::Early => &self.blinds[..],
            Timing::During(hold) => std::slice::from_ref(&**hold),
            Timing::Late => &[],
        };
        let stop = Stop::Wait(self.wait);
        let mut has_landed = false;
        let take_over = async |run: Aftermath| {
            has_landed = run.stop == stop && self.send(run.harness, timing).await.is_some();
            if has_landed {
                run.harness.settle().await.map_err(|it| it.to_string())?;
                more(&run).await?;
            }
            Ok(Vec::new())
        };
        let trial = judge.stage.play_to(stop, faults, windows, take_over)?;
        Ok(trial.void_unless(has_landed))
    }

    /// `None` if the time never comes, or a write is refused then.
    async fn send(&self, harness: &Harness, timing: &Timing) -> Option<()> {
        match timing {
            Timing::Early => {}
            Timing::During(_) => {
                let is_holding = || harness.faults.is_holding();
                harness
                    .wait(None, is_holding)
                    .await
                    .ok()
                    .filter(|()| is_holding())?;
            }
            Timing::Late => harness.settle().await.ok()?,
        }
        for (event, then) in &self.next {
            let write = again(event, then.as_deref(), &harness.server.head())?;
            harness.server.send(write).await.ok()?;
        }
        Some(())
    }

    /// `round` is 0 as soon as the cluster is quiet, and 1 after the time to recover.
    fn orders(&self, judge: &Judge, round: usize) -> Arc<Orders> {
        let make = || {
            let last_age = (round > 0).then(|| self.orders(judge, 0).last_age);
            let runs = CONTROL_RUNS[round];
            let control = |number| {
                let timing = if number < runs {
                    Timing::Late
                } else {
                    Timing::Early
                };
                let mut ended = None;
                let more = async |run: &Aftermath| {
                    if let Some(age) = last_age {
                        run.rest_until(age).await?;
                    }
                    ended = Some((number < runs, outcome(run, judge)?, run.age()));
                    Ok(())
                };
                self.play(judge, judge.has_windows(), &timing, more).ok()?;
                ended
            };
            let ended = map_on_threads(judge.clean_threads(), 2 * runs, control);
            let ended = Vec::from_iter(ended.into_iter().flatten());
            let age = ended.iter().map(|it| it.2).max().unwrap_or_default();
            Orders {
                late: ended.iter().filter(|it| it.0).count(),
                last_age: age + judge.options.recovery,
                endings: ended.into_iter().map(|it| it.1).collect(),
            }
        };
        self.controls[round].get(judge, make)
    }
}

/// The write that the scenario would have sent, had it read the object as it is `now`.
fn again(event: &Event, then: Option<&Version>, now: &View) -> Option<Write> {
    let target = server::target_of(now, &event.request.uri)?;
    let mut request = event.request.clone();
    if let Some(mut body @ Value::Map(_)) = event.request.document() {
        match then.zip(now.get(&event.key)) {
            Some((then, now)) if event.verb == Verb::Update => {
                body = rebased(&body, &then.whole(), &now.whole());
            }
            _ => {
                for path in ["metadata.resourceVersion", "metadata.uid", "preconditions"] {
                    body.remove(path);
                }
            }
        }
        let mut text = Vec::new();
        json::write(&mut text, &body);
        request.body = text.into();
        request.content_type = event.verb.media_type().into();
    }
    Some(Write {
        manager: event.manager.clone(),
        ..Write::sent(target, event.verb, event.actor.clone(), "", request)
    })
}

impl fmt::Display for EarlyEdit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "ordering: the scenario's {} lands ", self.step.title)?;
        match &self.timing {
            Timing::During(hold) => {
                let actor = hold.actor.as_deref().unwrap_or_default();
                write!(out, "just before {actor}'s {}", hold.place())
            }
            _ => out.write_str("before the controllers have seen the change before it"),
        }
    }
}

impl Experiment for EarlyEdit {
    fn play(&self, judge: &Judge, windows: bool) -> Result<Trial> {
        let step = &self.step;
        let first = step.orders(judge, 0);
        let mut differing = None;
        let recover = async |run: &Aftermath| {
            let is_right = || {
                let symptoms = self.symptoms(&outcome(run, judge)?, &first);
                Ok(symptoms.is_none_or(|it| it.is_empty()))
            };
            if !run.rest_unless(first.last_age, is_right).await? {
                differing = Some(outcome(run, judge)?);
            }
            Ok(())
        };
        let mut trial = step.play(judge, windows, &self.timing, recover)?;
        let symptoms = differing.and_then(|it| self.symptoms(&it, &step.orders(judge, 1)));
        trial.symptoms.extend(symptoms.into_iter().flatten());
        Ok(trial.void_unless(self.usual(&first).is_some()))
    }
}

impl EarlyEdit {
    /// What it is compared with, if the control runs have given that.
    fn usual<'a>(&self, orders: &'a Orders) -> Option<&'a [Ending]> {
        let (late, early) = orders.endings.split_at(orders.late);
        match self.timing {
            _ if late.is_empty() => None,
            Timing::During(_) => (!early.is_empty()).then_some(&orders.endings),
            _ => Some(late),
        }
    }

    fn symptoms(&self, ending: &Ending, orders: &Orders) -> Option<Vec<Symptom>> {
        let usual = self.usual(orders)?;
        let mut symptoms = ending.differences(usual, true);
        match self.timing {
            // A controller need not finish its work for an object that is gone.
            Timing::During(_) if self.step.deletes => {
                symptoms.retain(|it| it.kind != SymptomKind::Missing);
            }
            Timing::During(_) => {}
            _ => symptoms.retain(|it| self.is_harm(it, ending, &usual[0])),
        }
        Some(symptoms)
    }

    /// A controller that skips a state rightly has less to remember and to keep. It must not leave
    /// more behind, or ask for something else.
    fn is_harm(&self, symptom: &Symptom, ending: &Ending, usual: &Ending) -> bool {
        let Some(key) = &symptom.object else {
            let is_outside = symptom.subject.starts_with("the outside state");
            return is_outside && leaves(&ending.outside) > leaves(&usual.outside);
        };
        let count = |ending: &Ending| {
            let kinds = ending
                .keys
                .iter()
                .filter(|it| it.1.collection == key.collection);
            let kind = kinds.map(|((kind, _), _)| kind).next();
            kind.map_or(0, |kind| ending.objects_of(kind).entries().len())
        };
        match symptom.kind {
            SymptomKind::Extra => count(ending) > count(usual),
            // A claim never shrinks, so it keeps the largest size that was ever seen.
            SymptomKind::Differs => {
                !self.step.deletes
                    && !is_bookkeeping(&symptom.field)
                    && key.collection.resource != "persistentvolumeclaims"
            }
            _ => false,
        }
    }
}

fn leaves(value: &Value) -> usize {
    match value {
        Value::Map(map) => map.values().map(leaves).sum(),
        Value::List(_) => value.items().iter().map(leaves).sum(),
        _ => usize::from(!value.is_null()),
    }
}
