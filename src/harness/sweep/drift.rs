//! Deleting a child once the cluster is quiet. Its controller must bring it back, unless it is of
//! the sort that is made only once.

use std::{collections::BTreeSet, fmt, sync::Arc};

use super::{
    Perturbation,
    aftermath::Aftermath,
    course::{Change, Course, after},
    judge::Judge,
    plan::{Experiment, Plan},
    symptom::{Symptom, SymptomKind},
    trial::{Stop, Trial},
};
use crate::{
    Fault, Result,
    api::Write,
    history::text::title,
    log::{Request, Verb},
    projection::{Version, View},
    server,
    value::{Str, Value},
};

/// Who deletes the child.
const ACTOR: Str = Str::new_static("somebody");
/// Kinds that are never a step on the way or a record of one.
const LASTING_KINDS: [&str; 8] = [
    "DaemonSet",
    "Deployment",
    "HorizontalPodAutoscaler",
    "Ingress",
    "NetworkPolicy",
    "PodDisruptionBudget",
    "Service",
    "StatefulSet",
];

const ENDS: [&str; 5] = ["Complete", "Completed", "Failed", "Finished", "Succeeded"];

struct Drift {
    /// Aimed at the child's creation.
    creation: Fault,
    stop: Stop,
    /// Whether it is known to be meant to exist, even if a restart does not bring it back.
    is_maintained: bool,
}

/// Each child is deleted at the first rest of its life. Later it may be only a record of the past.
pub(super) fn plans(course: &Course) -> Vec<Plan> {
    let plan = |creation: &Change| {
        let event = &creation.event;
        let (stop, rest) = course
            .rests()
            .find(|it| it.1.revision() >= creation.revision)?;
        let child = rest
            .get(&event.key)
            .filter(|it| it.event.uid == event.uid)?;
        let owner = owner_of(rest, &child)?;
        if child.is_terminating() || is_task(&child) || has_finished(&owner) {
            return None;
        }
        let is_update = |it: &&Change| {
            it.event.key == event.key
                && it.event.actor == event.actor
                && it.event.verb != Verb::Delete
        };
        let updates = course.changes.iter().filter(is_update);
        let steps = BTreeSet::from_iter(updates.map(|it| course.step_of(it)));
        let is_lasting = LASTING_KINDS.contains(&event.kind.as_str());
        Some(Plan::Experiment(Arc::new(Drift {
            creation: creation.aim.clone(),
            stop,
            is_maintained: steps.len() > 1 || is_lasting,
        })))
    };
    let creations = course
        .changes
        .iter()
        .filter(|it| it.event.is_creation() && course.trial.controllers.contains(&it.event.actor));
    creations.filter_map(plan).collect()
}

/// Whether it runs to an end, and may rightly be gone afterwards.
fn is_task(child: &Version) -> bool {
    match child.event.kind.as_str() {
        "Job" => true,
        "Pod" => child.at("spec.restartPolicy") != "Always",
        _ => false,
    }
}

/// Whether an owner that runs to an end has got there, and so needs its children no more.
fn has_finished(owner: &Version) -> bool {
    let is_end = |word: &Value| ENDS.contains(&word.text());
    let mut conditions = owner.at("status.conditions").items().iter();
    is_end(owner.at("status.phase"))
        || is_end(owner.at("status.state"))
        || conditions.any(|it| is_end(&it["type"]) && it["status"] == "True")
}

fn controller_of(child: &Version) -> Option<&Value> {
    let mut owners = child.metadata()["ownerReferences"].items().iter();
    owners.find(|owner| owner["controller"].is_true())
}

/// The object that controls `child`, unless that is being deleted or gone.
fn owner_of(view: &View, child: &Version) -> Option<Arc<Version>> {
    let reference = controller_of(child)?;
    let resource =
        view.resource_of_kind(reference["apiVersion"].text(), reference["kind"].text())?;
    let namespace = if resource.namespaced {
        child.key().namespace.as_str()
    } else {
        ""
    };
    let key = crate::api::collection_of(&resource).key(namespace, reference["name"].text());
    view.get(&key)
        .filter(|it| it.metadata()["uid"] == reference["uid"] && !it.is_terminating())
}

