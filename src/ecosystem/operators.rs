//! The Secrets and ConfigMaps that operators read and write on behalf of their custom resources.
//!
//! All of them are in the resource's own namespace.

use serde_json::Value;

use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::pods::Target;

/// The fields of a pgroles policy's `spec.connection` that name a Secret.
const PGROLES_CONNECTION: [&str; 7] = [
    "secretRef",
    "params.hostSecret",
    "params.portSecret",
    "params.dbnameSecret",
    "params.usernameSecret",
    "params.passwordSecret",
    "params.sslModeSecret",
];

/// The fields of an Azure resource's `spec.operatorSpec` that hold `{name, key}` destinations, in a map or a list.
const AZURE_DESTINATIONS: [(&str, Target); 4] = [
    ("secrets", Target::Secret),
    ("secretExpressions", Target::Secret),
    ("configMaps", Target::ConfigMap),
    ("configMapExpressions", Target::ConfigMap),
];

/// Kinds that stand for one Secret: group, kind, and the field that names it in place of `metadata.name`.
const SECRET_MAKERS: [(&str, &str, &str); 3] = [
    ("bitnami.com", "SealedSecret", "metadata.name"),
    ("cert-manager.io", "Certificate", "spec.secretName"),
    ("external-secrets.io", "ExternalSecret", "spec.target.name"),
];

/// A value that an operator will write.
#[derive(Debug)]
pub struct Destination<'o> {
    pub target: Target,
    pub name: String,
    /// `None` if the keys are not known until the operator runs.
    pub key: Option<&'o str>,
    /// Whether the operator writes only to an object that this one resource owns, and writes no other key.
    pub is_exclusive: bool,
    pub path: FieldPath,
}

/// A Secret that an operator needs to find.
#[derive(Debug)]
pub struct Input<'o> {
    pub name: &'o str,
    pub key: Option<&'o str>,
    pub path: FieldPath,
}

fn is_pgroles_policy(object: &Object) -> bool {
    object.is("pgroles.io", "PostgresPolicy")
}

/// The names of the Secrets whose change makes an operator act on this object again, sorted.
pub fn secrets_used(object: &Object) -> Vec<String> {
    let read = secrets_read(object)
        .into_iter()
        .map(|input| input.name.to_owned());
    let mut names: Vec<String> = read
        .chain(generated_passwords(object).into_iter().map(|it| it.name))
        .collect();
    names.sort();
    names.dedup();
    names
}

/// The Secrets that something else must provide for this object.
pub fn secrets_read(object: &Object) -> Vec<Input<'_>> {
    if !is_pgroles_policy(object) {
        return Vec::new();
    }
    let connection = PGROLES_CONNECTION
        .iter()
        .map(|field| FieldPath::of("spec.connection").keys(field));
    let roles = 0..object.body().at("spec.roles").items().len();
    let passwords = roles.map(|index| {
        FieldPath::of("spec.roles")
            .index(index)
            .keys("password.secretRef")
    });
    let input = |path: FieldPath| {
        let reference = path.get(object.body())?;
        Some(Input {
            name: filled(&reference["name"])?,
            key: filled(&reference["key"]),
            path: path.key("name"),
        })
    };
    connection.chain(passwords).filter_map(input).collect()
}

/// Everything that an operator will write for this object.
pub fn destinations(object: &Object) -> Vec<Destination<'_>> {
    if object.group().ends_with(".azure.com") {
        return azure_destinations(object);
    }
    let Some((.., field)) = SECRET_MAKERS
        .into_iter()
        .find(|(group, kind, _)| object.is(group, kind))
    else {
        return generated_passwords(object);
    };
    let name = filled(object.body().at(field))
        .unwrap_or(object.name())
        .to_owned();
    vec![Destination {
        target: Target::Secret,
        name,
        key: None,
        is_exclusive: false,
        path: FieldPath::of(field),
    }]
}

fn azure_destinations(object: &Object) -> Vec<Destination<'_>> {
    let mut found = Vec::new();
    for (field, target) in AZURE_DESTINATIONS {
        let (holder, base) = (
            &object.body().at("spec.operatorSpec")[field],
            FieldPath::of("spec.operatorSpec").key(field),
        );
        let named = holder.entries().map(|(key, entry)| (base.key(key), entry));
        let listed = holder
            .items()
            .iter()
            .enumerate()
            .map(|(index, entry)| (base.index(index), entry));
        found.extend(named.chain(listed).filter_map(|(path, entry)| {
            let name = filled(&entry["name"])?.to_owned();
            Some(Destination {
                target,
                name,
                key: filled(&entry["key"]),
                is_exclusive: true,
                path,
            })
        }));
    }
    found
}

fn generated_passwords(object: &Object) -> Vec<Destination<'_>> {
    let roles = if is_pgroles_policy(object) {
        object.body().at("spec.roles").items()
    } else {
        &[]
    };
    let generating = roles
        .iter()
        .enumerate()
        .filter(|(_, role)| role.at("password.generate").is_object());
    let destinations = generating.map(|(index, role)| {
        let generate = role.at("password.generate");
        let implicit = || implicit_secret_name(object.name(), role["name"].text());
        Destination {
            target: Target::Secret,
            name: filled(&generate["secretName"]).map_or_else(implicit, str::to_owned),
            key: filled(&generate["secretKey"]).or(Some("password")),
            is_exclusive: false,
            path: FieldPath::of("spec.roles")
                .index(index)
                .keys("password.generate"),
        }
    });
    destinations.collect()
}

fn implicit_secret_name(policy: &str, role: &str) -> String {
    let cleaned = |part: &str| {
        let words = part
            .split(|it: char| !it.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join("-").to_ascii_lowercase()
    };
    let mut name = format!("{}-pgr-{}", cleaned(policy), cleaned(role));
    name.truncate(253);
    name.trim_end_matches('-').to_owned()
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
