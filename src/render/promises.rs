//! The keys by which a config says that something exists already.

use foldhash::HashSet;

use super::messages::{KeyPosition, is_error};
use crate::config::{Place, Spec};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::path::FieldPath;

/// The promises of the `spec` at this place.
pub fn of<'o>(spec: &Spec, place: &Place<'o>) -> Vec<Place<'o>> {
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

fn names_in<'o, T>(references: &[T], list: &Place<'o>) -> impl Iterator<Item = Place<'o>> {
    list.each(references).map(|(_, place)| place.at("name"))
}

/// Validation warns of references to what is not among the objects, even where the config says that it exists.
pub fn without_promised<'o>(
    found: Diagnostics,
    promises: impl Iterator<Item = Place<'o>>,
) -> Vec<Diagnostic> {
    let mut messages: Vec<Diagnostic> = found.into_iter().collect();
    // Locating a key is slow, and most runs have no warning.
    if messages.iter().all(is_error) {
        return messages;
    }
    let locations = promises.filter_map(|place| place.origin().locate(&FieldPath::root()));
    let promised: HashSet<KeyPosition> = locations
        .map(|location| KeyPosition::at(&location))
        .collect();
    messages.retain(|message| {
        let is_promised =
            KeyPosition::of(message).is_some_and(|position| promised.contains(&position));
        is_error(message) || !is_promised
    });
    messages
}
