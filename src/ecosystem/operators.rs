//! The Secrets and ConfigMaps that operators read and write on behalf of their custom resources.
//!
//! All of them are in the resource's own namespace.

use serde_json::Value;

use super::certificates::OPENSHIFT_ISSUES;
use super::pgroles;
use crate::kube::GroupKind;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::pods::ConfigKind;

/// The fields of a pgroles policy's `spec.connection.params` that hold a Secret's `name` and `key`.
const PGROLES_PARAMETERS: [&str; 6] = [
    "hostSecret",
    "portSecret",
    "dbnameSecret",
    "usernameSecret",
    "passwordSecret",
    "sslModeSecret",
];

/// A field of an Azure resource's `spec.operatorSpec` that holds `{name, key}` destinations, in a map or a list.
struct AzureOutput {
    field: &'static str,
    target: ConfigKind,
}

const AZURE_OUTPUTS: [AzureOutput; 4] = [
    AzureOutput {
        field: "secrets",
        target: ConfigKind::Secret,
    },
    AzureOutput {
        field: "secretExpressions",
        target: ConfigKind::Secret,
    },
    AzureOutput {
        field: "configMaps",
        target: ConfigKind::ConfigMap,
    },
    AzureOutput {
        field: "configMapExpressions",
        target: ConfigKind::ConfigMap,
    },
];

/// A kind that stands for one Secret.
struct SecretMaker {
    kind: GroupKind<'static>,
    /// The field that names the Secret. Where it is left out, `metadata.name` does.
    name_field: &'static str,
}

const SECRET_MAKERS: [SecretMaker; 3] = [
    SecretMaker {
        kind: GroupKind::new("bitnami.com", "SealedSecret"),
        name_field: "metadata.name",
    },
    SecretMaker {
        kind: GroupKind::new("cert-manager.io", "Certificate"),
        name_field: "spec.secretName",
    },
    SecretMaker {
        kind: GroupKind::new("external-secrets.io", "ExternalSecret"),
        name_field: "spec.target.name",
    },
];

/// The annotations by which a Service names the Secret for its certificate, as in openshift/service-ca-operator.
const SERVING_CERTIFICATE_KEYS: [&str; 2] = [
    OPENSHIFT_ISSUES,
    "service.alpha.openshift.io/serving-cert-secret-name",
];

/// A value that an operator will write.
#[derive(Debug)]
pub struct Destination<'o> {
    pub target: ConfigKind,
    pub name: String,
    /// `None` if the keys are not known until the operator runs.
    pub key: Option<&'o str>,
    /// Whether the operator writes only to an object that this one resource owns, and writes no other key.
    pub is_exclusive: bool,
    /// Whether no other destination may name this object, even one of the same resource under another key.
    pub has_one_writer: bool,
    pub path: FieldPath,
}

/// A Secret that an operator needs to find.
#[derive(Debug)]
pub struct Input<'o> {
    pub name: &'o str,
    pub key: Option<&'o str>,
    pub path: FieldPath,
}

/// Whether Azure Service Operator serves this API group.
pub fn is_azure(group: &str) -> bool {
    group.ends_with(".azure.com")
}

/// The names of the Secrets whose change makes an operator act on this object again, sorted.
pub fn secrets_used(object: &Object) -> Vec<String> {
    let mut names = Vec::new();
    for input in secrets_read(object) {
        names.push(input.name.to_owned());
    }
    for generated in generated_passwords(object) {
        names.push(generated.name);
    }
    names.sort();
    names.dedup();
    names
}

/// The Secrets that something else must provide for this object.
pub fn secrets_read(object: &Object) -> Vec<Input<'_>> {
    if GroupKind::of(object) != pgroles::POLICY {
        return Vec::new();
    }
    let mut inputs = Vec::new();
    let connection = object.body().at("spec.connection");
    let connection_path = FieldPath::of("spec.connection");
    inputs.extend(secret_ref(
        connection,
        &connection_path,
        Some("DATABASE_URL"),
    ));
    for field in PGROLES_PARAMETERS {
        let reference = &connection["params"][field];
        if let Some(name) = filled(&reference["name"]) {
            inputs.push(Input {
                name,
                key: filled(&reference["key"]),
                path: connection_path.key("params").key(field).key("name"),
            });
        }
    }
    for (index, role) in pgroles_roles(object).iter().enumerate() {
        let path = FieldPath::of("spec.roles").index(index).key("password");
        inputs.extend(secret_ref(&role["password"], &path, filled(&role["name"])));
    }
    inputs
}

/// pgroles writes the key beside the reference, as `secretRef: {name: db}` and `secretKey: url`.
fn secret_ref<'o>(
    holder: &'o Value,
    path: &FieldPath,
    default_key: Option<&'o str>,
) -> Option<Input<'o>> {
    Some(Input {
        name: filled(holder.at("secretRef.name"))?,
        key: filled(&holder["secretKey"]).or(default_key),
        path: path.keys("secretRef.name"),
    })
}

