//! Device classes and claims. Their CEL expressions are not compiled.

use super::metadata::labels_and_annotations;
use super::text::{domain_prefixed_path, driver_name};
use crate::kube::syntax::{dns_label, dns_subdomain};
use crate::server::node::Node;

pub fn class(object: &Node<'_>) {
    selectors(&object.at("spec"));
    configs(&object.at("spec"));
}

pub fn claim(object: &Node<'_>) {
    let devices = object.at("spec.devices");
    for request in devices.at("requests").at_most(32).unique("name").items() {
        request.at("name").required().is(dns_label);
        request.exactly_one_of(&["exactly", "firstAvailable"]);
        request.get("exactly").inspect(choice);
        for alternative in request
            .at("firstAvailable")
            .at_most(8)
            .unique("name")
            .items()
        {
            alternative.at("name").required().is(dns_label);
            choice(&alternative);
        }
    }
    for entry in devices
        .at("constraints")
        .at_most(32)
        .items()
        .chain(devices.each("config"))
        .take(64)
    {
        for name in entry.at("requests").unique("").items() {
            let wanted = name.text().split('/').next();
            let is_known = devices
                .each("requests")
                .take(32)
                .any(|request| Some(request.text_at("name")) == wanted);
            name.fail_if(!is_known, "names no request of this claim");
        }
    }
    for constraint in devices
        .each("constraints")
        .filter(|constraint| !constraint.has("distinctAttribute"))
    {
        constraint
            .at("matchAttribute")
            .required()
            .is(|name| domain_prefixed_path(&name.to_lowercase()));
    }
    configs(&devices);
}

pub fn claim_template(object: &Node<'_>) {
    labels_and_annotations(&object.at("spec.metadata"));
    claim(&object.at("spec"));
}

fn choice(request: &Node<'_>) {
    request.at("deviceClassName").required().is(dns_subdomain);
    let takes_all = request
        .at("allocationMode")
        .one_of(&["ExactCount", "All"])
        .text()
        == "All";
    request
        .at("count")
        .nonzero()
        .forbidden_if(takes_all, "with `allocationMode: All`")
        .positive();
    selectors(request);
}

fn selectors(holder: &Node<'_>) {
    holder
        .at("selectors")
        .at_most(32)
        .items()
        .for_each(|selector| selector.requires(&["cel.expression"]));
}

fn configs(holder: &Node<'_>) {
    for config in holder.at("config").at_most(32).items() {
        config.at("opaque.driver").required().is(driver_name);
        let parameters = config.at("opaque.parameters");
        parameters
            .required()
            .fail_if(!parameters.value().is_object(), "must be a map");
    }
}
