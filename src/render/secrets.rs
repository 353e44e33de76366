//! Secrets: the config's own values, and logins at image registries.

use std::collections::BTreeMap;

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use serde_json::{Value, json};

use super::build::{Build, Stamp, linked};
use super::names;
use crate::config::{Place, RegistryCredential, SecretEntry};
use crate::diagnostic::Code;
use crate::path::FieldPath;

type Entry<'e, 'o> = (&'e SecretEntry, Place<'o>);

/// One Secret for each name, sorted, so that the order of the entries does not matter.
pub fn render(entries: &[SecretEntry], stamp: &Stamp, place: &Place<'_>, build: &mut Build<'_>) {
    let mut by_name: BTreeMap<&str, Vec<Entry<'_, '_>>> = BTreeMap::new();
    for (entry, place) in place.each(entries) {
        by_name.entry(&entry.name).or_default().push((entry, place));
    }
    for (name, entries) in by_name {
        render_one(name, &entries, stamp, build);
    }
}

fn render_one(name: &str, entries: &[Entry<'_, '_>], stamp: &Stamp, build: &mut Build<'_>) {
    let first = &entries[0].1;
    let mut links = vec![(FieldPath::of("metadata.name"), first.at("name"))];
    let (mut data, mut places) = (BTreeMap::new(), BTreeMap::new());
    for (entry, place) in entries {
        if let Some(earlier) = places.insert(&entry.key, place) {
            let (key, name) = (entry.key.escape_debug(), name.escape_debug());
            let message = format!(
                "the key `{key}` of the Secret `{name}` is already set by {}",
                earlier.path()
            );
            build.report(place.at("key").error(Code::UNSORTED, message));
        }
        links.push((FieldPath::of("data").key(&entry.key), place.at("key")));
        // A stand-in for a missing value keeps validation from reporting its key as missing too.
        let value = value_of(entry, place, build).unwrap_or_else(|| b"{}".to_vec());
        data.insert(entry.key.clone(), ByteString(value));
    }
    let mut types = entries
        .iter()
        .filter_map(|(entry, place)| Some((entry.secret_type.as_deref()?, place.at("type"))));
    let (secret_type, typed_at) = types.next().unwrap_or(("Opaque", first.clone()));
    for (_, place) in types.filter(|(other, _)| *other != secret_type) {
        build.report(place.error(
            Code::UNSORTED,
            format!(
                "this Secret already has another type, from {}",
                typed_at.path()
            ),
        ));
    }
    links.push((FieldPath::of("type"), typed_at));
    // The user chose this name and refers to it, so it is never shortened.
    let metadata = build.metadata(stamp, name, usize::MAX);
    let secret = Secret {
        metadata,
        type_: Some(secret_type.into()),
        data: Some(data),
        ..Secret::default()
    };
    build.add(&secret, linked(first, links));
}

fn value_of(entry: &SecretEntry, place: &Place<'_>, build: &mut Build<'_>) -> Option<Vec<u8>> {
    let (value, key) = match (&entry.value, &entry.file, &entry.env) {
        (Some(value), None, None) => (value.clone().into_bytes(), "value"),
        (None, Some(path), None) => (build.file(path, &place.at("file"))?, "file"),
        (None, None, Some(name)) => (build.variable(name, &place.at("env"))?, "env"),
        _ => {
            return build.refuse(place.error(
                Code::UNSORTED,
                "give exactly one of `value`, `file` and `env`",
            ));
        }
    };
    if value.is_empty() {
        build.refuse(place.at(key).error(Code::UNSORTED, "the value is empty"))
    } else {
        Some(value)
    }
}

/// A registry login with its password read.
pub struct Login<'l, 'o> {
    pub registry: &'l str,
    pub username: &'l str,
    pub password: String,
    pub place: Place<'o>,
}

pub fn logins<'l, 'o>(
    listed: &'l [RegistryCredential],
    place: &Place<'o>,
    build: &mut Build<'_>,
) -> Vec<Login<'l, 'o>> {
    let mut seen = foldhash::HashSet::default();
    let login = |(credential, place): (&'l RegistryCredential, Place<'o>)| {
        let RegistryCredential {
            registry,
            username,
            password,
        } = credential;
        if !seen.insert(registry) {
            build.report(
                place
                    .at("registry")
                    .error(Code::UNSORTED, "this registry is listed twice"),
            );
        }
        // A file's last newline is never part of a password, and would only fail at the first pull.
        let password = build
            .text(password, &place.at("password"))
            .map(|it| it.trim_end_matches(['\r', '\n']).to_owned());
        let values = [
            ("registry", Some(registry)),
            ("username", Some(username)),
            ("password", password.as_ref()),
        ];
        for (key, _) in values
            .iter()
            .filter(|(_, value)| value.is_some_and(String::is_empty))
        {
            build.report(place.at(key).error(Code::UNSORTED, "the value is empty"));
        }
        Login {
            registry,
            username,
            password: password.unwrap_or_default(),
            place,
        }
    };
    place.each(listed).map(login).collect()
}

/// A pull Secret with this map from registry to login. Returns its name.
pub fn render_pull_secret(
    name: &str,
    auths: &Value,
    stamp: &Stamp,
    place: &Place<'_>,
    build: &mut Build<'_>,
) -> String {
    let data = [(
        ".dockerconfigjson".to_owned(),
        ByteString(json!({"auths": auths}).to_string().into_bytes()),
    )];
    let secret = Secret {
        metadata: build.metadata(stamp, name, names::OBJECT),
        type_: Some("kubernetes.io/dockerconfigjson".into()),
        data: Some(data.into()),
        ..Secret::default()
    };
    build.add(&secret, place.origin());
    names::shorten(name, names::OBJECT)
}
