//! Laying an applied value over the live one. Whatever it leaves as it was stays shared with the
//! live one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::items::{granular_list, granular_map, have_one_key, item_key};
use crate::{
    schema::{ListSchema, Schema},
    value::{List, Map, Str, Value},
};

/// The merged value, or `None` if that equals `live`.
pub(crate) fn merge(live: &Value, applied: &Value, schema: &Schema) -> Option<Value> {
    match applied {
        _ if applied.shares(live) => None,
        Value::Map(_) | Value::Null if let Some(object) = granular_map(live, schema) => {
            let mut merged = None::<Value>;
            // New members go in together, since each insertion would move all that follow it.
            let mut added = Vec::new();
            let mut member = Map::in_order(live.as_map());
            for (name, applied) in applied.entries() {
                let had = member(name);
                let child = match had {
                    Some(live @ (Value::Map(_) | Value::List(_))) => {
                        merge(live, applied, object.member(name)?)
                    }
                    live => (live != Some(applied)).then(|| applied.clone()),
                };
                match child {
                    Some(child) if had.is_none() => added.push((name.clone(), child)),
                    Some(child) => merged
                        .get_or_insert_with(|| live.clone())
                        .map_mut()
                        .insert(name.clone(), child),
                    None => {}
                }
            }
            if added.is_empty() {
                return merged;
            }
            let kept = merged.as_ref().unwrap_or(live).entries().iter().cloned();
            Some(Value::Map(kept.chain(added).collect()))
        }
        Value::List(_) | Value::Null if let Some(list) = granular_list(live, schema) => Some(
            Value::List(merge_items(live.items(), applied.items(), list)),
        )
        .filter(|merged| merged != live),
        _ => (live != applied).then(|| applied.clone()),
    }
}

/// Applied items come in their own order. Others' items keep their place before the applied item
/// that follows them.
fn merge_items(live: &[Value], applied: &[Value], list: &ListSchema) -> List {
    let merged =
        |live: &Value, applied| merge(live, applied, &list.items).unwrap_or_else(|| live.clone());
    if live.len() == applied.len()
        && live
            .iter()
            .zip(applied)
            .all(|(a, b)| have_one_key(a, b, list))
    {
        return live
            .iter()
            .zip(applied)
            .map(|(live, applied)| merged(live, applied))
            .collect();
    }

    let keys = |items: &[Value]| -> Vec<Str> {
        items
            .iter()
            .map(|item| item_key(item, list).unwrap_or_default())
            .collect()
    };
    let live_keys = keys(live);
    let applied_keys = keys(applied);
    // A key that the live list repeats has no single item to merge with.
    let mut places = FxHashMap::<&Str, (usize, bool)>::default();
    for (place, key) in live_keys.iter().enumerate() {
        places
            .entry(key)
            .and_modify(|(_, is_single)| *is_single = false)
            .or_insert((place, true));
    }
    let is_applied: FxHashSet<_> = applied_keys.iter().collect();
    let others = |range: std::ops::Range<usize>| {
        range
            .filter(|at| !is_applied.contains(&live_keys[*at]))
            .map(|at| live[at].clone())
    };
    let mut anchors = applied_keys
        .iter()
        .filter_map(|key| places.get(key))
        .peekable();
    let mut out = List::with_capacity(live.len() + applied.len());
    let mut passed = 0;
    for (key, item) in applied_keys.iter().zip(applied) {
        let until = anchors
            .peek()
            .map(|anchor| anchor.0)
            .filter(|place| *place >= passed)
            .unwrap_or(live.len());
        out.extend(others(passed..until));
        passed = until;
        out.push(
            match places.contains_key(key).then(|| anchors.next()).flatten() {
                Some((place, true)) => merged(&live[*place], item),
                _ => item.clone(),
            },
        );
    }
    out.extend(others(passed..live.len()));
    out
}