/// How many children of its kind the owner of `child` has. A replacement may have another name.
fn count_like(view: &View, child: &Version) -> usize {
    let owner = |object: &Version| controller_of(object).map(|it| it["uid"].clone());
    let all = view.list(&child.key().collection, &child.key().namespace);
    all.iter()
        .filter(|it| !it.is_terminating() && owner(it) == owner(child))
        .count()
}

/// `child` is the version that its creation made.
fn deletion(view: &View, child: &Version) -> Option<Write> {
    let sent = &child.event;
    let path = sent.request.uri.split('?').next()?.trim_end_matches('/');
    let uri = match sent.verb {
        Verb::Create => format!("{path}/{}", sent.key.name).into(),
        _ => Str::from(path),
    };
    let target = server::target_of(view, &uri)?;
    let request = Request {
        uri,
        ..Request::default()
    };
    Some(Write::sent(target, Verb::Delete, ACTOR, &ACTOR, request))
}

impl fmt::Display for Drift {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let when = after(self.stop);
        write!(
            out,
            "drift: {ACTOR} deletes {} {when}",
            self.creation.object()
        )
    }
}

impl Experiment for Drift {
    fn play(&self, judge: &Judge, windows: bool) -> Result<Trial> {
        let mut has_struck = false;
        let drift = async |run: Aftermath| {
            let before = run.view();
            let Some(child) = self.delete(&run).await else {
                return Ok(Vec::new());
            };
            has_struck = true;
            self.await_return(&run, judge, &before, &child).await
        };
        let trial = judge.stage.play_to(self.stop, &[], windows, drift)?;
        Ok(trial.void_unless(has_struck))
    }
}

impl Drift {
    /// Returns the child as it was.
    async fn delete(&self, run: &Aftermath<'_>) -> Option<Arc<Version>> {
        let harness = run.harness;
        let view = run.view();
        let revision = self.creation.change_in(&view, run.opening)?;
        let entry = view
            .entries_from(view.at(revision)?.length() - 1)
            .into_iter()
            .next()?;
        let created = view.at(revision)?.get(&entry.as_event()?.key)?;
        let is_looked_after = harness
            .faults
            .running_actors()
            .contains(&created.event.actor);
        let child = view
            .get(created.key())
            .filter(|_| is_looked_after && run.stop == self.stop)?;
        // An invariant may well say that the child exists, and it is not the controller that breaks
        // it.
        harness
            .checks
            .invariants
            .inherit(&Default::default(), view.revision());
        harness.server.send(deletion(&view, &created)?).await.ok()?;
        Some(child)
    }

    async fn await_return(
        &self,
        run: &Aftermath<'_>,
        judge: &Judge<'_>,
        before: &View,
        child: &Version,
    ) -> Result<Vec<Symptom>, String> {
        let is_back = || count_like(&run.view(), child) >= count_like(before, child);
        let mut waited = run.harness.settle().await.map_err(|it| it.to_string());
        if waited.is_ok() {
            let last_age = run.age() + judge.options.recovery;
            waited = run.rest_unless(last_age, || Ok(is_back())).await.map(drop);
        }
        // To keep failing is how a controller may report the loss of what it cannot make again.
        if is_back() || run.harness.driver.check().is_err() {
            return waited.map(|()| Vec::new());
        }
        let view = run.view();
        let is_held = view
            .get(child.key())
            .is_some_and(|it| it.event.uid == child.event.uid);
        let Some(owner) = owner_of(&view, child).filter(|_| !is_held) else {
            return Ok(Vec::new());
        };
        let status = |owner: &Version| owner.stored.status.clone();
        let is_reported = owner_of(before, child).is_some_and(|it| status(&it) != status(&owner));
        let may_restart = !judge.options.skips(Perturbation::Crash);
        let how = if may_restart && run.restart().await.is_ok() && is_back() {
            "until its controller restarts, as when that does not watch its children"
        } else if self.is_maintained && !is_reported {
            "although its owner lives on"
        } else {
            return Ok(Vec::new());
        };
        let name = title(&child.event.kind, child.key());
        let text = format!("{name} does not come back {how}");
        Ok(vec![Symptom {
            object: Some(child.key().clone()),
            revision: Some(before.revision().next()),
            ..Symptom::new(SymptomKind::Missing, &self.creation.object(), text)
        }])
    }
}
