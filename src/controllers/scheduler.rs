//! Putting pods on nodes.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    Fate, NODES, Task,
    conditions::Conditions,
    context::{Outcome, SyncContext},
    events,
    kubelet::is_left_to_others,
    node_fit::{self, OWN_NODE},
    node_room,
    totals::Shares,
    workload::{is_active, number},
};
use crate::{
    log::Verb,
    projection::Version,
    value::{Value, map},
};

fn is_waiting(pod: &Version) -> bool {
    is_active(pod)
        && pod.at("spec.nodeName").is_empty()
        && matches!(
            pod.at("spec.schedulerName").text(),
            "" | "default-scheduler"
        )
        && pod.at("spec.schedulingGates").is_empty()
        && !is_left_to_others(pod)
}

pub(super) async fn place(context: &mut SyncContext<'_>, pod: &Version) -> Outcome {
    if !is_waiting(pod) {
        return Ok(());
    }
    let Some(nodes) = nodes(context).await? else {
        return Ok(());
    };
    let total = nodes.len();
    match context.workqueue.rules.fate(pod) {
        Err(why) => {
            let why = why.to_owned();
            return refuse(context, pod, &why).await;
        }
        Ok((Fate::Unschedulable, _)) => {
            let why = format!("0/{total} nodes are available: {total} Insufficient cpu.");
            return refuse(context, pod, &why).await;
        }
        Ok(_) => {}
    }
    // The first that suits, from a place that spreads pods out.
    let pinned = node_fit::pinned_node(pod.at("spec"));
    let pinned = pinned.and_then(|name| context.workqueue.head.get(&NODES.key("", name)));
    let hash = xxhash_rust::xxh3::xxh3_64(pod.key().name.as_bytes());
    let (earlier, later) = nodes.split_at(hash as usize % total.max(1));
    let candidates = match &pinned {
        Some(node) => [std::slice::from_ref(node), &[]],
        None => [later, earlier],
    };
    let mut needs = Shares::new();
    let mut full = Vec::new();
    let mut objections = BTreeMap::<String, usize>::new();
    for node in candidates.into_iter().flatten() {
        let mut found = Vec::from_iter(node_fit::objection(pod.at("spec"), node).map(String::from));
        if found.is_empty() && node_room::can_be_full(node) {
            if needs.is_empty() {
                needs = node_room::needs(context, pod);
            }
            found = node_room::shortages(context, node, &needs);
            full.push(node);
        }
        if found.is_empty() {
            return bind(context, pod, node).await;
        }
        for objection in found {
            *objections.entry(objection).or_default() += 1;
        }
    }
    if let Some(node) = preempt(context, pod, &needs, &full).await? {
        return bind(context, pod, node).await;
    } else if !full.is_empty() {
        let alike = context.workqueue.crowded_out.entry(demands(pod, &needs));
        alike.or_default().insert(pod.key().clone());
    }
    let counts = objections
        .iter()
        .map(|(why, count)| format!("{count} {why}"));
    let mut counts: Vec<_> = counts.collect();
    counts.sort();
    let why = format!("0/{total} nodes are available: {}.", counts.join(", "));
    refuse(context, pod, &why).await
}

async fn bind(context: &SyncContext<'_>, pod: &Version, node: &Version) -> Outcome {
    let binding = map! {
        "metadata" => map! {"name" => &pod.key().name, "uid" => &pod.metadata()["uid"]},
        "target" => map! {"kind" => "Node", "name" => &node.key().name},
    };
    let answer = context.send(Verb::Create, pod.key(), "binding", &binding);
    answer.await.map(drop)
}

async fn refuse(context: &mut SyncContext<'_>, pod: &Version, why: &str) -> Outcome {
    context.wait_for(NODES);
    let mut conditions = Conditions::of(pod, &context.timestamp);
    conditions
        .set("PodScheduled", false, "Unschedulable", why)
        .set("lastProbeTime", Value::Null);
    let status = map! {"conditions" => conditions};
    if context.set_status(pod, status).await?.is_some() {
        events::warn(context, pod, "FailedScheduling", why).await;
    }
    Ok(())
}

