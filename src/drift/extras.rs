//! Live objects that belong to the app and are no longer wanted.

use foldhash::HashSet;

use super::comparison::Comparison;
use super::inventory::Inventory;
use super::previous::is_release_record;
use super::verdict::Entry;
use crate::ecosystem::{protections, stamps, system};
use crate::object::{Identity, Object};

/// What is known of the app, by which a live object is told to be its own.
struct AppBounds<'a> {
    comparison: Comparison<'a>,
    inventory: &'a Inventory<'a, 'a>,
    wanted: HashSet<&'a Identity>,
    /// The same labels in another namespace are another installation.
    namespaces: HashSet<&'a str>,
    /// The claims of the wanted StatefulSets, without the ordinals that end their names.
    claim_stems: HashSet<Identity>,
    live_uids: HashSet<&'a str>,
}

pub fn find<'o>(
    comparison: Comparison<'o>,
    inventory: &Inventory<'o, '_>,
    wanted: &[Entry<'o>],
) -> Vec<Entry<'o>> {
    let mut extras = Vec::new();
    if !comparison.finds_extras() {
        return extras;
    }
    let bounds = AppBounds::of(comparison, inventory, wanted);
    for (identity, object) in &inventory.live {
        if bounds.is_extra(identity, object) {
            extras.push(Entry::extra(identity.clone(), object));
        }
    }
    extras
}

impl<'a> AppBounds<'a> {
    fn of(
        comparison: Comparison<'a>,
        inventory: &'a Inventory<'a, 'a>,
        wanted: &'a [Entry<'a>],
    ) -> Self {
        let mut namespaces: HashSet<&str> = wanted
            .iter()
            .filter_map(|entry| entry.identity.namespace.as_deref())
            .collect();
        if namespaces.is_empty() || inventory.cluster.namespace().is_some() {
            namespaces.insert(inventory.namespace);
        }
        let live = inventory.cluster.live().iter();
        let uids = live.map(|object| object.view().at("metadata.uid").text());
        Self {
            comparison,
            inventory,
            wanted: wanted.iter().map(|entry| &entry.identity).collect(),
            namespaces,
            claim_stems: wanted.iter().flat_map(claim_stems).collect(),
            live_uids: uids.filter(|uid| !uid.is_empty()).collect(),
        }
    }

    fn is_extra(&self, identity: &Identity, object: &Object) -> bool {
        if self.wanted.contains(identity) {
            return false;
        }
        let was_deployed = self.inventory.previous(identity).is_some();
        (was_deployed || self.is_selected(identity, object))
            && !self.is_owned(object)
            && !system::is_kubernetes_own(object)
            && !protections::may_be_extraneous(object)
            && !self.comparison.ignores_whole(identity, object)
    }

    fn is_selected(&self, identity: &Identity, object: &Object) -> bool {
        let Some(selector) = self.comparison.selector else {
            return false;
        };
        let home = identity.namespace.as_deref().or_else(|| home_of(object));
        selector.matches(object.view().at("metadata.labels"))
            && home.is_none_or(|namespace| self.namespaces.contains(namespace))
            && !self.inherits_labels(identity)
            && !protections::is_transient_hook(object)
            && !is_release_record(object)
    }

    fn is_owned(&self, object: &Object) -> bool {
        let mut owners = object.view().at("metadata.ownerReferences").items();
        owners.any(|owner| self.live_uids.contains(owner.at("uid").text()))
    }

    /// Controllers copy an app's labels to these objects without naming an owner.
    fn inherits_labels(&self, identity: &Identity) -> bool {
        match (identity.group.as_str(), identity.kind.as_str()) {
            ("", "Endpoints") => {
                let service = Identity {
                    kind: "Service".into(),
                    ..identity.clone()
                };
                self.inventory.live(&service).is_some()
            }
            ("", "PersistentVolumeClaim") => {
                let Some((stem, ordinal)) = identity.name.rsplit_once('-') else {
                    return false;
                };
                let stem = Identity {
                    name: stem.into(),
                    ..identity.clone()
                };
                ordinal.parse::<u32>().is_ok() && self.claim_stems.contains(&stem)
            }
            ("metrics.k8s.io", _) => true,
            _ => false,
        }
    }
}

/// The namespace of the installation that a cluster-scoped object belongs to, where its deployer says so.
fn home_of(object: &Object) -> Option<&str> {
    if let Some(namespace) = object.annotation(stamps::HELM_NAMESPACE) {
        return Some(namespace);
    }
    // `render` starts the names of cluster-scoped objects with their app's namespace.
    if object.label(stamps::MANAGED_BY) == Some("dryrig")
        && let Some((namespace, _)) = object.name().split_once(':')
    {
        return Some(namespace);
    }
    object
        .label("model.juju.is/name")
        .or(object.label("juju-model"))
}

fn claim_stems(entry: &Entry<'_>) -> Vec<Identity> {
    let Some(desired) = entry.desired else {
        return Vec::new();
    };
    let mut stems = Vec::new();
    for template in desired.view().at("spec.volumeClaimTemplates").items() {
        stems.push(Identity {
            group: String::new(),
            kind: "PersistentVolumeClaim".into(),
            namespace: entry.identity.namespace.clone(),
            name: format!(
                "{}-{}",
                template.at("metadata.name").text(),
                entry.identity.name
            ),
        });
    }
    stems
}
