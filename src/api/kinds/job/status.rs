//! The rules for a job's status. Most only apply to a write that changes what they are about.

use rustc_hash::FxHashSet;

use super::indexes;
use crate::{
    schema::check::{Check, Reason},
    value::Value,
};

fn has(status: &Value, condition: &str) -> bool {
    status["conditions"]
        .items()
        .iter()
        .any(|it| it["type"] == condition && it["status"] == "True")
}

fn is_finished(status: &Value) -> bool {
    has(status, "Complete") || has(status, "Failed")
}

/// A status, and the one before it.
struct StatusUpdate<'a> {
    new: Check<'a>,
    old: &'a Value,
}

impl StatusUpdate<'_> {
    fn has(&self, condition: &str) -> bool {
        has(self.new.value, condition)
    }

    /// Whether any of these fields changes, or any of these conditions, whose names are
    /// capitalised.
    fn changes(&self, names: &[&str]) -> bool {
        names.iter().any(|name| match *name {
            "Finished" => is_finished(self.new.value) != is_finished(self.old),
            _ if name.starts_with(char::is_uppercase) => self.has(name) != has(self.old, name),
            _ => self.new.value[*name] != self.old[*name],
        })
    }

    fn refuse_conditions(&self, applies: bool, detail: &str) {
        if applies {
            self.new.at("conditions").fail(Reason::Invalid, "", detail);
        }
    }
}

pub(super) fn validate(job: Check) {
    let status = job.at("status");
    let spec = &job.value["spec"];
    let update = StatusUpdate {
        new: status,
        old: status.old().unwrap_or_default(),
    };
    status.all_non_negative(&["active", "succeeded", "failed", "ready", "terminating"]);
    uncounted_pods(status.at("uncountedTerminatedPods"));
    outcome(&update);
    index_lists(&update, spec);
    counts_and_times(&update, spec);
    success_criteria(&update, spec);
    stays_final(&update, spec);
}

fn uncounted_pods(pods: Check) {
    let mut seen = FxHashSet::default();
    for list in ["succeeded", "failed"] {
        pods.each(list, |uid| {
            if uid.must(!uid.value.is_empty(), "must not be empty")
                && !seen.insert(uid.value.to_str())
            {
                uid.duplicate();
            }
        });
    }
}

fn outcome(update: &StatusUpdate) {
    let complete = update.has("Complete");
    let completion = update.new.at("completionTime");
    for other in ["Failed", "FailureTarget"] {
        let both = complete && update.has(other) && update.changes(&["Complete", other]);
        update.refuse_conditions(
            both,
            &format!("cannot set Complete=True and {other}=true conditions"),
        );
    }
    if update.changes(&["Complete", "completionTime"]) {
        completion.must(
            complete || completion.value.is_null(),
            "cannot set completionTime when there is no Complete=True condition",
        );
        if complete {
            completion.required_because("completionTime is required for Complete jobs");
        }
    }
    if update.changes(&["startTime", "completionTime"]) && !completion.value.is_null() {
        completion.must(
            completion.text() >= update.new.value["startTime"].text(),
            "must be equal to or after `startTime`",
        );
    }
    for (end, interim) in [
        ("Failed", "FailureTarget"),
        ("Complete", "SuccessCriteriaMet"),
    ] {
        let is_early = update.has(end) && !update.has(interim) && update.changes(&[end, interim]);
        update.refuse_conditions(
            is_early,
            &format!("cannot set {end}=True condition without the {interim}=true condition"),
        );
    }
}

fn counts_and_times(update: &StatusUpdate, spec: &Value) {
    let status = update.new;
    let ends_with = |field: &str| is_finished(status.value) && update.changes(&["Finished", field]);
    let active = status.at("active");
    let terminating = status.at("terminating");
    let ready = status.at("ready");
    active.must(
        active.int() <= 0 || !ends_with("active"),
        "active>0 is invalid for finished job",
    );
    let never_ran = spec["suspend"].is_true() && spec["completions"] == 0;
    if ends_with("startTime") && !never_ran {
        status
            .at("startTime")
            .required_because("startTime is required for finished job");
    }
    let uncounted = status.at("uncountedTerminatedPods");
    if ends_with("uncountedTerminatedPods") && !uncounted.value.is_empty() {
        uncounted.invalid_struct("must be empty for finished job");
    }
    terminating.must(
        terminating.int() <= 0 || !ends_with("terminating"),
        "terminating>0 is invalid for finished job",
    );
    let fits = ready.value.is_null() || ready.int() <= active.int();
    ready.must(
        fits || !update.changes(&["ready", "active"]),
        "cannot set more ready pods than active",
    );
}

