//! Logins at image registries, and the pull Secrets that hold them.

use foldhash::HashSet;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use serde_json::{Value, json};

use super::build::Build;
use super::stamp::MetadataStamp;
use super::{codes, names};
use crate::config::{ConfigPlace, RegistryCredential};

/// A registry login with its password read.
pub struct Login<'l, 'o> {
    pub registry: &'l str,
    pub username: &'l str,
    /// Empty after an error.
    pub password: String,
    pub place: ConfigPlace<'o>,
}

pub fn logins<'l, 'o>(
    credentials: &'l [RegistryCredential],
    list: &ConfigPlace<'o>,
    build: &mut Build<'_>,
) -> Vec<Login<'l, 'o>> {
    let mut registries = HashSet::default();
    let mut logins = Vec::new();
    for (credential, place) in list.each(credentials) {
        if !registries.insert(&credential.registry) {
            let message = "this registry is listed twice";
            build.report(place.at("registry").error(codes::DUPLICATE_ENTRY, message));
        }
        logins.push(read_login(credential, place, build));
    }
    logins
}

fn read_login<'l, 'o>(
    credential: &'l RegistryCredential,
    place: ConfigPlace<'o>,
    build: &mut Build<'_>,
) -> Login<'l, 'o> {
    let text = build.text(&credential.password, &place.at("password"));
    // A file's last newline is never part of a password, and would only fail at the first pull.
    let password = text
        .as_deref()
        .map(|text| text.trim_end_matches(['\r', '\n']));
    build.require_value(&credential.registry, &place, "registry");
    build.require_value(&credential.username, &place, "username");
    if let Some(password) = password {
        build.require_value(password, &place, "password");
    }
    Login {
        registry: &credential.registry,
        username: &credential.username,
        password: password.unwrap_or_default().to_owned(),
        place,
    }
}

/// Renders a pull Secret with this map from registry to login, and returns its name.
pub fn render_pull_secret(
    name: &str,
    auths: &Value,
    stamp: &MetadataStamp,
    place: &ConfigPlace<'_>,
    build: &mut Build<'_>,
) -> String {
    let docker_config = ByteString(json!({"auths": auths}).to_string().into_bytes());
    let secret = Secret {
        metadata: build.metadata(stamp, name, names::OBJECT),
        type_: Some("kubernetes.io/dockerconfigjson".into()),
        data: Some([(".dockerconfigjson".to_owned(), docker_config)].into()),
        ..Secret::default()
    };
    build.add(&secret, place.origin());
    names::shorten(name, names::OBJECT)
}
