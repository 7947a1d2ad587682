//! The `resource.k8s.io` kinds. Beyond what may not change, their specs are stored unchecked.

use crate::{
    api::kind::{Deletion, Generation, Kind, Part, Rerun},
    value::Value,
};

const SHARED: Kind = Kind { deletion: Deletion::RETURNS_OBJECT, reruns: Rerun::METADATA_THEN_CHANGE, ..Kind::PLAIN };

pub(super) static CLASS: Kind = Kind {
    prepare: |_, class, _| {
        // Extended resources are off by default.
        class.remove("spec.extendedResourceName");
        Ok(())
    },
    generation: Generation::Follows(&["spec"]),
    ..SHARED
};

pub(super) static CLAIM: Kind = Kind {
    defaults: &[
        ("resource.v1.ExactDeviceRequest", one_device),
        ("resource.v1.DeviceSubRequest", one_device),
        ("resource.v1.DeviceToleration", |toleration| toleration.fill("operator", "Equal")),
    ],
    parts: &[Part::ONLY_STATUS],
    ..CLAIM_TEMPLATE
};

pub(super) const CLAIM_TEMPLATE: Kind = Kind { validate: |root| root.at("spec").immutable_struct(), ..SHARED };

pub(super) static SLICE: Kind = Kind {
    generation: Generation::Follows(&["spec"]),
    validate: |root| {
        ["spec.pool.name", "spec.driver", "spec.nodeName"].iter().for_each(|path| root.at(path).immutable())
    },
    reruns: Rerun::CHANGE,
    selectable: &[("spec.nodeName", "spec.nodeName", ""), ("spec.driver", "spec.driver", "")],
    ..SHARED
};

fn one_device(request: &mut Value) {
    request.fill("allocationMode", "ExactCount");
    if request["allocationMode"] == "ExactCount" {
        request.fill("count", 1);
    }
}
