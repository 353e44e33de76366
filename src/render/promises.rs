//! The keys by which a config says that something exists already.

use foldhash::HashSet;

use super::messages::KeyPosition;
use crate::config::{ConfigPlace, PartKeys, Spec};
use crate::diagnostic::Diagnostic;
use crate::path::FieldPath;
use crate::validate::codes::MISSING_REFERENCE;

/// The promises of the `spec` at this place.
pub fn of<'o>(spec: &Spec, place: &ConfigPlace<'o>) -> Vec<ConfigPlace<'o>> {
    let mut promises = Vec::new();
    if let Some(operator) = &spec.operator {
        let place = place.at("operator");
        promises.extend(of_part(
            &operator.image_pull_secrets,
            &operator.keys,
            &place,
        ));
    }
    if let Some(workload) = &spec.workload {
        let place = place.at("workload");
        promises.extend(of_part(
            &workload.image_pull_secrets,
            &workload.keys,
            &place,
        ));
    }
    for (key, workload) in &spec.workloads {
        let place = place.at("workloads").key(key);
        promises.extend(of_part(
            &workload.image_pull_secrets,
            &workload.keys,
            &place,
        ));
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

fn of_part<'o, T>(
    pull_secrets: &[T],
    keys: &PartKeys,
    place: &ConfigPlace<'o>,
) -> Vec<ConfigPlace<'o>> {
    let mut promises: Vec<_> = names_in(pull_secrets, &place.at("imagePullSecrets")).collect();
    if let Some(pod) = &keys.pod {
        promises.extend(names_in(
            &pod.image_pull_secrets,
            &place.at("pod.imagePullSecrets"),
        ));
    }
    if let Some(account) = &keys.service_account {
        let place = place.at("serviceAccount");
        promises.extend(names_in(
            &account.image_pull_secrets,
            &place.at("imagePullSecrets"),
        ));
        promises.extend(names_in(&account.bind, &place.at("bind")));
        if account.create == Some(false) {
            promises.push(place.at("name"));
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