/// Deletes pods of a lower priority from the node where that does least harm, and returns it.
async fn preempt<'a>(
    context: &mut SyncContext<'_>,
    pod: &Version,
    needs: &Shares,
    nodes: &[&'a Arc<Version>],
) -> Outcome<Option<&'a Arc<Version>>> {
    if pod.at("spec.preemptionPolicy") == "Never" {
        return Ok(None);
    }
    let priority = number(pod, "spec.priority");
    let choices = nodes.iter().filter_map(|node| {
        let victims = node_room::victims(context, node, needs, priority)?;
        Some((*node, victims))
    });
    let best = choices.min_by_key(|(_, victims)| (victims.first().map(|it| it.0), victims.len()));
    let Some((node, victims)) = best else {
        return Ok(None);
    };
    let why = format!(
        "{}: preempting to accommodate a higher priority pod",
        context.actor()
    );
    let victims = context.workqueue.look_up(victims.iter().map(|it| &it.1));
    for victim in victims {
        let mut conditions = Conditions::of(&victim, &context.timestamp);
        conditions
            .set("DisruptionTarget", true, "PreemptionByScheduler", &why)
            .set("lastProbeTime", Value::Null);
        let status = map! {"conditions" => conditions};
        context.set_status(&victim, status).await?;
        context.delete(&victim, map! {}).await?;
    }
    Ok(Some(node))
}

/// All that decides where a pod fits. The highest priority sorts first.
fn demands(pod: &Version, needs: &Shares) -> Vec<Value> {
    let amounts = needs.iter().map(|(name, it)| format!("{name}={it}"));
    let mut demands = vec![(-number(pod, "spec.priority")).into(), amounts.collect()];
    let paths = ["spec.nodeSelector", "spec.affinity", "spec.tolerations"];
    demands.extend(paths.map(|path| pod.at(path).clone()));
    demands
}

/// Offers a node to the first waiting pod that it now has room for, and then to the next. Of pods
/// with equal demands only one is tried.
pub(super) fn fill(context: &mut SyncContext<'_>, node: &Version) -> Outcome {
    let mut waiting = std::mem::take(&mut context.workqueue.crowded_out);
    for alike in waiting.values_mut() {
        let mut first = None;
        while let Some(key) = alike.first() {
            first = context
                .workqueue
                .head
                .get(key)
                .filter(|pod| is_waiting(pod));
            if first.is_some() {
                break;
            }
            alike.pop_first();
        }
        let Some(pod) = first.filter(|it| node_fit::objection(it.at("spec"), node).is_none())
        else {
            continue;
        };
        let needs = node_room::needs(context, &pod);
        if node_room::shortages(context, node, &needs).is_empty() {
            alike.pop_first();
            context.workqueue.add(Task::Schedule, pod.key().clone());
            context.workqueue.add(Task::FillNode, node.key().clone());
            break;
        }
    }
    waiting.retain(|_, alike| !alike.is_empty());
    context.workqueue.crowded_out = waiting;
    Ok(())
}

/// The cluster's nodes. If it has none, it gets one, and the object is queued again.
pub(super) async fn nodes(
    context: &mut SyncContext<'_>,
) -> Outcome<Option<Arc<Vec<Arc<Version>>>>> {
    let nodes = context.workqueue.nodes.clone();
    if !nodes.is_empty() || !context.workqueue.runs(Task::RunPod) {
        return Ok(Some(nodes));
    }
    let mut ready = map! {"type" => "Ready", "status" => "True", "reason" => "KubeletReady"};
    ready.set("lastTransitionTime", &context.timestamp);
    let labels = map! {"kubernetes.io/hostname" => OWN_NODE, "kubernetes.io/os" => "linux"};
    let node = map! {
        "metadata" => map! {"name" => OWN_NODE, "labels" => labels},
        "status" => map! {"conditions" => [ready]},
    };
    context.wait_for(NODES);
    context.create(&NODES, "", &node).await.map(|()| None)
}
