//! The name of an object's own file. Users commit these names, so they never change.

use sha2::{Digest, Sha256};

use super::identity::Identity;
use crate::hex;

/// Leaves room, within the usual 255 bytes, for a caller's prefix and ending.
const LONGEST_STEM: usize = 180;
const HASH_BYTES: usize = 8;

/// `deployment.apps_shop_web`: kind and group, the namespace if there is one, and the name.
///
/// A part that would be unsafe or ambiguous in a file's name is respelt, and a hash of the identity follows `__`.
/// Stems differ even where file names ignore case, except for two kinds of one group that differ only in case.
pub fn file_stem(identity: &Identity) -> String {
    let Identity {
        group,
        kind,
        namespace,
        name,
    } = identity;
    let kind = kind.to_ascii_lowercase();
    let resource = if group.is_empty() {
        kind.clone()
    } else {
        format!("{kind}.{group}")
    };
    let parts: Vec<&str> = match namespace {
        Some(namespace) => vec![&resource, namespace, name],
        None => vec![&resource, name],
    };
    let spelt: Vec<String> = parts.iter().map(|part| respell(part)).collect();
    let mut stem = spelt.join("_");
    if spelt != parts || kind.contains('.') || stem.len() > LONGEST_STEM {
        stem.truncate(LONGEST_STEM - 2 * HASH_BYTES - 2);
        let fields = serde_json::json!([group, identity.kind, namespace, name]).to_string();
        stem.push_str("__");
        stem.push_str(&hex::encode(&Sha256::digest(fields)[..HASH_BYTES]));
    }
    stem
}

/// Lower-case letters, digits, `-` and single dots, starting and ending with a letter or digit.
fn respell(part: &str) -> String {
    let mut spelt = String::with_capacity(part.len());
    for character in part.chars() {
        match character {
            _ if character.is_ascii_alphanumeric() => spelt.push(character.to_ascii_lowercase()),
            _ if spelt.is_empty() => {}
            '-' => spelt.push('-'),
            _ if spelt.ends_with(['-', '.']) => {}
            '.' => spelt.push('.'),
            _ => spelt.push('-'),
        }
    }
    spelt.truncate(spelt.trim_end_matches(['-', '.']).len());
    if spelt.is_empty() { "x".into() } else { spelt }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn stem(group: &str, kind: &str, namespace: Option<&str>, name: &str) -> String {
        file_stem(&Identity {
            group: group.into(),
            kind: kind.into(),
            namespace: namespace.map(Into::into),
            name: name.into(),
        })
    }

    #[test]
    fn ordinary_names_stay_readable() {
        assert_eq!(
            stem("apps", "Deployment", Some("shop"), "web"),
            "deployment.apps_shop_web"
        );
        assert_eq!(stem("", "Namespace", None, "a--b"), "namespace_a--b");
        assert!(stem("", "Role", None, "system:foo").starts_with("role_system-foo__"));
    }

    #[test]
    fn odd_names_give_safe_and_distinct_stems() {
        let long = "n".repeat(252);
        let long_a = format!("{long}a");
        let long_b = format!("{long}b");
        let names = [
            "a-b", "a:b", "a_b", "a/b", "A-b", "a b", "../x", "x", ".", "..", "", "é", "è",
            &long_a, &long_b,
        ];
        let mut stems = Vec::from(names.map(|name| stem("", "Role", None, name)));
        stems.extend([
            stem("", "Role", Some("a"), "b"),
            stem("b", "A", None, "c"),
            stem("", "A.b", None, "c"),
        ]);
        for stem in &stems {
            assert!(stem.len() <= LONGEST_STEM && !stem.contains(".."), "{stem}");
            let is_safe = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.' | b'_');
            assert!(stem.bytes().all(is_safe), "{stem}");
        }
        assert_eq!(stems.iter().collect::<HashSet<_>>().len(), stems.len());
    }
}
