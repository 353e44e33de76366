//! The objects of an input that no deployer should apply, since something else makes them.

use foldhash::HashSet;

use crate::ecosystem::{kubectl, managers, markers, system};
use crate::object::{Object, ValueExt};

/// Whether an object was read from a cluster, and not written as a manifest.
pub fn is_dumped(object: &Object) -> bool {
    let metadata = &object.body()["metadata"];
    [
        "uid",
        "resourceVersion",
        "creationTimestamp",
        "managedFields",
    ]
    .iter()
    .any(|key| !metadata[key].is_zero())
}

/// What the input as a whole says about who makes its objects.
pub struct Makers {
    uids: HashSet<String>,
    /// The Services that have a selector, and so get their Endpoints from a controller.
    selecting_services: HashSet<ScopedName>,
    /// The names of the StatefulSets' claims, without the ordinals that end them.
    claim_stems: HashSet<ScopedName>,
}

#[derive(PartialEq, Eq, Hash)]
struct ScopedName {
    namespace: Option<String>,
    name: String,
}

impl ScopedName {
    fn beside(object: &Object, name: &str) -> Self {
        Self {
            namespace: object.namespace().map(str::to_owned),
            name: name.to_owned(),
        }
    }
}

impl Makers {
    pub fn among(objects: &[Object]) -> Self {
        let mut makers = Self {
            uids: HashSet::default(),
            selecting_services: HashSet::default(),
            claim_stems: HashSet::default(),
        };
        for object in objects {
            let body = object.body();
            if let Some(uid) = body.at("metadata.uid").as_str() {
                makers.uids.insert(uid.to_owned());
            }
            if object.is("", "Service") && !body.at("spec.selector").is_zero() {
                let service = ScopedName::beside(object, object.name());
                makers.selecting_services.insert(service);
            }
            if object.is("apps", "StatefulSet") {
                for template in body.at("spec.volumeClaimTemplates").items() {
                    let stem = format!("{}-{}", template.at("metadata.name").text(), object.name());
                    makers.claim_stems.insert(ScopedName::beside(object, &stem));
                }
            }
        }
        makers
    }

    /// Why the object is left out, if it is.
    pub fn reason_to_leave_out(&self, object: &Object) -> Option<&'static str> {
        if markers::is_local_config(object) || object.group() == "kustomize.config.k8s.io" {
            return Some("only kustomize reads it");
        }
        if !is_dumped(object) {
            return None;
        }
        let is_kubernetes_own =
            system::is_kubernetes_own(object) || object.group() == "metrics.k8s.io";
        if !object.body().at("metadata.deletionTimestamp").is_null() {
            Some("it is being deleted")
        } else if self.is_owned(object) || self.is_made_without_owner(object) {
            Some("a controller makes it")
        } else if is_release_record(object) {
            Some("it is Helm's record of a release")
        } else if is_kubernetes_own && !was_deployed(object) {
            Some("Kubernetes makes it")
        } else {
            None
        }
    }

    fn is_owned(&self, object: &Object) -> bool {
        let owners = object.body().at("metadata.ownerReferences").items();
        owners
            .iter()
            .any(|owner| owner["controller"] == true || self.uids.contains(owner["uid"].text()))
    }

    fn is_made_without_owner(&self, object: &Object) -> bool {
        match (object.group(), object.kind()) {
            ("", "Endpoints") => {
                let service = ScopedName::beside(object, object.name());
                self.selecting_services.contains(&service)
            }
            ("", "PersistentVolumeClaim") => self.is_claim_of_pod(object) && !was_deployed(object),
            ("", "Secret") => object
                .annotation("cert-manager.io/certificate-name")
                .is_some(),
            ("", "ConfigMap") => object
                .annotation("control-plane.alpha.kubernetes.io/leader")
                .is_some(),
            ("coordination.k8s.io", "Lease") => !object.body().at("spec.renewTime").is_null(),
            _ => false,
        }
    }

    fn is_claim_of_pod(&self, claim: &Object) -> bool {
        let Some((stem, ordinal)) = claim.name().rsplit_once('-') else {
            return false;
        };
        ordinal.parse::<u32>().is_ok()
            && self.claim_stems.contains(&ScopedName::beside(claim, stem))
    }
}

/// Whether some manifest has described the object, as one may the account `default` or a claim for a restored volume.
fn was_deployed(object: &Object) -> bool {
    kubectl::record_in(object.body()).is_some()
        || managers::names(object).any(managers::is_deployer)
}

/// A record holds all of a release's manifests, and so the values of its Secrets, even where it is a ConfigMap.
fn is_release_record(object: &Object) -> bool {
    let is_store = object.is("", "Secret") || object.is("", "ConfigMap");
    is_store && object.name().starts_with("sh.helm.release.v1.")
}
