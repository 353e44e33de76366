//! Secrets, ConfigMaps, keys and ServiceAccounts that an object needs and nothing provides.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::Context;
use crate::diagnostic::{Code, Diagnostic};
use crate::ecosystem::operators;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::pods;

const ACCOUNT: &str = "ServiceAccount";
/// What the control plane puts in every namespace.
const EVERYWHERE: [(&str, &str); 3] = [
    (ACCOUNT, "default"),
    ("ConfigMap", "kube-root-ca.crt"),
    ("ConfigMap", "openshift-service-ca.crt"),
];
/// Starts of annotation keys which ask a controller to write a Secret, or more keys into this object.
const INJECTORS: [&str; 5] = [
    "cert-manager.io/",
    "kubernetes.io/service-account.name",
    "kubernetes.io/tls-acme",
    "secret-generator.v1.mittwald.de/",
    "service.beta.openshift.io/",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place<'o> {
    Namespace(&'o str),
    /// The provider names no namespace and none was given, so it may end up in any.
    Unstated,
    /// All providers together, for a user whose own namespace is unstated.
    Anywhere,
}

#[derive(Default)]
struct Keys<'o> {
    known: HashSet<&'o str>,
    may_have_more: bool,
}

struct Need<'o> {
    kind: &'static str,
    name: &'o str,
    keys: Vec<&'o str>,
    path: FieldPath,
}

pub struct Providers<'o> {
    provided: HashMap<(&'o str, Cow<'o, str>, Place<'o>), Keys<'o>>,
    context: Context<'o>,
}

impl<'o> Providers<'o> {
    pub fn new(objects: &'o [Object], context: Context<'o>) -> Self {
        let mut providers = Self {
            provided: HashMap::default(),
            context,
        };
        for object in objects.iter().chain(context.live) {
            if object.group().is_empty()
                && matches!(object.kind(), "Secret" | "ConfigMap" | ACCOUNT)
            {
                let maps = ["data", "stringData", "binaryData"].map(|field| &object.body()[field]);
                let keys: Vec<&str> = maps
                    .iter()
                    .flat_map(|map| map.entries())
                    .map(|(key, _)| key.as_str())
                    .collect();
                providers.add(
                    object,
                    object.kind(),
                    object.name().into(),
                    &keys,
                    asks_a_controller(object),
                );
            }
            for written in operators::destinations(object) {
                let may_have_more = written.key.is_none() || !written.is_exclusive;
                providers.add(
                    object,
                    written.target.kind(),
                    written.name.into(),
                    written.key.as_slice(),
                    may_have_more,
                );
            }
            for certificate in tls_secrets(object)
                .into_iter()
                .filter(|_| asks_a_controller(object))
            {
                providers.add(object, certificate.kind, certificate.name.into(), &[], true);
            }
        }
        providers
    }

    fn add(
        &mut self,
        by: &'o Object,
        kind: &'o str,
        name: Cow<'o, str>,
        keys: &[&'o str],
        may_have_more: bool,
    ) {
        for place in [
            self.namespace_of(by)
                .map_or(Place::Unstated, Place::Namespace),
            Place::Anywhere,
        ] {
            let entry = self
                .provided
                .entry((kind, name.clone(), place))
                .or_default();
            entry.known.extend(keys);
            entry.may_have_more |= may_have_more;
        }
    }

    fn namespace_of(&self, object: &'o Object) -> Option<&'o str> {
        object.namespace().or(self.context.namespace)
    }

    /// One warning for each thing that is missing, however often the object names it.
    pub fn missing_for(&self, object: &'o Object) -> Vec<Diagnostic> {
        let (mut warnings, mut reported) = (Vec::new(), HashSet::default());
        let places = self
            .namespace_of(object)
            .map_or([Place::Anywhere; 2], |it| {
                [Place::Namespace(it), Place::Unstated]
            });
        for Need {
            kind,
            name,
            keys,
            path,
        } in needs(object)
        {
            let found: Vec<&Keys<'_>> = places
                .iter()
                .filter_map(|at| self.provided.get(&(kind, name.into(), *at)))
                .collect();
            if found.is_empty()
                && !EVERYWHERE.contains(&(kind, name))
                && reported.insert((kind, name, None))
            {
                warnings.push(self.not_provided(object, kind, name, &path));
            }
            let is_missing = |key: &&str| {
                !found.is_empty()
                    && !found
                        .iter()
                        .any(|it| it.may_have_more || it.known.contains(key))
            };
            for key in keys
                .into_iter()
                .filter(is_missing)
                .filter(|key| reported.insert((kind, name, Some(*key))))
            {
                let warning = object.warning(
                    Code::UNSORTED,
                    &path,
                    format!("{kind} {name:?} has no key {key:?}"),
                );
                // A slip is looked for in small objects only, so that many misses in a huge one stay cheap.
                let known = found
                    .iter()
                    .filter(|it| it.known.len() <= 200)
                    .flat_map(|it| it.known.iter().copied());
                warnings.push(warning.suggesting(key, known));
            }
        }
        warnings
    }

    fn not_provided(
        &self,
        object: &Object,
        kind: &str,
        name: &str,
        path: &FieldPath,
    ) -> Diagnostic {
        let has_dump = !self.context.live.is_empty();
        let searched = if has_dump {
            "the input or the dump"
        } else {
            "the input"
        };
        let warning = object.warning(
            Code::UNSORTED,
            path,
            format!("nothing in {searched} provides {kind} {name:?}"),
        );
        if self
            .provided
            .contains_key(&(kind, name.into(), Place::Anywhere))
        {
            warning.with_help("there is one in another namespace")
        } else {
            warning
        }
    }
}

fn asks_a_controller(object: &Object) -> bool {
    let mut annotations = object.body().at("metadata.annotations").entries();
    annotations.any(|(key, _)| INJECTORS.iter().any(|start| key.starts_with(start)))
}

fn needs(object: &Object) -> Vec<Need<'_>> {
    let of_pods = pods::references(object)
        .into_iter()
        .filter(|reference| !reference.optional);
    let of_pods = of_pods.map(|it| Need {
        kind: it.target.kind(),
        name: it.name,
        keys: it.keys,
        path: it.path,
    });
    let of_operators = operators::secrets_read(object).into_iter();
    let of_operators = of_operators.map(|it| Need {
        kind: "Secret",
        name: it.name,
        keys: Vec::from_iter(it.key),
        path: it.path,
    });
    of_pods
        .chain(of_operators)
        .chain(service_account(object))
        .chain(tls_secrets(object))
        .collect()
}

fn named_at<'o>(object: &'o Object, kind: &'static str, path: FieldPath) -> Option<Need<'o>> {
    let name = path
        .get(object.body())?
        .as_str()
        .filter(|name| !name.is_empty())?;
    Some(Need {
        kind,
        name,
        keys: Vec::new(),
        path,
    })
}

fn service_account(object: &Object) -> Option<Need<'_>> {
    let spec = FieldPath::of(pods::workload(object)?.template).key("spec");
    ["serviceAccountName", "serviceAccount"]
        .into_iter()
        .find_map(|field| named_at(object, ACCOUNT, spec.key(field)))
}

fn tls_secrets(object: &Object) -> Vec<Need<'_>> {
    let count = if object.is("networking.k8s.io", "Ingress") {
        object.body().at("spec.tls").items().len()
    } else {
        0
    };
    (0..count)
        .filter_map(|index| {
            named_at(
                object,
                "Secret",
                FieldPath::of("spec.tls").index(index).key("secretName"),
            )
        })
        .collect()
}