fn index_lists(update: &StatusUpdate, spec: &Value) {
    let completed = update.new.at("completedIndexes");
    let failed = update.new.at("failedIndexes");
    let completions = spec["completions"].as_int();
    for (list, name) in [(completed, "completedIndexes"), (failed, "failedIndexes")] {
        let is_tracked = name == "completedIndexes" || !spec["backoffLimitPerIndex"].is_null();
        if let Some(completions) = completions.filter(|_| is_tracked && list.changed()) {
            indexes::check(list, name, completions);
        }
    }
    if completed.changed() && !completed.value.is_empty() {
        completed.must(
            spec["completionMode"] == "Indexed",
            "cannot set non-empty completedIndexes when non-indexed completion mode",
        );
    }
    if failed.changed() && !failed.value.is_null() {
        failed.must(
            !spec["backoffLimitPerIndex"].is_null(),
            "cannot set non-null failedIndexes when backoffLimitPerIndex is null",
        );
    }
    let Some(completions) = completions else {
        return;
    };
    let ranges = |list: Check| indexes::parse(list.text(), completions).unwrap_or_default();
    let done = ranges(completed);
    let lost = ranges(failed);
    let shared = done.iter().find_map(|(first, last)| {
        let next = lost.get(lost.partition_point(|range| range.1 < *first))?;
        (next.0 <= *last).then_some(next.0.max(*first))
    });
    if let Some(index) = shared.filter(|_| update.changes(&["completedIndexes", "failedIndexes"])) {
        failed.invalid(format_args!(
            "failedIndexes and completedIndexes overlap at index: {index}"
        ));
    }
}

fn success_criteria(update: &StatusUpdate, spec: &Value) {
    let is_met = update.has("SuccessCriteriaMet");
    for other in ["Failed", "FailureTarget"] {
        update.refuse_conditions(
            is_met && update.has(other),
            &format!("cannot set SuccessCriteriaMet=True and {other}=true conditions"),
        );
    }
    let is_early = !spec["successPolicy"].is_null() && !is_met && update.has("Complete");
    update.refuse_conditions(
        is_early,
        "cannot set Complete=True for Job with SuccessPolicy unless SuccessCriteriaMet=True",
    );
}

fn stays_final(update: &StatusUpdate, spec: &Value) {
    let status = update.new;
    let old = update.old;
    for end in ["Failed", "Complete", "FailureTarget"] {
        update.refuse_conditions(
            has(old, end) && !update.has(end),
            &format!("cannot disable the terminal {end}=True condition"),
        );
    }
    let is_elastic =
        spec["completionMode"] == "Indexed" && spec["completions"] == spec["parallelism"];
    for name in ["failed", "succeeded"]
        .into_iter()
        .filter(|name| *name == "failed" || !is_elastic)
    {
        let count = status.at(name);
        count.must(
            count.int() >= old[name].as_int().unwrap_or(0),
            format_args!("cannot decrease the {name} counter"),
        );
    }
    if !old["completionTime"].is_null() && !status.value["completionTime"].is_null() {
        status.at("completionTime").immutable();
    }
    let is_lifted = |it: &Value| it["type"] == "Suspended" && it["status"] == "False";
    let resumes = has(old, "Suspended") && status.value["conditions"].items().iter().any(is_lifted);
    let may_restart = spec["suspend"].is_true() || resumes;
    if !old["startTime"].is_null() && update.changes(&["startTime"]) && !may_restart {
        let start = status.at("startTime");
        if start.since(36) {
            start.invalid("field is immutable for unsuspended job once set");
        } else {
            start.missing("startTime cannot be removed for unsuspended job");
        }
    }
    let was_met = has(old, "SuccessCriteriaMet");
    let is_met = update.has("SuccessCriteriaMet");
    update.refuse_conditions(
        was_met && !is_met,
        "cannot disable the SuccessCriteriaMet=True condition",
    );
    update.refuse_conditions(
        has(old, "Complete") && !was_met && is_met,
        "cannot set SuccessCriteriaMet=True for Job already has Complete=true conditions",
    );
}
