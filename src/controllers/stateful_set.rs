//! Keeping a StatefulSet's pods and claims, in order.
//!
//! Upstream: `pkg/controller/statefulset`.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use super::{
    CLAIMS, CONTROLLER_REVISIONS,
    context::{Outcome, SyncContext},
    owned_pods::{Group, OwnedPods, Ranks},
    owner_refs::{controller_of, owners, owners_but, reference_to},
    revisions::{self, HASH, Revisions},
    workload::{self, is_ready, number, put, unless_zero},
};
use crate::{
    projection::Version,
    value::{Value, map},
};

fn ordinal(set: &Version, pod: &Version) -> Option<i64> {
    let digits = pod
        .key()
        .name
        .strip_prefix(set.key().name.as_str())?
        .strip_prefix('-')?;
    digits
        .parse::<u32>()
        .ok()
        .filter(|ordinal| ordinal.to_string() == digits)
        .map(i64::from)
}

fn revision_of(pod: &Version) -> &str {
    pod.metadata()["labels"][HASH].text()
}

fn ordinals(set: &Version) -> Range<i64> {
    let first = number(set, "spec.ordinals.start");
    first..first + workload::wanted(set, "spec.replicas")
}

pub(super) async fn sync(context: &mut SyncContext<'_>, set: &Version) -> Outcome {
    let mut revisions = Revisions::of(context, set, "controller.kubernetes.io/hash").await?;
    let update = revisions.name;
    let rank = |pod: &Version, is_available: bool| -> Ranks {
        let is_serving = is_available && workload::is_active(pod);
        let is_old = revision_of(pod) != update && !pod.is_terminating();
        let groups = [
            (Group::Numbered, true),
            (Group::Ready, is_ready(pod)),
            (Group::Available, is_available),
            (Group::Unavailable, !is_serving),
            (Group::Behind, !is_serving || revision_of(pod) != update),
            (Group::Outdated, is_old && is_serving),
            (Group::Stuck, is_old && !is_serving),
            (
                Group::Revision(revision_of(pod).into()),
                !pod.is_terminating(),
            ),
        ];
        let place = ordinal(set, pod).unwrap_or(0);
        let groups = groups.into_iter().filter(|(_, is_in)| *is_in);
        groups.map(|(group, _)| (group, place)).collect()
    };
    let may_own = |pod: &Version| ordinal(set, pod).is_some();
    let pods = OwnedPods::of(context, set, &update, ordinals(set), may_own, rank).await?;
    let outcome = if set.is_terminating() {
        Ok(false)
    } else {
        advance(context, set, &pods, &update).await
    };
    if !workload::should_report(set, matches!(outcome, Ok(true))) {
        return Ok(());
    }
    let at = |revision: &str| pods.count(Group::Revision(revision.into()));
    let replicas = pods.count(Group::Numbered);
    let ready = pods.count(Group::Ready);
    // Before 1.37, only a rolling update ever completes.
    let can_complete = set.at("spec.updateStrategy.type") != "OnDelete"
        || context.workqueue.head.release().since(37);
    let is_done = [replicas, ready, at(&update)] == [workload::wanted(set, "spec.replicas"); 3];
    let current = set
        .at("status.currentRevision")
        .as_str()
        .filter(|_| !(is_done && can_complete))
        .unwrap_or(&update);
    let status = map! {
        "observedGeneration" => &set.metadata()["generation"],
        "replicas" => replicas,
        "readyReplicas" => unless_zero(ready),
        "availableReplicas" => pods.count(Group::Available),
        "currentReplicas" => unless_zero(at(current)),
        "updatedReplicas" => unless_zero(at(&update)),
        "currentRevision" => current,
        "updateRevision" => &*update,
        "collisionCount" => 0,
    };
    context.set_status(set, status).await.and(outcome)?;
    let is_used = |name: &str| name == current || at(name) > 0;
    revisions.old.retain(|it| !is_used(&it.key().name));
    revisions::trim(
        context,
        &revisions.old,
        number(set, "spec.revisionHistoryLimit"),
    )
    .await
}

