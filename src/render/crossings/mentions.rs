//! Tells where a text names a namespace, and where it only has the same word in it, as an App's own name often does.

use serde_json::Value;

use crate::ecosystem::certificates::CERT_MANAGER_INJECTS;
use crate::object::ValueExt;

/// What may stand before "namespace" in the name of a field, flag or variable that takes one of Kubernetes'. Others,
/// such as `METRICS_NAMESPACE`, mean something else by the word.
const QUALIFIERS: [&str; 16] = [
    "",
    "clusterresource",
    "controller",
    "destination",
    "k8s",
    "kube",
    "kubernetes",
    "leaderelection",
    "leaderelectresource",
    "operator",
    "pod",
    "service",
    "system",
    "target",
    "watch",
    "watched",
];

/// Other fields whose values are namespaces.
const NAMESPACE_KEYS: [&str; 2] = ["kubernetes.io/metadata.name", "matchNames"];

/// What a text is the value of.
#[derive(Clone, Copy)]
pub struct Setting<'v> {
    /// A field, a flag or a variable.
    name: &'v str,
    /// The name that stands beside it, if it is one field of a reference.
    referent: Option<&'v str>,
}

impl<'v> Setting<'v> {
    pub fn named(name: &'v str) -> Self {
        Self {
            name,
            referent: None,
        }
    }

    /// A variable and a selector's expression have their own name beside their value.
    pub fn in_map(map: &'v Value, key: &'v str) -> Self {
        match key {
            "value" => Self::named(map["name"].text()),
            "values" => Self::named(map["key"].text()),
            _ => Self {
                name: key,
                referent: map["name"].as_str(),
            },
        }
    }
}

/// One place where a text may name a namespace.
pub enum Mention<'t> {
    /// It can be nothing else. `of` is the object that it looks for there, if it says.
    Certain { of: Option<&'t str> },
    /// `SERVICE.NAMESPACE`, which is a host only if there is such a Service.
    ShortHost { service: &'t str },
    /// `NAMESPACE/NAME` in a flag, which is a reference only if there is such an object.
    Slashed { name: &'t str },
}

pub fn mentions<'t>(namespace: &str, text: &'t str, setting: Setting<'t>) -> Vec<Mention<'t>> {
    let mut found = Vec::new();
    if !text.contains(namespace) {
        return found;
    }
    if takes_namespaces(setting.name) && text.split(',').any(|part| part == namespace) {
        found.push(Mention::Certain {
            of: setting.referent,
        });
    }
    for (start, _) in text.match_indices(namespace) {
        let before = &text[..start];
        let after = &text[start + namespace.len()..];
        if !before.ends_with(is_in_label) && !after.starts_with(is_in_label) {
            found.extend(mention_between(before, after, setting));
        }
    }
    found
}

/// What the namespace's name means, as a whole word between these two texts.
fn mention_between<'t>(
    before: &'t str,
    after: &'t str,
    setting: Setting<'_>,
) -> Option<Mention<'t>> {
    if let Some(host) = before.strip_suffix('.') {
        let service = last_label(host);
        return match after.strip_prefix('.').map(first_label) {
            Some("svc") => Some(Mention::Certain { of: Some(service) }),
            Some("") | None => Some(Mention::ShortHost { service }),
            Some(_) => None,
        };
    }
    if before.ends_with("system:serviceaccount:") || before.ends_with("system:serviceaccounts:") {
        let account = after.strip_prefix(':').map(first_label);
        return Some(Mention::Certain { of: account });
    }
    if let Some(name) = after.strip_prefix('/') {
        if setting.name.starts_with(CERT_MANAGER_INJECTS) {
            return Some(Mention::Certain { of: Some(name) });
        }
        let flag = assigned_name(before)?;
        let is_reference = flag.starts_with("--") && !flag.contains("image");
        return is_reference.then_some(Mention::Slashed { name });
    }
    let is_assigned =
        !after.starts_with('.') && assigned_name(before).is_some_and(takes_namespaces);
    is_assigned.then_some(Mention::Certain { of: None })
}

/// The flag or key that a text ends by giving a value to, as `--watch=` and `"watch": "` do.
fn assigned_name(text: &str) -> Option<&str> {
    let padding = [' ', '"', '\''];
    let head = text.trim_end_matches(padding).strip_suffix(['=', ':'])?;
    let head = head.trim_end_matches(padding);
    head.rsplit(|letter| !is_in_label(letter) && letter != '_')
        .next()
}

fn takes_namespaces(setting: &str) -> bool {
    let mut letters = setting.to_ascii_lowercase();
    letters.retain(|letter| letter.is_ascii_alphanumeric());
    let qualifier = letters.trim_end_matches('s').strip_suffix("namespace");
    NAMESPACE_KEYS.contains(&setting)
        || qualifier.is_some_and(|qualifier| QUALIFIERS.contains(&qualifier))
}

fn is_in_label(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '-'
}

fn first_label(text: &str) -> &str {
    text.split(|letter| !is_in_label(letter))
        .next()
        .unwrap_or_default()
}

fn last_label(text: &str) -> &str {
    text.rsplit(|letter| !is_in_label(letter))
        .next()
        .unwrap_or_default()
}
