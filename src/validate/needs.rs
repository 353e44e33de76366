//! The Secrets, ConfigMaps and ServiceAccounts that an object cannot work without.

use crate::data::View;
use crate::ecosystem::{operators, sops};
use crate::kube::{GroupKind, syntax};
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::pods::{self, Usage};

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
            let keys = match reference.usage {
                Usage::Volume if reference.keys.is_empty() => {
                    mounted_files(object, &reference.path)
                }
                _ => reference.keys,
            };
            needs.push(Need {
                kind: GroupKind::core(reference.target.kind()),
                name: reference.name,
                keys,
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
    // An encrypted name or key could be any.
    needs.retain(|need| !sops::is_ciphertext(need.name));
    for need in &mut needs {
        need.keys.retain(|key| !sops::is_ciphertext(key));
    }
    needs
}

/// The files that `subPath` picks from the volume whose source is named at this path. One that is missing becomes an
/// empty folder.
fn mounted_files<'o>(object: &'o Object, source_name: &FieldPath) -> Vec<&'o str> {
    let mut files = Vec::new();
    // A projected volume has several sources, any of which may hold the file.
    let [pod @ .., volumes, index, _, _] = source_name.segments() else {
        return files;
    };
    let (Some("volumes"), Some(index)) = (volumes.as_key(), index.as_index()) else {
        return files;
    };
    let Some(pod) = FieldPath::root().join(pod).get(object.body()) else {
        return files;
    };
    let volume = &pod["volumes"][index]["name"];
    let containers = pods::CONTAINER_LISTS
        .iter()
        .flat_map(|list| pod[list].items());
    for mount in containers.flat_map(|container| container["volumeMounts"].items()) {
        let file = mount["subPath"].text();
        if mount["name"] == *volume && syntax::config_key(file).is_ok() {
            files.push(file);
        }
    }
    files
}

pub fn service_account(object: &Object) -> Option<Need<'_>> {
    let template = pods::workload(object)?.template;
    let spec = object.view().at(template).at("spec");
    ["serviceAccountName", "serviceAccount"]
        .into_iter()
        .find_map(|field| {
            let path = || FieldPath::of(template).key("spec").key(field);
            named(SERVICE_ACCOUNT, spec.at(field), path)
        })
}

/// The Secrets that hold an Ingress's certificates.
pub fn tls_secrets(object: &Object) -> Vec<Need<'_>> {
    let mut secrets = Vec::new();
    if object.is("networking.k8s.io", "Ingress") {
        for (index, certificate) in object.view().at("spec.tls").items().enumerate() {
            let path = || FieldPath::of("spec.tls").index(index).key("secretName");
            secrets.extend(named(SECRET, certificate.at("secretName"), path));
        }
    }
    secrets
}

/// The need for the object whose name a field holds, if it holds one.
fn named<'o>(
    kind: GroupKind<'static>,
    field: View<'o>,
    path: impl FnOnce() -> FieldPath,
) -> Option<Need<'o>> {
    let name = field.as_str().filter(|name| !name.is_empty())?;
    Some(Need {
        kind,
        name,
        keys: Vec::new(),
        path: path(),
    })
}
