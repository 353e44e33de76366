//! Device classes and claims. Their CEL expressions are not compiled.
//!
//! These rules follow `pkg/apis/resource/validation/validation.go`.

use super::codes;
use super::metadata::labels_and_annotations;
use super::text::{domain_prefixed_path, driver_name};
use crate::kube::syntax::{Verdict, dns_label, dns_subdomain};
use crate::server::node::Node;

/// The length that the server allows a list of requests, constraints, selectors or configs.
const MOST_ITEMS: usize = 32;

/// Follows `validateDeviceClassSpec`.
pub fn class(object: &Node<'_>) {
    selectors(&object.at("spec.selectors"));
    configs(&object.at("spec.config"));
}

/// Follows `validateDeviceClaim`.
pub fn claim(object: &Node<'_>) {
    let devices = object.at("spec.devices");
    let requests = devices.at("requests");
    requests.at_most(MOST_ITEMS).unique("name");
    for entry in requests.items() {
        request(&entry);
    }

    let constraints = devices.at("constraints");
    constraints.at_most(MOST_ITEMS);
    // Lists that are too long are refused anyway, so their tails need not be searched.
    let referrers = constraints.items().chain(devices.each("config"));
    for referrer in referrers.take(2 * MOST_ITEMS) {
        request_references(&referrer.at("requests"), &requests);
    }
    for constraint in constraints.items() {
        if !constraint.has("distinctAttribute") {
            constraint
                .at("matchAttribute")
                .required()
                .is(attribute_name);
        }
    }
    configs(&devices.at("config"));
}

/// Follows `validateResourceClaimTemplateSpec`.
pub fn claim_template(object: &Node<'_>) {
    labels_and_annotations(&object.at("spec.metadata"));
    claim(&object.at("spec"));
}

/// Follows `validateDeviceRequest`.
fn request(request: &Node<'_>) {
    request.at("name").required().is(dns_label);
    request.exactly_one_of(&["exactly", "firstAvailable"]);
    if let Some(exact) = request.get("exactly") {
        device_choice(&exact);
    }
    let alternatives = request.at("firstAvailable");
    alternatives.at_most(8).unique("name");
    for alternative in alternatives.items() {
        alternative.at("name").required().is(dns_label);
        device_choice(&alternative);
    }
}

/// Follows `validateExactDeviceRequest` and `validateDeviceSubRequest`.
fn device_choice(choice: &Node<'_>) {
    choice.at("deviceClassName").required().is(dns_subdomain);
    let mode = choice.at("allocationMode");
    mode.one_of(&["ExactCount", "All"]);
    let count = choice.at("count").nonzero();
    count.forbidden_if(mode.text() == "All", "with `allocationMode: All`");
    count.positive();
    selectors(&choice.at("selectors"));
}

/// Follows `validateRequestNameRef`. A reference is `REQUEST` or `REQUEST/ALTERNATIVE`.
fn request_references(references: &Node<'_>, requests: &Node<'_>) {
    references.unique_items();
    for reference in references.items() {
        let wanted = reference.text().split('/').next().unwrap_or_default();
        let mut declared = requests.items().take(MOST_ITEMS);
        if !declared.any(|request| request.text_at("name") == wanted) {
            reference.fail_as(codes::UNDECLARED_NAME, "names no request of this claim");
        }
    }
}

fn attribute_name(name: &str) -> Verdict {
    domain_prefixed_path(&name.to_lowercase())
}

/// Follows `validateSelectorSlice`.
fn selectors(selectors: &Node<'_>) {
    selectors.at_most(MOST_ITEMS);
    for selector in selectors.items() {
        selector.at("cel.expression").required();
    }
}

/// Follows `validateOpaqueConfiguration`.
fn configs(configs: &Node<'_>) {
    configs.at_most(MOST_ITEMS);
    for config in configs.items() {
        config.at("opaque.driver").required().is(driver_name);
        let parameters = config.at("opaque.parameters");
        parameters.required();
        if !parameters.value().is_object() {
            parameters.fail("must be a map");
        }
    }
}
