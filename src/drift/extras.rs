//! Live objects that belong to the app and are no longer wanted.

use foldhash::HashSet;

use super::matching::Inventory;
use super::previous::is_release_record;
use super::{Comparison, Entry, State};
use crate::ecosystem::{protections, system};
use crate::object::{Identity, Object, ValueExt};

pub fn find<'o>(
    comparison: Comparison<'o>,
    inventory: &Inventory<'o, '_>,
    wanted: &[Entry<'o>],
) -> Vec<Entry<'o>> {
    if comparison.previous.is_none() && comparison.selector.is_none() {
        return Vec::new();
    }
    let desired: HashSet<&Identity> = wanted.iter().map(|entry| &entry.identity).collect();
    let uids: HashSet<&str> = comparison
        .live
        .iter()
        .map(|object| object.body().at("metadata.uid").text())
        .collect();
    let is_owned = |object: &Object| {
        let owners = object
            .body()
            .at("metadata.ownerReferences")
            .items()
            .iter()
            .map(|owner| owner["uid"].text());
        owners
            .into_iter()
            .any(|uid| !uid.is_empty() && uids.contains(uid))
    };
    // The same labels in another namespace are another installation.
    let mut namespaces: HashSet<&str> = desired
        .iter()
        .filter_map(|identity| identity.namespace.as_deref())
        .collect();
    if namespaces.is_empty() || comparison.namespace.is_some() {
        namespaces.insert(inventory.namespace);
    }
    let claims: HashSet<(Option<&str>, String)> = wanted.iter().flat_map(claim_prefixes).collect();
    let is_selected = |identity: &Identity, object: &Object| {
        comparison
            .selector
            .is_some_and(|selector| selector.matches(object.body().at("metadata.labels")))
            && identity
                .namespace
                .as_deref()
                .or_else(|| home_of(object))
                .is_none_or(|namespace| namespaces.contains(namespace))
            && !inherits_labels(identity, inventory, &claims)
            && !protections::is_transient_hook(object)
            && !is_release_record(object)
    };
    let is_extra = |(identity, object): &&(Identity, &Object)| {
        !desired.contains(identity)
            && (inventory.previous(identity).is_some() || is_selected(identity, object))
            && !is_owned(object)
            && !protections::may_be_extraneous(object)
            && !system::is_kubernetes_own(object)
            && !comparison
                .ignored
                .iter()
                .any(|rule| rule.ignores_whole(identity, object))
    };
    let entry = |(identity, object): &(Identity, &'o Object)| Entry {
        live: Some(object),
        ..Entry::new(identity.clone(), State::Extra, object)
    };
    inventory.live.iter().filter(is_extra).map(entry).collect()
}

/// The namespace of the installation that a cluster-scoped object belongs to, where its deployer says so.
fn home_of(object: &Object) -> Option<&str> {
    let is_rendered = object.label("app.kubernetes.io/managed-by") == Some("dryrig");
    let by_name = object
        .name()
        .split_once(':')
        .filter(|_| is_rendered)
        .map(|(namespace, _)| namespace);
    let by_model = || {
        object
            .label("model.juju.is/name")
            .or(object.label("juju-model"))
    };
    object
        .annotation("meta.helm.sh/release-namespace")
        .or(by_name)
        .or_else(by_model)
}

/// What the names of a StatefulSet's claims start with, in its namespace.
fn claim_prefixes<'e>(entry: &'e Entry<'_>) -> impl Iterator<Item = (Option<&'e str>, String)> {
    let templates = entry
        .desired
        .into_iter()
        .flat_map(|object| object.body().at("spec.volumeClaimTemplates").items());
    templates.map(|claim| {
        (
            entry.identity.namespace.as_deref(),
            format!(
                "{}-{}",
                claim.at("metadata.name").text(),
                entry.identity.name
            ),
        )
    })
}

/// Controllers copy an app's labels to these objects without naming an owner.
fn inherits_labels(
    identity: &Identity,
    inventory: &Inventory<'_, '_>,
    claims: &HashSet<(Option<&str>, String)>,
) -> bool {
    match (identity.group.as_str(), identity.kind.as_str()) {
        ("", "Endpoints") => inventory
            .live(&Identity {
                kind: "Service".into(),
                ..identity.clone()
            })
            .is_some(),
        ("", "PersistentVolumeClaim") => {
            identity
                .name
                .rsplit_once('-')
                .is_some_and(|(prefix, ordinal)| {
                    ordinal.parse::<u32>().is_ok()
                        && claims.contains(&(identity.namespace.as_deref(), prefix.to_owned()))
                })
        }
        ("metrics.k8s.io", _) => true,
        _ => false,
    }
}