/// Takes the next steps, and returns whether there were any.
async fn advance(
    context: &SyncContext<'_>,
    set: &Version,
    pods: &OwnedPods,
    update: &str,
) -> Outcome<bool> {
    for pod in &pods.fresh {
        own_claims(context, set, ordinal(set, pod).unwrap_or(0)).await?;
    }
    let wanted = ordinals(set);
    let is_ordered = set.at("spec.podManagementPolicy") != "Parallel";
    let at_once = if is_ordered { 1 } else { usize::MAX };
    let updated_from = wanted.start + number(set, "spec.updateStrategy.rollingUpdate.partition");
    let mut has_acted = false;

    let vacant = pods.vacant.iter().take(at_once).map(|place| (*place, None));
    let unavailable = pods.within(Group::Unavailable, wanted.clone());
    let unavailable = unavailable
        .take(at_once)
        .map(|(place, pod)| (place, Some(pod)));
    let lacking: BTreeMap<_, _> = vacant.chain(unavailable).collect();
    for (place, pod) in lacking {
        match pod {
            None => {
                let is_updated = place >= updated_from;
                create_pod(context, set, place, update, is_updated).await?;
                has_acted = true;
            }
            Some(pod) if workload::has_ended(pod) && !pod.is_terminating() => {
                context.delete(pod, map! {}).await?;
                has_acted = true;
            }
            Some(_) => {}
        }
        if is_ordered {
            return Ok(has_acted);
        }
    }
    let below = pods.within(Group::Numbered, 0..wanted.start);
    let above = pods.within(Group::Numbered, wanted.end..i64::MAX);
    let surplus: Vec<_> = below.chain(above).rev().take(at_once).collect();
    for (place, pod) in surplus {
        if !pod.is_terminating() {
            context.delete(pod, map! {}).await?;
            drop_claims(context, set, place).await?;
            has_acted = true;
        }
        if is_ordered {
            return Ok(has_acted);
        }
    }
    if has_acted || set.at("spec.updateStrategy.type") == "OnDelete" {
        return Ok(has_acted);
    }
    let outdated = next_to_update(context, set, pods, updated_from..wanted.end, update);
    for pod in &outdated {
        context.delete(pod, map! {}).await?;
    }
    Ok(!outdated.is_empty())
}

/// The pods with these ordinals that a rolling update may replace now.
fn next_to_update<'a>(
    context: &SyncContext,
    set: &Version,
    pods: &'a OwnedPods,
    places: Range<i64>,
    update: &str,
) -> Vec<&'a Arc<Version>> {
    let highest_first = |group: Group| pods.within(group, places.clone()).rev().map(|it| it.1);
    let bound = set.at("spec.updateStrategy.rollingUpdate.maxUnavailable");
    // Without the gate, it waits only for the pods that come before the next one.
    if !context
        .workqueue
        .head
        .profile()
        .is_enabled("MaxUnavailableStatefulSet")
    {
        let next = highest_first(Group::Behind).take(1);
        return next
            .filter(|it| revision_of(it) != update && !it.is_terminating())
            .collect();
    }
    let replicas = workload::wanted(set, "spec.replicas");
    let most = workload::scaled_value(bound, replicas, false).max(1) as usize;
    let unavailable = pods
        .within(Group::Unavailable, ordinals(set))
        .take(most)
        .count();
    let serving = highest_first(Group::Outdated).take(most - unavailable);
    highest_first(Group::Stuck).chain(serving).collect()
}

