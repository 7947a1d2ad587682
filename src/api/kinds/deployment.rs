//! Deployment.

use crate::{
    api::kind::{Generation, Kind, Part},
    value::Value,
};

pub(super) static KIND: Kind = Kind {
    defaults: &[("apps.v1.DeploymentSpec", defaults)],
    generation: Generation::Follows(&["spec", "metadata.annotations"]),
    parts: &[Part { restores: &["spec", "metadata.labels"], unowned: &["spec", "metadata.labels"], ..Part::STATUS }],
    ..Kind::PLAIN
};

fn defaults(spec: &mut Value) {
    spec.fill("replicas", 1);
    spec.fill("strategy.type", "RollingUpdate");
    if spec.at("strategy.type") == "RollingUpdate" {
        spec.fill("strategy.rollingUpdate.maxUnavailable", "25%");
        spec.fill("strategy.rollingUpdate.maxSurge", "25%");
    }
    spec.fill("revisionHistoryLimit", 10);
    spec.fill("progressDeadlineSeconds", 600);
}
