//! CSINode.

use super::csi_driver::driver_name;
use crate::{
    api::kind::{Deletion, Kind, Rerun},
    schema::check::{Check, Reason, names},
};

pub(super) static KIND: Kind = Kind {
    validate,
    reruns: Rerun::WHOLE_THEN_METADATA,
    updates_without_version: false,
    deletion: Deletion::RETURNS_OBJECT,
    ..Kind::PLAIN
};

fn validate(root: Check) {
    let drivers = root.at("spec.drivers");
    validate_drivers(drivers);
    for old in drivers.old().unwrap_or_default().items() {
        for driver in drivers.items().filter(|driver| driver.value["name"] == old["name"]) {
            if ["nodeID", "topologyKeys", "allocatable"].iter().any(|field| driver.value[*field] != old[*field]) {
                drivers.fail(Reason::Invalid, &driver.printed_as_struct(), "field is immutable");
            }
        }
    }
}

fn validate_drivers(drivers: Check) {
    for (index, driver) in drivers.items().enumerate() {
        driver_name(driver.at("name"));
        let (id, keys) = (driver.at("nodeID"), driver.at("topologyKeys"));
        id.required();
        id.must(id.text().len() <= 256, "must be 256 characters or less");
        driver.at("allocatable.count").non_negative();
        if drivers.repeats(index, &["name"]) {
            driver.at("name").duplicate();
        }
        for (index, key) in keys.items().enumerate() {
            let place = keys.shown_as("");
            if key.value.is_empty() {
                place.missing("");
            }
            if keys.repeats(index, &[]) {
                place.fail(Reason::Duplicate, &key.printed(), "");
            }
            place.text_is(key.text(), names::qualified_name);
        }
    }
}