async fn create_pod(
    context: &SyncContext<'_>,
    set: &Version,
    place: i64,
    update: &str,
    is_updated: bool,
) -> Outcome {
    let head = &context.workqueue.head;
    let namespace = &set.key().namespace;
    if context.is_terminating(namespace) {
        return Ok(());
    }
    let name = format!("{}-{place}", set.key().name);
    let current = head
        .get(&CONTROLLER_REVISIONS.key(namespace, set.at("status.currentRevision").text()))
        .filter(|_| !is_updated);
    let template = current
        .as_ref()
        .map_or(set.at("spec.template"), |revision| {
            revision.at("data.spec.template")
        });
    let revision = current.as_ref().map_or(update, |it| it.key().name.as_str());
    let mut pod = workload::new_pod(set, template);
    pod.set("metadata.name", &*name);
    pod.set("spec.hostname", &*name);
    pod.set("spec.subdomain", set.at("spec.serviceName").text());
    put(&mut pod, "metadata.labels", HASH, revision);
    put(
        &mut pod,
        "metadata.labels",
        "statefulset.kubernetes.io/pod-name",
        &*name,
    );
    put(
        &mut pod,
        "metadata.labels",
        "apps.kubernetes.io/pod-index",
        place.to_string(),
    );
    for template in set.at("spec.volumeClaimTemplates").items() {
        let volume = template.nested("metadata.name");
        let claim_name = claim_name(set, template, place);
        let volumes = pod.slot("spec.volumes").list_mut();
        volumes.retain(|other| other["name"] != *volume);
        volumes.push(
            map! {"name" => volume, "persistentVolumeClaim" => map! {"claimName" => &*claim_name}},
        );
        if head.get(&CLAIMS.key(namespace, &claim_name)).is_none() {
            let mut claim = map! {"metadata" => &template["metadata"], "spec" => &template["spec"]};
            claim.set("metadata.name", &*claim_name);
            claim.remove("metadata.namespace");
            for (key, text) in set.at("spec.selector.matchLabels").entries() {
                put(&mut claim, "metadata.labels", key, text);
            }
            if owns_claims(set) {
                claim.set("metadata.ownerReferences", [reference_to(set)]);
            }
            if let Err(status) = context.create(&CLAIMS, namespace, &claim).await {
                let message = format!(
                    "Create Claim {claim_name} for Pod {name} in StatefulSet {} failed error: {}",
                    set.key().name,
                    status.message()
                );
                super::events::warn(context, set, "FailedCreate", &message).await;
                return Err(status);
            }
        }
    }
    workload::create_pod(context, set, &pod).await
}

fn claim_name(set: &Version, template: &Value, place: i64) -> String {
    format!(
        "{}-{}-{place}",
        template.nested("metadata.name").text(),
        set.key().name
    )
}

fn owns_claims(set: &Version) -> bool {
    set.at("spec.persistentVolumeClaimRetentionPolicy.whenDeleted") == "Delete"
}

/// The claims that the pod of an ordinal has.
fn claims(context: &SyncContext, set: &Version, place: i64) -> Vec<Arc<Version>> {
    let templates = set.at("spec.volumeClaimTemplates").items().iter();
    let keys = templates.map(|it| CLAIMS.key(&set.key().namespace, &claim_name(set, it, place)));
    keys.filter_map(|key| context.workqueue.head.get(&key))
        .collect()
}

/// Has a pod's claims name the set as their owner, or not, as `whenDeleted` says now.
async fn own_claims(context: &SyncContext<'_>, set: &Version, place: i64) -> Outcome {
    let is_set = |owner: &Value| owner["uid"] == set.metadata()["uid"];
    for claim in claims(context, set, place) {
        let should_own = owns_claims(set) && controller_of(&claim).is_none_or(is_set);
        if should_own != owners(&claim).iter().any(is_set) {
            let mut references = owners_but(&claim, set);
            if should_own {
                references.list_mut().push(reference_to(set));
            }
            context
                .set_metadata(&claim, "ownerReferences", references)
                .await?;
        }
    }
    Ok(())
}

async fn drop_claims(context: &SyncContext<'_>, set: &Version, place: i64) -> Outcome {
    if set.at("spec.persistentVolumeClaimRetentionPolicy.whenScaled") == "Delete" {
        for claim in claims(context, set, place) {
            context.delete(&claim, map! {}).await?;
        }
    }
    Ok(())
}
