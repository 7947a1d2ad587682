//! Restarting a controller, once the cluster is quiet, on a server that is still at an earlier
//! revision. Nothing may be the worse for it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::Arc,
};

use super::{
    aftermath::Aftermath,
    bookkeeping::is_bookkeeping,
    controls::{Controls, outcome},
    course::{Change, Course, after},
    ending::Ending,
    judge::Judge,
    plan::{Experiment, Plan},
    symptom::{Symptom, SymptomKind},
    threads::map_on_threads,
    trial::{Stop, Trial},
};
use crate::{
    Fault, Result,
    log::{Effect, ObjectKey, Verb},
    projection::View,
    value::Str,
};

const CONTROL_RUNS: usize = 3;

struct StaleRestart {
    restart: Arc<Restart>,
    /// Aimed at the last change that the server has.
    as_of: Fault,
}

struct Restart {
    actor: Str,
    stop: Stop,
    /// The causes of what changes when the server is not behind. `None` if such a run fails.
    controls: Controls<Option<BTreeSet<String>>>,
}

pub(super) fn plans(courses: &[Course]) -> Vec<Plan> {
    let mut restarts = BTreeMap::new();
    let mut plans = Vec::new();
    for course in courses {
        let requests = course.requests.iter().map(|it| it.sent);
        let exposed = requests.filter(|sent| sent.takes_any_version);
        for actor in BTreeSet::from_iter(exposed.map(|sent| &sent.mark.actor)) {
            let deletions = undone_deletions(course, actor);
            for (as_of, stop) in deletions.into_iter().chain(superseded_edits(course)) {
                let restart = restarts.entry((actor, stop)).or_insert_with(|| {
                    Arc::new(Restart {
                        actor: actor.clone(),
                        stop,
                        controls: Controls::default(),
                    })
                });
                plans.push(Plan::Experiment(Arc::new(StaleRestart {
                    restart: restart.clone(),
                    as_of: as_of.aim.clone(),
                })));
            }
        }
    }
    plans
}

/// The moments at which the controller decided to delete or finalize an object that exists again
/// later. If it decides so once more, it deletes the wrong one, or what belongs to that.
fn undone_deletions<'a>(course: &'a Course, actor: &Str) -> Vec<(&'a Change, Stop)> {
    let mut found = Vec::new();
    for (index, change) in course.changes.iter().enumerate() {
        let event = &change.event;
        let is_deletion = matches!(event.verb, Verb::Delete | Verb::DeleteCollection)
            || event
                .change()
                .is_some_and(|it| it.effect == Effect::Deleted);
        if event.actor != *actor || !is_deletion {
            continue;
        }
        let is_undone = |view: &View| {
            view.revision() > change.revision
                && view
                    .get(&event.key)
                    .is_some_and(|it| it.event.uid != event.uid)
        };
        let earlier = &course.changes[..index];
        let trigger = event
            .reconcile()
            .and_then(|reconcile| earlier.iter().rfind(|it| it.revision <= reconcile.before));
        for as_of in trigger.into_iter().chain(earlier.last()) {
            found.extend(first_rest(course, as_of, is_undone).map(|stop| (as_of, stop)));
        }
    }
    found
}

/// The moments at which the scenario had just asked for something that it later takes back.
fn superseded_edits<'a>(course: &'a Course) -> Vec<(&'a Change, Stop)> {
    let edits = Vec::from_iter(course.changes.iter().filter(|it| it.is_scenarios));
    let superseded = |(index, edit): (usize, &&'a Change)| {
        let key = &edit.event.key;
        let next = edits[index + 1..].iter().find(|it| it.event.key == *key)?;
        let is_done = |view: &View| view.revision() >= next.revision && view.get(key).is_some();
        let is_later = course.step_of(next) > course.step_of(edit);
        Some((
            *edit,
            first_rest(course, edit, is_done).filter(|_| is_later)?,
        ))
    };
    edits.iter().enumerate().filter_map(superseded).collect()
}

/// The first rest that `fits`, unless the scenario has by then deleted an object that was alive at
/// `as_of`. Any controller would work for that one again, and then miss its brief termination.
fn first_rest(course: &Course, as_of: &Change, fits: impl Fn(&View) -> bool) -> Option<Stop> {
    let (stop, rest) = course.rests().find(|(_, view)| fits(view))?;
    let then = rest.at(as_of.revision)?;
    let is_revived = |key: &ObjectKey| {
        let now = rest.get(key).filter(|it| !it.is_terminating());
        let then = then.get(key).filter(|it| !it.is_terminating());
        then.is_some_and(|then| now.is_none_or(|now| now.event.uid != then.event.uid))
    };
    let mut deletions = course.changes.iter().filter(|it| {
        it.is_scenarios && it.event.verb == Verb::Delete && it.revision <= rest.revision()
    });
    (!deletions.any(|it| is_revived(&it.event.key))).then_some(stop)
}

impl fmt::Display for StaleRestart {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Restart { actor, stop, .. } = &*self.restart;
        let when = after(*stop);
        let place = self.as_of.place();
        write!(
            out,
            "stale restart for {actor} {when}, on a server that is still at {place}"
        )
    }
}

