//! Secrets, ConfigMaps, keys and ServiceAccounts that an object needs and nothing provides.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::codes;
use super::needs::{CONFIG_MAP, Need, SECRET, SERVICE_ACCOUNT, needs, tls_secrets};
use super::whereabouts::{Whereabouts, searched_places};
use crate::diagnostic::Diagnostic;
use crate::ecosystem::operators;
use crate::kube::GroupKind;
use crate::object::Object;
use crate::server::Cluster;

/// Starts of annotation keys which ask a controller to write a Secret, or more keys into this object.
const INJECTORS: [&str; 5] = [
    "cert-manager.io/",
    "kubernetes.io/service-account.name",
    "kubernetes.io/tls-acme",
    "secret-generator.v1.mittwald.de/",
    "service.beta.openshift.io/",
];

/// A slip is looked for only among this many keys, so that many misses in a huge object stay cheap.
const MOST_KEYS_TO_SUGGEST_FROM: usize = 200;

#[derive(PartialEq, Eq, Hash)]
struct ProvidedObject<'o> {
    kind: GroupKind<'o>,
    name: Cow<'o, str>,
    whereabouts: Whereabouts<'o>,
}

#[derive(Default)]
struct ProvidedKeys<'o> {
    known: HashSet<&'o str>,
    /// Whether a controller may write keys that cannot be known beforehand.
    may_have_more: bool,
}

impl ProvidedKeys<'_> {
    fn may_hold(&self, key: &str) -> bool {
        self.may_have_more || self.known.contains(key)
    }
}

/// One object's share in a Secret, ConfigMap or ServiceAccount: being it, or having a controller write to it.
struct Provision<'o, 'k> {
    kind: GroupKind<'o>,
    name: Cow<'o, str>,
    keys: &'k [&'o str],
    may_have_more: bool,
}

/// Everything that the objects and the live cluster provide.
pub struct Providers<'o> {
    provided: HashMap<ProvidedObject<'o>, ProvidedKeys<'o>>,
    cluster: &'o Cluster<'o>,
}

impl<'o> Providers<'o> {
    pub fn new(objects: &[&'o Object], cluster: &'o Cluster<'o>) -> Self {
        let mut providers = Self {
            provided: HashMap::default(),
            cluster,
        };
        for object in objects.iter().copied().chain(cluster.live()) {
            providers.add_itself(object);
            providers.add_destinations(object);
            providers.add_certificates(object);
        }
        providers
    }

    fn add_itself(&mut self, object: &'o Object) {
        let kind = GroupKind::of(object);
        if ![SECRET, CONFIG_MAP, SERVICE_ACCOUNT].contains(&kind) {
            return;
        }
        let mut keys = Vec::new();
        for field in ["data", "stringData", "binaryData"] {
            for (key, _) in object.view().at(field).entries() {
                keys.push(key);
            }
        }
        let provision = Provision {
            kind,
            name: object.name().into(),
            keys: &keys,
            may_have_more: asks_a_controller(object),
        };
        self.add(object, &provision);
    }

    /// Adds what an operator will write for this resource.
    fn add_destinations(&mut self, object: &'o Object) {
        for destination in operators::destinations(object) {
            let provision = Provision {
                kind: GroupKind::core(destination.target.kind()),
                name: destination.name.into(),
                keys: destination.key.as_slice(),
                may_have_more: destination.key.is_none() || !destination.is_exclusive,
            };
            self.add(object, &provision);
        }
    }

    /// Adds the TLS Secrets that an Ingress asks a controller to issue.
    fn add_certificates(&mut self, object: &'o Object) {
        for secret in tls_secrets(object) {
            if asks_a_controller(object) {
                let provision = Provision {
                    kind: secret.kind,
                    name: secret.name.into(),
                    keys: &[],
                    may_have_more: true,
                };
                self.add(object, &provision);
            }
        }
    }

    fn add(&mut self, provider: &'o Object, provision: &Provision<'o, '_>) {
        let home = Whereabouts::of(provider, self.cluster);
        for whereabouts in [home, Whereabouts::Anywhere] {
            let object = ProvidedObject {
                kind: provision.kind,
                name: provision.name.clone(),
                whereabouts,
            };
            let keys = self.provided.entry(object).or_default();
            keys.known.extend(provision.keys);
            keys.may_have_more |= provision.may_have_more;
        }
    }

    /// One warning for each thing that is missing, however often the object names it.
    pub fn missing_for(&self, object: &'o Object) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        let mut reported_objects = HashSet::default();
        let mut reported_keys = HashSet::default();
        for need in needs(object) {
            let candidates = self.within_reach(object, &need);
            if candidates.is_empty() {
                if !is_in_every_namespace(&need) && reported_objects.insert((need.kind, need.name))
                {
                    warnings.push(self.missing_object(object, &need));
                }
                continue;
            }
            for &key in &need.keys {
                let is_provided = candidates.iter().any(|keys| keys.may_hold(key));
                if !is_provided && reported_keys.insert((need.kind, need.name, key)) {
                    warnings.push(missing_key(object, &need, key, &candidates));
                }
            }
        }
        warnings
    }

    /// The keys of each provided object that could be the one that `user` needs.
    fn within_reach(&self, user: &'o Object, need: &Need<'o>) -> Vec<&ProvidedKeys<'o>> {
        Whereabouts::of(user, self.cluster)
            .reach()
            .filter_map(|whereabouts| self.find(need, whereabouts))
            .collect()
    }

    fn find(&self, need: &Need<'o>, whereabouts: Whereabouts<'o>) -> Option<&ProvidedKeys<'o>> {
        self.provided.get(&ProvidedObject {
            kind: need.kind,
            name: need.name.into(),
            whereabouts,
        })
    }

    fn missing_object(&self, user: &Object, need: &Need<'o>) -> Diagnostic {
        let searched = searched_places(self.cluster);
        let message = format!(
            "nothing in {searched} provides {} {:?}",
            need.kind.kind, need.name
        );
        let warning = user.warning(codes::MISSING_REFERENCE, &need.path, message);
        if self.find(need, Whereabouts::Anywhere).is_some() {
            warning.with_help("there is one in another namespace")
        } else {
            warning
        }
    }
}

fn missing_key(
    user: &Object,
    need: &Need<'_>,
    key: &str,
    candidates: &[&ProvidedKeys<'_>],
) -> Diagnostic {
    let message = format!("{} {:?} has no key {key:?}", need.kind.kind, need.name);
    let warning = user.warning(codes::MISSING_REFERENCED_KEY, &need.path, message);
    let small = candidates
        .iter()
        .filter(|keys| keys.known.len() <= MOST_KEYS_TO_SUGGEST_FROM);
    let known = small.flat_map(|keys| keys.known.iter().copied());
    warning.suggesting(key, known)
}

/// Whether the control plane puts this object in every namespace.
fn is_in_every_namespace(need: &Need<'_>) -> bool {
    match need.kind {
        SERVICE_ACCOUNT => need.name == "default",
        CONFIG_MAP => matches!(need.name, "kube-root-ca.crt" | "openshift-service-ca.crt"),
        _ => false,
    }
}

fn asks_a_controller(object: &Object) -> bool {
    let mut annotations = object.view().at("metadata.annotations").entries();
    annotations.any(|(key, _)| INJECTORS.iter().any(|start| key.starts_with(start)))
}
