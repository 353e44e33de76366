//! The keys by which a config says that something exists already.

use foldhash::HashSet;

use super::messages::KeyPosition;
use crate::config::{ConfigPlace, Spec};
use crate::diagnostic::Diagnostic;
use crate::path::FieldPath;
use crate::validate::codes::MISSING_REFERENCE;

/// The promises of the `spec` at this place.
pub fn of<'o>(spec: &Spec, place: &ConfigPlace<'o>) -> Vec<ConfigPlace<'o>> {
    let mut promises = Vec::new();
    if let Some(operator) = &spec.operator {
        let list = place.at("operator.imagePullSecrets");
        promises.extend(names_in(&operator.image_pull_secrets, &list));
    }
    if let Some(workload) = &spec.workload {
        let list = place.at("workload.imagePullSecrets");
        promises.extend(names_in(&workload.image_pull_secrets, &list));
    }
    if let Some(juju) = &spec.juju {
        if juju.private_agent_image {
            promises.push(place.at("juju.privateAgentImage"));
        }
        if juju.existing_config_map == Some(true) {
            promises.push(place.at("juju.existingConfigMap"));
        }
    }
    promises
}

fn names_in<'o, T>(
    references: &[T],
    list: &ConfigPlace<'o>,
) -> impl Iterator<Item = ConfigPlace<'o>> {
    list.each(references).map(|(_, place)| place.at("name"))
}

/// Validation reports references to what is not among the objects, even where the config says that it exists.
pub fn without_promised<'o>(
    mut found: Vec<Diagnostic>,
    promises: impl Iterator<Item = ConfigPlace<'o>>,
) -> Vec<Diagnostic> {
    // Locating a key is slow, and most runs have no such finding.
    if !found.iter().any(|finding| finding.is(MISSING_REFERENCE)) {
        return found;
    }
    let locations = promises.filter_map(|place| place.origin().locate(&FieldPath::root()));
    let promised: HashSet<KeyPosition> = locations
        .map(|location| KeyPosition::at(&location))
        .collect();
    found.retain(|finding| {
        let is_promised =
            KeyPosition::of(finding).is_some_and(|position| promised.contains(&position));
        !(is_promised && finding.is(MISSING_REFERENCE))
    });
    found
}
