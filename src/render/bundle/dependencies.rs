//! Warns of what a bundle expects OLM to install first.

use serde_json::Value;

use super::codes::{BUNDLE_DEPENDENCY, INVALID_BUNDLE};
use super::deployments::PROPERTIES;
use super::installation::Installation;
use crate::config::ConfigPlace;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::object::ValueExt;
use crate::path::FieldPath;

/// The types of property that ask for something, as opposed to offering it.
const REQUIRING_PROPERTIES: [&str; 4] = [
    "olm.constraint",
    "olm.gvk.required",
    "olm.label.required",
    "olm.package.required",
];

pub fn report(installation: &Installation<'_>, diagnostics: &mut Diagnostics) {
    let spec = &installation.csv.spec;
    let root = &installation.root;
    let manifests = &installation.contents.manifests;
    for (crd, place) in root
        .at("spec.customresourcedefinitions.required")
        .each(&spec.crds.required)
    {
        if !manifests
            .iter()
            .any(|object| object.is_crd() && object.name() == crd.name)
        {
            diagnostics.push(warning(&format!("the CRD {}", crd.name), &place));
        }
    }
    for (api, place) in root
        .at("spec.apiservicedefinitions.required")
        .each(&spec.api_services.required)
    {
        diagnostics.push(warning(&format!("an APIService for {}", api.kind), &place));
    }
    if let Some(file) = &installation.contents.dependencies {
        let list = ConfigPlace::root(&file.origin).at("dependencies");
        for (dependency, place) in list.each(file.value["dependencies"].items()) {
            diagnostics.push(warning(&described(dependency), &place));
        }
    }
    if let Some(file) = &installation.contents.properties {
        let list = ConfigPlace::root(&file.origin).at("properties");
        for (property, place) in list.each(file.value["properties"].items()) {
            diagnostics.extend(warning_for_property(property, &place));
        }
    }
    report_annotated(installation, diagnostics);
}

/// Properties may also stand in an annotation, as JSON.
fn report_annotated(installation: &Installation<'_>, diagnostics: &mut Diagnostics) {
    let Some(Value::String(text)) = installation.csv.metadata.annotations.get(PROPERTIES) else {
        return;
    };
    let place = installation.root.at("metadata.annotations").key(PROPERTIES);
    match serde_json::from_str::<Vec<Value>>(text) {
        Ok(properties) => {
            for property in &properties {
                diagnostics.extend(warning_for_property(property, &place));
            }
        }
        // The text is passed on as it is, unless there are further properties to add to it.
        Err(_) if installation.contents.properties.is_none() => {}
        Err(_) => diagnostics.push(place.error(INVALID_BUNDLE, "must be a JSON list")),
    }
}

fn warning_for_property(property: &Value, place: &ConfigPlace<'_>) -> Option<Diagnostic> {
    let is_requirement = REQUIRING_PROPERTIES.contains(&property["type"].text());
    is_requirement.then(|| warning(&described(property), place))
}

fn described(dependency: &Value) -> String {
    let value = &dependency["value"];
    if let Some(package) = value["packageName"].as_str() {
        format!("the package {package}")
    } else if let Some(kind) = value["kind"].as_str() {
        format!("the kind {kind} of {}", value["group"].text())
    } else {
        "another operator".to_owned()
    }
}

fn warning(needed: &str, place: &ConfigPlace<'_>) -> Diagnostic {
    let message = format!("the bundle needs {needed}, which it does not bring along");
    let warning = Diagnostic::warning(BUNDLE_DEPENDENCY, message)
        .on_field(place.path().clone())
        .with_help("install that first");
    let Some(mut location) = place.origin().locate(&FieldPath::root()) else {
        return warning;
    };
    // What stands under a `value` is usually withheld, but here it is the name of a package or a kind.
    location.withheld = None;
    warning.at(location)
}