/// Everything that an operator will write for this object.
pub fn destinations(object: &Object) -> Vec<Destination<'_>> {
    if is_azure(object.group()) && !object.view().at("spec.operatorSpec").is_null() {
        return azure_destinations(object);
    }
    if object.is("", "Service") {
        return Vec::from_iter(serving_certificate(object));
    }
    let kind = GroupKind::of(object);
    let Some(maker) = SECRET_MAKERS.iter().find(|maker| maker.kind == kind) else {
        return generated_passwords(object);
    };
    let name = object
        .view()
        .at(maker.name_field)
        .as_str()
        .filter(|name| !name.is_empty())
        .unwrap_or(object.name());
    vec![Destination {
        target: ConfigKind::Secret,
        name: name.to_owned(),
        key: None,
        is_exclusive: false,
        has_one_writer: false,
        path: FieldPath::of(maker.name_field),
    }]
}

/// The Secret that a Service asks of OpenShift's service CA.
fn serving_certificate(service: &Object) -> Option<Destination<'_>> {
    let key = SERVING_CERTIFICATE_KEYS
        .into_iter()
        .find(|key| service.annotation(key).is_some())?;
    Some(Destination {
        target: ConfigKind::Secret,
        name: service.annotation(key)?.to_owned(),
        key: None,
        is_exclusive: false,
        has_one_writer: false,
        path: FieldPath::of("metadata.annotations").key(key),
    })
}

fn azure_destinations(object: &Object) -> Vec<Destination<'_>> {
    let mut found = Vec::new();
    for output in AZURE_OUTPUTS {
        let holder = &object.body().at("spec.operatorSpec")[output.field];
        let base = FieldPath::of("spec.operatorSpec").key(output.field);
        let named = holder.entries().map(|(key, entry)| (base.key(key), entry));
        let listed = holder
            .items()
            .iter()
            .enumerate()
            .map(|(index, entry)| (base.index(index), entry));
        for (path, entry) in named.chain(listed) {
            let Some(name) = filled(&entry["name"]) else {
                continue;
            };
            found.push(Destination {
                target: output.target,
                name: name.to_owned(),
                key: filled(&entry["key"]),
                is_exclusive: true,
                has_one_writer: false,
                path,
            });
        }
    }
    found
}

/// Empty for any object but a pgroles policy.
fn pgroles_roles(object: &Object) -> &[Value] {
    if GroupKind::of(object) == pgroles::POLICY {
        object.body().at("spec.roles").items()
    } else {
        &[]
    }
}

fn generated_passwords(object: &Object) -> Vec<Destination<'_>> {
    let mut found = Vec::new();
    for (index, role) in pgroles_roles(object).iter().enumerate() {
        let generate = role.at("password.generate");
        if !generate.is_object() {
            continue;
        }
        let name = match filled(&generate["secretName"]) {
            Some(name) => name.to_owned(),
            None => implicit_secret_name(object.name(), role["name"].text()),
        };
        found.push(Destination {
            target: ConfigKind::Secret,
            name,
            key: filled(&generate["secretKey"]).or(Some("password")),
            is_exclusive: false,
            has_one_writer: true,
            path: FieldPath::of("spec.roles")
                .index(index)
                .keys("password.generate"),
        });
    }
    found
}

fn implicit_secret_name(policy: &str, role: &str) -> String {
    let mut name = format!("{}-pgr-{}", hyphenated(policy), hyphenated(role));
    name.truncate(253);
    name.trim_end_matches('-').to_owned()
}

/// The letters and digits of a name in lower case, with one hyphen for each run of anything else between them.
fn hyphenated(name: &str) -> String {
    let words: Vec<&str> = name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    words.join("-").to_ascii_lowercase()
}

fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::object::parse;

    #[test]
    fn a_policy_uses_the_secrets_it_names_and_those_it_generates() {
        let policy = "
apiVersion: pgroles.io/v1alpha1
kind: PostgresPolicy
metadata: {name: shop.eu}
spec:
  connection: {secretRef: {name: url}, params: {hostSecret: {name: db, key: host}, portSecret: {name: db, key: port}}}
  roles:
  - {name: _App__Reader_, password: {generate: {}}}
  - {name: writer, password: {generate: {secretName: chosen}}}
  - {name: admin, password: {secretRef: {name: admin}}}
  - {name: group}";
        assert_eq!(
            secrets_used(&parse(policy)[0]),
            ["admin", "chosen", "db", "shop-eu-pgr-app-reader", "url"]
        );
        assert!(secrets_used(&parse(&policy.replace("pgroles.io", "example.com"))[0]).is_empty());
    }

    #[test]
    fn a_long_name_is_cut_and_ends_in_a_letter() {
        assert_eq!(
            implicit_secret_name(&"p".repeat(248), "role"),
            format!("{}-pgr", "p".repeat(248))
        );
    }
}
