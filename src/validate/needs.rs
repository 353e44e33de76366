//! The Secrets, ConfigMaps and ServiceAccounts that an object cannot work without.

use crate::ecosystem::operators;
use crate::kube::GroupKind;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::pods;

pub const CONFIG_MAP: GroupKind<'static> = GroupKind::core("ConfigMap");
pub const SECRET: GroupKind<'static> = GroupKind::core("Secret");
pub const SERVICE_ACCOUNT: GroupKind<'static> = GroupKind::core("ServiceAccount");

/// An object that another one needs in its own namespace.
pub struct Need<'o> {
    pub kind: GroupKind<'static>,
    pub name: &'o str,
    /// The keys that it must have.
    pub keys: Vec<&'o str>,
    /// The field that names it.
    pub path: FieldPath,
}

pub fn needs(object: &Object) -> Vec<Need<'_>> {
    let mut needs = Vec::new();
    for reference in pods::references(object) {
        if !reference.optional {
            needs.push(Need {
                kind: GroupKind::core(reference.target.kind()),
                name: reference.name,
                keys: reference.keys,
                path: reference.path,
            });
        }
    }
    for secret in operators::secrets_read(object) {
        needs.push(Need {
            kind: SECRET,
            name: secret.name,
            keys: Vec::from_iter(secret.key),
            path: secret.path,
        });
    }
    if let Some(account) = service_account(object) {
        needs.push(account);
    }
    needs.extend(tls_secrets(object));
    needs
}

pub fn service_account(object: &Object) -> Option<Need<'_>> {
    let spec = FieldPath::of(pods::workload(object)?.template).key("spec");
    let current = named_at(object, SERVICE_ACCOUNT, spec.key("serviceAccountName"));
    current.or_else(|| named_at(object, SERVICE_ACCOUNT, spec.key("serviceAccount")))
}

/// The Secrets that hold an Ingress's certificates.
pub fn tls_secrets(object: &Object) -> Vec<Need<'_>> {
    let mut secrets = Vec::new();
    if object.is("networking.k8s.io", "Ingress") {
        for index in 0..object.body().at("spec.tls").items().len() {
            let path = FieldPath::of("spec.tls").index(index).key("secretName");
            if let Some(secret) = named_at(object, SECRET, path) {
                secrets.push(secret);
            }
        }
    }
    secrets
}

/// The need for the object whose name stands at a path, if one does.
fn named_at<'o>(object: &'o Object, kind: GroupKind<'static>, path: FieldPath) -> Option<Need<'o>> {
    let name = path.get(object.body())?.text();
    if name.is_empty() {
        return None;
    }
    Some(Need {
        kind,
        name,
        keys: Vec::new(),
        path,
    })
}
