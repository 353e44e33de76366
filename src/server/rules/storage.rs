//! Storage classes and the objects that describe CSI drivers.
//!
//! These rules follow `pkg/apis/storage/validation/validation.go`.

use super::metadata::selector;
use super::text::{caseless_qualified_name, driver_name};
use crate::kube::syntax::{dns_subdomain, qualified_name};
use crate::server::node::Node;

/// Follows `ValidateStorageClass`.
pub fn class(class: &Node<'_>) {
    class
        .at("provisioner")
        .required()
        .is(caseless_qualified_name);
    class
        .at("reclaimPolicy")
        .nonzero()
        .one_of(&["Delete", "Retain"]);
    parameters(&class.at("parameters"));
    allowed_topologies(&class.at("allowedTopologies"));
}

/// Follows `validateAllowedTopologies`.
fn allowed_topologies(terms: &Node<'_>) {
    terms.unique_by("expressions", |term| Some(term.value()));
    for term in terms.items() {
        let expressions = term.at("matchLabelExpressions");
        expressions.required().unique("key");
        for expression in expressions.items() {
            expression.at("key").required().is(qualified_name);
            expression.at("values").required().unique_items();
        }
    }
}

/// Follows `validateParameters`.
fn parameters(parameters: &Node<'_>) {
    parameters.at_most(512);
    if parameters.entry("").is_set() {
        parameters.fail("must not have an empty key");
    }
}

/// Follows `ValidateVolumeAttributesClass`.
pub fn attributes_class(class: &Node<'_>) {
    class
        .at("driverName")
        .required()
        .is(caseless_qualified_name);
    let attributes = class.at("parameters").nonzero();
    attributes.required();
    parameters(&attributes);
}

/// Follows `validateCSIDriverSpec`.
pub fn csi_driver(driver: &Node<'_>) {
    let spec = driver.at("spec");
    spec.at("fsGroupPolicy")
        .one_of(&["File", "None", "ReadWriteOnceWithFSType"]);
    spec.at("volumeLifecycleModes")
        .all_among(&["Ephemeral", "Persistent"]);

    let requests = spec.at("tokenRequests");
    requests.unique_by_fields("audience", ["audience"]);
    for request in requests.items() {
        request.at("expirationSeconds").within(600..=1 << 32);
    }
}

/// Follows `validateCSINodeDrivers`.
pub fn csi_node(node: &Node<'_>) {
    let drivers = node.at("spec.drivers");
    drivers.unique("name");
    for driver in drivers.items() {
        driver.at("name").required().is(driver_name);
        driver.at("nodeID").required().at_most(256);
        driver.at("allocatable.count").not_negative();
        driver.at("topologyKeys").unique_items().all(qualified_name);
    }
}

/// Follows `ValidateCSIStorageCapacity`.
pub fn capacity(capacity: &Node<'_>) {
    selector(&capacity.at("nodeTopology"));
    capacity.at("storageClassName").required().is(dns_subdomain);
    capacity.at("capacity").not_negative();
}
