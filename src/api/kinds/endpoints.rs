//! Endpoints.
//!
//! Upstream: `pkg/registry/core/endpoint` and `pkg/apis/core/validation`.

use super::service::protocol;
use crate::{
    api::strategy::Strategy,
    schema::check::{Check, ip, names},
};

pub(super) static STRATEGY: Strategy = Strategy {
    defaults: &[("core.v1.EndpointPort", |port| port.fill("protocol", "TCP"))],
    validate,
    allow_create_on_update: true,
    ..Strategy::PLAIN
};

fn validate(root: Check) {
    let is_managed = root.value.nested("metadata.labels")["endpoints.kubernetes.io/managed-by"]
        == "endpoint-controller";
    for subset in root.at("subsets").items() {
        let lists = [subset.at("addresses"), subset.at("notReadyAddresses")];
        if lists.iter().all(|list| list.value.is_empty()) {
            subset.missing("must specify `addresses` or `notReadyAddresses`");
        }
        for address in lists.iter().flat_map(Check::items) {
            ip::legacy_address(address.at("ip"));
            address.at("hostname").if_present(names::dns_label);
            address.at("nodeName").if_present(names::dns_subdomain);
            address.at("ip").is(ip::routable_address);
            if !is_managed {
                ip::warn_about_address(address.at("ip"));
            }
        }
        for port in subset.at("ports").items() {
            if subset.value["ports"].items().len() > 1 {
                port.at("name").required();
            }
            port.at("name").if_present(names::dns_label);
            port.at("port").port();
            protocol(port.at("protocol"));
            port.at("appProtocol").if_present(names::qualified_name);
        }
    }
}