impl Experiment for StaleRestart {
    fn play(&self, judge: &Judge, windows: bool) -> Result<Trial> {
        let restart = &self.restart;
        let mut trial = restart.play(judge, windows, Some(&self.as_of))?;
        if !trial.symptoms.is_empty() {
            let usual = restart.controls.get(judge, || restart.usual_causes(judge));
            let is_new =
                |it: &Symptom| Option::as_ref(&usual).is_some_and(|all| !all.contains(&it.cause()));
            trial.symptoms.retain(is_new);
            trial = trial.void_unless(usual.is_some());
        }
        Ok(trial)
    }
}

impl Restart {
    fn usual_causes(&self, judge: &Judge) -> Option<BTreeSet<String>> {
        let control = |_| self.play(judge, judge.has_windows(), None).ok();
        let trials = map_on_threads(judge.clean_threads(), CONTROL_RUNS, control);
        let mut causes = BTreeSet::new();
        for trial in trials {
            let symptoms = trial.filter(|it| !it.is_void)?.symptoms;
            let is_error = symptoms.iter().any(|it| it.kind == SymptomKind::Error);
            causes.extend((!is_error).then_some(symptoms)?.iter().map(Symptom::cause));
        }
        Some(causes)
    }

    /// Its symptoms are whatever has changed since just before the restart.
    fn play(&self, judge: &Judge, windows: bool, as_of: Option<&Fault>) -> Result<Trial> {
        let mut has_struck = false;
        let restart = async |run: Aftermath| {
            let view = run.view();
            let revision =
                as_of.map_or(Some(view.revision()), |it| it.change_in(&view, run.opening));
            let Some(revision) = revision.filter(|_| run.stop == self.stop) else {
                return Ok(Vec::new());
            };
            let before = outcome(&run, judge)?;
            let fault = Fault::stale_restart(revision, judge.options.lag).actor(&self.actor);
            let faults = &run.harness.faults;
            has_struck = faults
                .inject(fault)
                .and_then(|()| faults.crash(&self.actor))
                .is_ok();
            run.harness.settle().await.map_err(|it| it.to_string())?;
            let symptoms = || self.symptoms(&run, judge, &before);
            // A control run must meet every timer that the other may meet.
            let is_right = || Ok(as_of.is_some() && symptoms()?.is_empty());
            run.rest_unless(run.age() + judge.options.recovery, is_right)
                .await?;
            symptoms()
        };
        let trial = judge.stage.play_to(self.stop, &[], windows, restart)?;
        Ok(trial.void_unless(has_struck))
    }

    fn symptoms(
        &self,
        run: &Aftermath,
        judge: &Judge,
        before: &Ending,
    ) -> Result<Vec<Symptom>, String> {
        let now = outcome(run, judge)?;
        let mut symptoms = self.losses(before, &now.view);
        for symptom in now.differences(std::slice::from_ref(before), true) {
            let counts = match symptom.kind {
                // Any controller starts a task that its stale cache shows as not yet started.
                SymptomKind::Extra => !is_task(&symptom),
                _ if is_bookkeeping(&symptom.field) => has_regressed(run, judge, &now, &symptom)?,
                _ => true,
            };
            symptoms.extend(counts.then_some(symptom));
        }
        Ok(symptoms)
    }

    /// The objects that the controller has deleted, whether or not they have come back.
    fn losses(&self, before: &Ending, now: &View) -> Vec<Symptom> {
        let loss = |((_, title), key): (&(_, Str), &ObjectKey)| {
            let alive = before.view.get(key).filter(|it| !it.is_terminating())?;
            let versions = now.versions(key);
            let mut later = versions.iter().filter(|it| it.revision > alive.revision);
            let end = later.find(|it| !it.exists() || it.is_terminating())?;
            let text = format!("{title} was deleted, although it should have lived");
            (end.event.actor == self.actor).then(|| Symptom {
                object: Some(key.clone()),
                revision: Some(end.revision),
                ..Symptom::new(SymptomKind::DeletedAgain, title, text)
            })
        };
        before.keys.iter().filter_map(loss).collect()
    }
}

fn is_task(symptom: &Symptom) -> bool {
    let mut resources = symptom
        .object
        .iter()
        .map(|it| it.collection.resource.as_str());
    resources.any(|resource| matches!(resource, "jobs" | "pods"))
}

/// Whether a field is back at a value that it had at an earlier settle. A count of changes only
/// goes on.
fn has_regressed(
    run: &Aftermath,
    judge: &Judge,
    now: &Ending,
    symptom: &Symptom,
) -> Result<bool, String> {
    for index in 0..run.settles() {
        let Some(then) = run.ending_at(Stop::Settle(index), None, &judge.ignored)? else {
            continue;
        };
        let overlaps = |other: &Symptom| {
            other.subject == symptom.subject
                && (symptom.field.starts_with(&other.field)
                    || other.field.starts_with(&symptom.field))
        };
        if !now.differences(&[then], true).iter().any(overlaps) {
            return Ok(true);
        }
    }
    Ok(false)
}
