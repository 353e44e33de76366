//! Names for an App and its parts, chosen so that as few objects as possible need a `name` of their own.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::ecosystem::stamps;
use crate::kube::syntax;
use crate::object::Object;
use crate::render::NAME_LABEL;

const RESERVED_PARTS: [&str; 2] = ["operator", "workload"];
/// Leaves room in a label's value for a number that tells namesakes apart.
const LONGEST_NAME: usize = 56;

/// The name that the most workloads start with, or the most objects if there is no workload.
pub fn app_name(workloads: &[&Object], objects: &[&Object], namespace: Option<&str>) -> String {
    let named = if workloads.is_empty() {
        objects
    } else {
        workloads
    };
    let mut labelled = BTreeSet::new();
    let mut candidates = BTreeSet::new();
    for object in named {
        labelled.extend(object.label(stamps::INSTANCE));
        labelled.extend(object.label(NAME_LABEL));
        let name = object.name();
        candidates.insert(name);
        candidates.extend(name.match_indices('-').map(|(at, _)| &name[..at]));
    }
    candidates.retain(|name| syntax::dns_label(name).is_ok());

    let count = |name: &str| {
        let is_covered =
            |object: &&&Object| object.name() == name || suffix(object.name(), name).is_some();
        named.iter().filter(is_covered).count()
    };
    let best = candidates.into_iter().max_by_key(|name| {
        (
            count(name),
            labelled.contains(name),
            name.len(),
            Reverse(*name),
        )
    });
    match best {
        Some(name) if count(name) * 2 > named.len() => name.to_owned(),
        _ => {
            let shared = shared_label(named, stamps::INSTANCE);
            label_like(shared.or(namespace).or(best).unwrap_or("app"))
        }
    }
}

fn shared_label<'o>(objects: &[&'o Object], key: &str) -> Option<&'o str> {
    let value = objects.first()?.label(key)?;
    let is_shared = objects
        .iter()
        .all(|object| object.label(key) == Some(value));
    is_shared.then_some(value)
}

/// What follows `STEM-` in a name.
fn suffix<'n>(name: &'n str, stem: &str) -> Option<&'n str> {
    name.strip_prefix(stem)?.strip_prefix('-')
}

/// A key for an object called `name` in a map whose entries make objects called `STEM-KEY`.
pub fn entry_key(name: &str, stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut wanted = label_like(suffix(name, stem).unwrap_or(name));
    if RESERVED_PARTS.contains(&wanted.as_str()) {
        wanted = label_like(&format!("{stem}-{wanted}"));
    }
    let mut key = wanted.clone();
    let mut number = 1;
    while is_taken(&key) {
        number += 1;
        key = format!("{wanted}-{number}");
    }
    key
}

/// The closest thing to a text that is a DNS label.
fn label_like(text: &str) -> String {
    let is_foreign = |character: char| !character.is_ascii_alphanumeric();
    let mut label = text.replace(is_foreign, "-").to_lowercase();
    label.truncate(LONGEST_NAME);
    match label.trim_matches('-') {
        "" => "app".to_owned(),
        trimmed => trimmed.to_owned(),
    }
}
