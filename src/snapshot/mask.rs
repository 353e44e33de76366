//! The masks that users give, and what else a snapshot hides on purpose.

use std::fmt;
use std::str::FromStr;

use foldhash::HashSet;
use serde_json::Value;

use super::identity::identity;
use super::markers::MASKED;
use super::secrets::SecretMarkers;
use crate::drift::{IgnoreRule, IgnoreRules};
use crate::object::Object;
use crate::select::pattern::Hop;

/// What a snapshot hides, beside the values that vary.
#[derive(Clone, Default)]
pub struct Masking {
    pub masks: Vec<Mask>,
    pub shows_secrets: bool,
}

impl Masking {
    /// With the masks of `stored` first, each once.
    #[must_use]
    pub(super) fn including(&self, stored: &Self) -> Self {
        let stored_texts: HashSet<&str> =
            stored.masks.iter().map(|mask| mask.text.as_str()).collect();
        let is_new = |mask: &&Mask| !stored_texts.contains(mask.text.as_str());
        let added = self.masks.iter().filter(is_new);
        Self {
            masks: stored.masks.iter().chain(added).cloned().collect(),
            shows_secrets: self.shows_secrets,
        }
    }

    /// Hides secrets and what the masks match. Returns the masks that match nothing.
    pub(super) fn apply(&self, objects: &mut [Object], secrets: &SecretMarkers<'_>) -> Vec<&Mask> {
        if !self.shows_secrets {
            secrets.hide_in(objects);
        }
        let rules = IgnoreRules::of(self.masks.iter().map(|mask| mask.rule.clone()).collect());
        let mut is_used = vec![false; self.masks.len()];
        for object in objects {
            for position in rules.positions_for(&identity(object), object) {
                is_used[position] |= self.masks[position].cover_in(object);
            }
        }
        let unused = self
            .masks
            .iter()
            .zip(is_used)
            .filter(|(_, is_used)| !is_used);
        unused.map(|(mask, _)| mask).collect()
    }
}

/// `[KIND[/NAME]:]POINTER`, as for `diff --ignore`.
#[derive(Clone)]
pub struct Mask {
    text: String,
    rule: IgnoreRule,
}

impl Mask {
    /// Returns whether the object has any field that this mask names.
    fn cover_in(&self, object: &mut Object) -> bool {
        let mut has_matched = false;
        for pattern in self.rule.patterns() {
            has_matched |= cover(object.body_mut(), pattern.hops());
        }
        has_matched
    }
}

impl FromStr for Mask {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let rule = IgnoreRule::for_pointer(text)?;
        if rule
            .patterns()
            .iter()
            .any(|pattern| hides_identity(pattern.hops()))
        {
            return Err(
                "a mask cannot cover a whole object, or its apiVersion, kind or metadata".into(),
            );
        }
        Ok(Self {
            text: text.to_owned(),
            rule,
        })
    }
}

impl PartialEq for Mask {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Display for Mask {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

fn hides_identity(hops: &[Hop]) -> bool {
    match hops {
        [Hop::Key(key)] => matches!(key.as_str(), "apiVersion" | "kind" | "metadata"),
        other => other.len() < 2,
    }
}

/// Returns whether the hops led anywhere.
fn cover(value: &mut Value, hops: &[Hop]) -> bool {
    let Some((hop, rest)) = hops.split_first() else {
        *value = MASKED.into();
        return true;
    };
    let mut has_matched = false;
    for child in children(value, hop) {
        has_matched |= cover(child, rest);
    }
    has_matched
}

fn children<'v>(value: &'v mut Value, hop: &Hop) -> Vec<&'v mut Value> {
    match (hop, value) {
        (Hop::Key(key), Value::Object(map)) => Vec::from_iter(map.get_mut(key)),
        (Hop::Key(key), Value::Array(items)) => match key.parse::<usize>() {
            Ok(index) => Vec::from_iter(items.get_mut(index)),
            Err(_) => Vec::new(),
        },
        (Hop::Each, Value::Object(map)) => map.values_mut().collect(),
        (Hop::Each, Value::Array(items)) => items.iter_mut().collect(),
        _ => Vec::new(),
    }
}
