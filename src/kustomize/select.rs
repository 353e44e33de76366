//! The `target` of a patch, and the `select` and `reject` of a replacement.

use regex::Regex;
use serde_json::Value;

use super::codes::INVALID_KUSTOMIZATION;
use super::config;
use super::resource::{Gvk, Id, Resource};
use super::tree::{Node, Outcome, Place};
use crate::kube::pattern::go_regex;
use crate::kube::selector::Selector;
use crate::select::clue::Clue;

/// A regular expression that must match a whole text.
pub enum Pattern {
    /// Most are names in which only a dot is special, and compiling those would take longer than the build.
    Name(String),
    Regex(Regex),
}

impl Pattern {
    pub fn new(pattern: &str, place: &Place) -> Outcome<Self> {
        if is_name(pattern) {
            return Ok(Self::Name(pattern.to_owned()));
        }
        Ok(Self::Regex(compile(&format!("^(?:{pattern})$"), place)?))
    }

    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Regex(regex) => regex.is_match(text),
            Self::Name(name) => after_name(name, text) == Some(""),
        }
    }

    fn clues(&self) -> Vec<Clue> {
        match self {
            Self::Name(name) => Clue::all_between('.', name),
            Self::Regex(regex) => Clue::all_of_regex(regex.as_str()),
        }
    }

    /// An empty pattern is one that was left out.
    fn allows(&self, text: &str) -> bool {
        self.is_absent() || self.matches(text)
    }

    fn is_absent(&self) -> bool {
        matches!(self, Self::Name(name) if name.is_empty())
    }
}

/// Whether a regular expression has no special character but the dot.
pub fn is_name(pattern: &str) -> bool {
    pattern
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"._-/:@".contains(&byte))
}

/// What follows such an expression, if the text starts with a match of it.
pub fn after_name<'t>(name: &str, text: &'t str) -> Option<&'t str> {
    let mut rest = text.chars();
    for wanted in name.chars() {
        let found = rest.next()?;
        if found != wanted && (wanted != '.' || found == '\n') {
            return None;
        }
    }
    Some(rest.as_str())
}

pub fn compile(pattern: &str, place: &Place) -> Outcome<Regex> {
    go_regex(pattern).ok_or_else(|| {
        let problem = place.error(
            INVALID_KUSTOMIZATION,
            "kustomize reads this as a regular expression, and it is not a valid one",
        );
        problem.with_help("write `.*` for any text")
    })
}

pub struct Target {
    group: Pattern,
    version: Pattern,
    kind: Pattern,
    name: Pattern,
    namespace: Pattern,
    labels: Selector,
    annotations: Selector,
}

impl Target {
    /// `place` is where the selector is written.
    pub fn new(selector: &config::Selector, place: &Place) -> Outcome<Self> {
        let pattern = |text: &str, key: &str| match is_name(text) {
            true => Ok(Pattern::Name(text.to_owned())),
            false => Pattern::new(text, &place.key(key)),
        };
        Ok(Self {
            group: pattern(&selector.group, "group")?,
            version: pattern(&selector.version, "version")?,
            kind: pattern(&selector.kind, "kind")?,
            name: pattern(&selector.name, "name")?,
            namespace: pattern(&selector.namespace, "namespace")?,
            labels: parse_selector(&selector.label_selector, place, "labelSelector")?,
            annotations: parse_selector(
                &selector.annotation_selector,
                place,
                "annotationSelector",
            )?,
        })
    }

    /// What [`shown_to_targets`] holds for every object that this selects.
    pub fn clues(&self) -> Vec<Clue> {
        let patterns = [&self.name, &self.kind, &self.namespace];
        let mut clues: Vec<Clue> = patterns.into_iter().flat_map(Pattern::clues).collect();
        for selector in [&self.labels, &self.annotations] {
            for label in selector.required_labels() {
                clues.push(Clue::of_label(label.key, label.values));
            }
        }
        clues
    }

    /// Whether a patch applies. The name and the namespace may each be the original or the present one.
    pub fn selects(&self, resource: &Resource) -> bool {
        if !self.matches_type(resource.gvk()) {
            return false;
        }
        let ids = [resource.original_id(), resource.id()];
        ids.iter().any(|id| self.name.allows(id.name))
            && ids.iter().any(|id| self.namespace.allows(id.namespace))
            && self.matches_metadata(resource)
    }

    /// Whether one of the object's ids matches as a whole, as a replacement asks. The present one has its namespace as written.
    pub fn matches_an_id(&self, resource: &Resource) -> bool {
        let present = Id {
            gvk: resource.gvk(),
            name: resource.name(),
            namespace: resource.namespace(),
        };
        let mut ids = resource.earlier_ids().chain([present]);
        ids.any(|id| {
            self.matches_type(id.gvk)
                && self.name.allows(id.name)
                && self.namespace.allows(id.namespace)
        })
    }

    pub fn names_an_id(&self) -> bool {
        let patterns = [
            &self.group,
            &self.version,
            &self.kind,
            &self.name,
            &self.namespace,
        ];
        !patterns.iter().all(|pattern| pattern.is_absent())
    }

    pub fn names_metadata(&self) -> bool {
        !self.labels.is_empty() || !self.annotations.is_empty()
    }

    pub fn matches_metadata(&self, resource: &Resource) -> bool {
        is_selected(&self.labels, resource.metadata("labels"))
            && is_selected(&self.annotations, resource.metadata("annotations"))
    }

    fn matches_type(&self, gvk: Gvk<'_>) -> bool {
        self.kind.allows(gvk.kind)
            && self.group.allows(gvk.group)
            && self.version.allows(gvk.version)
    }
}

/// Every id that an object has had, with its labels and annotations, as one text.
pub fn shown_to_targets(resource: &Resource) -> String {
    let mut shown = String::new();
    for id in resource.all_ids() {
        shown.extend([id.gvk.kind, "\n", id.name, "\n", id.namespace, "\n"]);
    }
    for field in ["labels", "annotations"] {
        for entry in resource.metadata(field).map_or(&[][..], Node::entries) {
            shown.extend([&*entry.key.text, "=", entry.value.text(), "\n"]);
        }
    }
    shown
}

fn parse_selector(text: &str, holder: &Place, key: &str) -> Outcome<Selector> {
    if text.contains("internal.config.kubernetes.io") || text.contains(['<', '>']) {
        return Err(holder.key(key).needs_kustomize(
            "dryrig does not select by kustomize's own annotations, or with `<` and `>`",
        ));
    }
    text.parse()
        .map_err(|cause: String| holder.key(key).error(INVALID_KUSTOMIZATION, cause))
}

fn is_selected(selector: &Selector, map: Option<&Node>) -> bool {
    if selector.is_empty() {
        return true;
    }
    let entries = map.map_or(&[][..], Node::entries).iter();
    let texts: Value = entries
        .map(|entry| (&*entry.key.text, entry.value.text()))
        .collect();
    selector.matches(&texts)
}
