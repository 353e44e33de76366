//! Live objects that nothing in the input accounts for.

use foldhash::HashSet;

use super::comparison::Comparison;
use super::inventory::Inventory;
use super::previous::is_release_record;
use super::verdict::{Entry, State};
use crate::ecosystem::{managers, protections, stamps, system};
use crate::kube::GroupKind;
use crate::object::{Identity, Object, ValueExt};

/// Programs make these as they run, and nobody deploys them.
const RUNNING_STATE: [GroupKind<'static>; 2] = [
    GroupKind::new("certificates.k8s.io", "CertificateSigningRequest"),
    GroupKind::new("coordination.k8s.io", "Lease"),
];

/// `judged` are the entries so far, each of which accounts for its object.
pub fn find<'o>(
    comparison: Comparison<'o>,
    inventory: &Inventory<'o, '_>,
    judged: &[Entry<'o>],
) -> Vec<Entry<'o>> {
    let accounts = Accounts::of(judged);
    let is_unmanaged = |(identity, object): &(&Identity, &&Object)| {
        !accounts.judged.contains(identity)
            && !is_made_by_cluster(identity, object, inventory)
            && !accounts.covers(identity, object)
            && !comparison.ignores_whole(identity, object)
    };
    let entry = |(identity, object): (&Identity, &&'o Object)| Entry {
        state: State::Unmanaged,
        notes: Vec::from_iter(writers(object)),
        ..Entry::extra(identity.clone(), object)
    };
    inventory
        .live
        .iter()
        .filter(is_unmanaged)
        .map(entry)
        .collect()
}

fn writers(object: &Object) -> Option<String> {
    let mut names: Vec<&str> = managers::writers(object).collect();
    names.dedup();
    (!names.is_empty()).then(|| format!("written by {}", names.join(", ")))
}

/// What the input accounts for, beyond its own objects.
struct Accounts<'a> {
    judged: HashSet<&'a Identity>,
    namespaces: HashSet<&'a str>,
    /// The Flux and Argo CD objects of the input whose own objects it does not hold.
    unexpanded: HashSet<(&'a str, &'a str)>,
}

impl<'a> Accounts<'a> {
    fn of(judged: &'a [Entry<'a>]) -> Self {
        let wanted = || judged.iter().filter(|entry| entry.desired.is_some());
        let mut unexpanded: HashSet<(&str, &str)> = wanted()
            .map(|entry| (entry.identity.kind.as_str(), entry.identity.name.as_str()))
            .collect();
        for live in wanted().filter_map(|entry| entry.live) {
            // A deployer may deploy its own definition, which does not show that the input has the rest.
            let own = (live.kind(), live.name());
            if let Some(deployer) = deployer_of(live).filter(|deployer| *deployer != own) {
                unexpanded.remove(&deployer);
            }
        }
        Self {
            judged: judged.iter().map(|entry| &entry.identity).collect(),
            namespaces: wanted()
                .filter_map(|entry| entry.identity.namespace.as_deref())
                .collect(),
            unexpanded,
        }
    }

    fn covers(&self, identity: &Identity, object: &Object) -> bool {
        (object.is("", "Namespace") && self.namespaces.contains(identity.name.as_str()))
            || deployer_of(object).is_some_and(|deployer| self.unexpanded.contains(&deployer))
    }
}

/// The kind and the name of the Flux or Argo CD object that has deployed a live one.
fn deployer_of(live: &Object) -> Option<(&'static str, &str)> {
    if let Some(release) = live.label(stamps::FLUX_HELM_RELEASE) {
        return Some(("HelmRelease", release));
    }
    if let Some(kustomization) = live.label(stamps::FLUX_KUSTOMIZATION) {
        return Some(("Kustomization", kustomization));
    }
    let (application, _) = live.annotation(stamps::ARGO_TRACKING)?.split_once(':')?;
    // An Application outside Argo CD's own namespace has that namespace in front.
    Some(("Application", application.rsplit('_').next()?))
}

/// Whether Kubernetes or a controller has made it, for itself or on behalf of another object.
fn is_made_by_cluster(identity: &Identity, object: &Object, inventory: &Inventory<'_, '_>) -> bool {
    let exists = |group: &str, kind: &str, name: &str| {
        let sought = Identity {
            group: group.into(),
            kind: kind.into(),
            namespace: identity.namespace.clone(),
            name: name.into(),
        };
        inventory.live(&sought).is_some()
    };
    let is_for_another = match (identity.group.as_str(), identity.kind.as_str()) {
        ("", "Endpoints") => exists("", "Service", &identity.name),
        ("", "PersistentVolumeClaim") => is_claim_of_stateful_set(identity, inventory),
        ("", "Secret") => object
            .annotation("cert-manager.io/certificate-name")
            .is_some_and(|name| exists("cert-manager.io", "Certificate", name)),
        ("metrics.k8s.io", _) => true,
        _ => false,
    };
    is_for_another
        || !object
            .view()
            .at("metadata.ownerReferences")
            .value()
            .is_zero()
        || RUNNING_STATE.contains(&GroupKind::of(object))
        || system::is_kubernetes_own(object)
        || is_release_record(object)
        || protections::is_transient_hook(object)
        || protections::may_be_extraneous(object)
}

/// Such a claim is named for its template, its StatefulSet and an ordinal.
fn is_claim_of_stateful_set(claim: &Identity, inventory: &Inventory<'_, '_>) -> bool {
    let Some((stem, _)) = claim
        .name
        .rsplit_once('-')
        .filter(|(_, ordinal)| ordinal.parse::<u32>().is_ok())
    else {
        return false;
    };
    stem.match_indices('-').any(|(dash, _)| {
        let owner = Identity {
            group: "apps".into(),
            kind: "StatefulSet".into(),
            name: stem[dash + 1..].into(),
            ..claim.clone()
        };
        let Some(owner) = inventory.live(&owner) else {
            return false;
        };
        let mut templates = owner.view().at("spec.volumeClaimTemplates").items();
        templates.any(|template| template.at("metadata.name").text() == &stem[..dash])
    })
}
