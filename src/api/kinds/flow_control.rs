//! FlowSchema and PriorityLevelConfiguration. Their specs are stored unchecked.

use crate::{
    api::kind::{Generation, Kind, Part, Rerun},
    value::Value,
};

pub(super) static SCHEMA: Kind = Kind {
    defaults: &[("flowcontrol.v1.FlowSchemaSpec", |spec| fill_zero(spec, "matchingPrecedence", 1000))],
    ..SHARED
};

pub(super) static PRIORITY_LEVEL: Kind = Kind {
    defaults: &[
        ("flowcontrol.v1.ExemptPriorityLevelConfiguration", |level| shares(level, 0)),
        ("flowcontrol.v1.LimitedPriorityLevelConfiguration", |level| shares(level, 30)),
        ("flowcontrol.v1.QueuingConfiguration", |queuing| {
            for (field, usual) in [("handSize", 8), ("queues", 64), ("queueLengthLimit", 50)] {
                fill_zero(queuing, field, usual);
            }
        }),
    ],

    ..SHARED
};

const SHARED: Kind = Kind {
    generation: Generation::Follows(&["spec"]),
    parts: &[Part { restores: &["spec", "metadata"], ..Part::ONLY_STATUS }],
    reruns: Rerun::METADATA,
    ..Kind::PLAIN
};

fn fill_zero(holder: &mut Value, field: &str, usual: i32) {
    if holder[field].as_int().unwrap_or(0) == 0 {
        holder.set(field, usual);
    }
}

fn shares(level: &mut Value, shares: i32) {
    level.fill("nominalConcurrencyShares", shares);
    level.fill("lendablePercent", 0);
}
