//! The Secrets that `spec.secrets` makes.

use std::collections::BTreeMap;

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;

use super::build::{Build, empty_value};
use super::links::FieldLinks;
use super::stamp::MetadataStamp;
use super::{codes, labels, names};
use crate::config::{ConfigPlace, SecretEntry};
use crate::path::FieldPath;

/// Stands in for a value that could not be read, and keeps validation from reporting its key as missing too.
const STAND_IN: &[u8] = b"{}";

/// An entry of `spec.secrets`, and where it was written.
struct PlacedEntry<'e, 'o> {
    entry: &'e SecretEntry,
    place: ConfigPlace<'o>,
}

/// A Secret's type, and where it was written.
struct SecretType<'e, 'o> {
    name: &'e str,
    place: ConfigPlace<'o>,
}

/// Renders one Secret for each name, sorted, so that the order of the entries does not matter.
pub fn render(
    entries: &[SecretEntry],
    stamp: &MetadataStamp,
    list: &ConfigPlace<'_>,
    build: &mut Build<'_>,
) {
    let mut by_name: BTreeMap<&str, Vec<PlacedEntry<'_, '_>>> = BTreeMap::new();
    for (entry, place) in list.each(entries) {
        let same_name = by_name.entry(&entry.name).or_default();
        same_name.push(PlacedEntry { entry, place });
    }
    for (name, entries) in by_name {
        render_secret(name, &entries, stamp, build);
    }
}

fn render_secret(
    name: &str,
    entries: &[PlacedEntry<'_, '_>],
    stamp: &MetadataStamp,
    build: &mut Build<'_>,
) {
    let data = data_of(entries, build);
    let secret_type = type_of(entries, build);
    let stamp = &stamp_of(entries, stamp, build);
    let secret = Secret {
        // The user chose this name and refers to it, so it is never shortened.
        metadata: build.metadata(stamp, name, names::UNLIMITED),
        type_: Some(secret_type.name.into()),
        data: Some(data),
        ..Secret::default()
    };

    let first = &entries[0].place;
    let mut links = FieldLinks::default();
    links.add("metadata.name", &first.at("name"));
    for PlacedEntry { entry, place } in entries {
        links.add_path(FieldPath::of("data").key(&entry.key), &place.at("key"));
    }
    for PlacedEntry { entry, place } in entries {
        for key in entry.annotations.keys() {
            let field = FieldPath::of("metadata.annotations").key(key);
            links.add_path(field, &place.at("annotations").key(key));
        }
    }
    links.add("type", &secret_type.place);
    build.add(&secret, links.into_origin(first));
}

/// The app's stamp, with the labels and annotations of all entries. Later entries win a clash.
fn stamp_of(
    entries: &[PlacedEntry<'_, '_>],
    app_stamp: &MetadataStamp,
    build: &mut Build<'_>,
) -> MetadataStamp {
    let mut stamp = app_stamp.clone();
    for PlacedEntry { entry, place } in entries {
        let own_labels = labels::checked(&entry.labels, &place.at("labels"), build);
        stamp = stamp.labelled(&own_labels).annotated(&entry.annotations);
    }
    stamp
}

fn data_of(entries: &[PlacedEntry<'_, '_>], build: &mut Build<'_>) -> BTreeMap<String, ByteString> {
    let mut data = BTreeMap::new();
    let mut places_by_key = BTreeMap::new();
    for PlacedEntry { entry, place } in entries {
        if let Some(earlier) = places_by_key.insert(&entry.key, place) {
            let message = format!(
                "the key `{}` of the Secret `{}` is already set by {}",
                entry.key.escape_debug(),
                entry.name.escape_debug(),
                earlier.path()
            );
            build.report(place.at("key").error(codes::DUPLICATE_ENTRY, message));
        }
        let value = value_of(entry, place, build).unwrap_or_else(|| STAND_IN.to_vec());
        data.insert(entry.key.clone(), ByteString(value));
    }
    data
}

/// The first type that an entry gives, after reporting those that differ from it.
fn type_of<'e, 'o>(entries: &[PlacedEntry<'e, 'o>], build: &mut Build<'_>) -> SecretType<'e, 'o> {
    let mut chosen: Option<SecretType<'e, 'o>> = None;
    for PlacedEntry { entry, place } in entries {
        let Some(name) = entry.secret_type.as_deref() else {
            continue;
        };
        let place = place.at("type");
        match &chosen {
            None => chosen = Some(SecretType { name, place }),
            Some(first) if first.name != name => {
                let earlier = first.place.path();
                let message = format!("this Secret already has another type, from {earlier}");
                build.report(place.error(codes::DUPLICATE_ENTRY, message));
            }
            Some(_) => {}
        }
    }
    chosen.unwrap_or_else(|| SecretType {
        name: "Opaque",
        place: entries[0].place.clone(),
    })
}

fn value_of(
    entry: &SecretEntry,
    place: &ConfigPlace<'_>,
    build: &mut Build<'_>,
) -> Option<Vec<u8>> {
    let source;
    let value = match (&entry.value, &entry.file, &entry.env) {
        (Some(value), None, None) => {
            source = place.at("value");
            value.clone().into_bytes()
        }
        (None, Some(path), None) => {
            source = place.at("file");
            build.file(path, &source)?
        }
        (None, None, Some(name)) => {
            source = place.at("env");
            build.variable(name, &source)?
        }
        _ => {
            let message = "give exactly one of `value`, `file` and `env`";
            return build.refuse(place.error(codes::AMBIGUOUS_SOURCE, message));
        }
    };
    if value.is_empty() {
        return build.refuse(empty_value(&source));
    }
    Some(value)
}
