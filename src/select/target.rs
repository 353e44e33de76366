//! Picks objects as the `target` of a kustomize patch or a Flux ignore rule does.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

use super::clue::Clue;
use super::codes::INVALID_TARGET;
use super::text::TextPattern;
use crate::diagnostic::{Diagnostics, Failed};
use crate::kube::selector::Selector;
use crate::object::{Object, Origin};
use crate::path::FieldPath;

/// Picks the objects that match every field given. The first five are regular expressions for the whole text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Target {
    /// The API group, such as `apps`.
    pub group: String,
    /// The API version without its group, such as `v1`.
    pub version: String,
    /// The kind, such as `Deployment|StatefulSet`.
    pub kind: String,
    /// The object's name.
    pub name: String,
    /// The object's namespace.
    pub namespace: String,
    /// Labels, as for `kubectl -l`.
    pub label_selector: String,
    /// Annotations, in the syntax of a label selector.
    pub annotation_selector: String,
}

/// A compiled [`Target`]. The default matches everything.
#[derive(Clone, Debug, Default)]
pub struct Matcher {
    pub group: TextPattern,
    pub version: TextPattern,
    pub kind: TextPattern,
    pub name: TextPattern,
    pub namespace: TextPattern,
    pub labels: Selector,
    pub annotations: Selector,
}

/// Gathers the faults of one target's fields.
struct FieldReader<'r> {
    written: &'r Origin,
    problems: Diagnostics,
}

impl FieldReader<'_> {
    fn accept<T: Default>(&mut self, field: &str, parsed: Result<T, String>) -> T {
        match parsed {
            Ok(value) => value,
            Err(cause) => {
                self.problems.push(self.written.error(
                    INVALID_TARGET,
                    &FieldPath::of(field),
                    cause,
                ));
                T::default()
            }
        }
    }
}

impl Target {
    /// Reports every field that cannot be understood. `written` is where the target stands.
    pub fn compile(
        &self,
        written: &Origin,
        diagnostics: &mut Diagnostics,
    ) -> Result<Matcher, Failed> {
        let mut reader = FieldReader {
            written,
            problems: Diagnostics::default(),
        };
        let matcher = Matcher {
            group: reader.accept("group", TextPattern::regex(&self.group)),
            version: reader.accept("version", TextPattern::regex(&self.version)),
            kind: reader.accept("kind", TextPattern::regex(&self.kind)),
            name: reader.accept("name", TextPattern::regex(&self.name)),
            namespace: reader.accept("namespace", TextPattern::regex(&self.namespace)),
            labels: reader.accept("labelSelector", self.label_selector.parse()),
            annotations: reader.accept("annotationSelector", self.annotation_selector.parse()),
        };
        let verdict = reader.problems.check();
        diagnostics.extend(reader.problems);
        verdict.map(|()| matcher)
    }
}

/// `{kind: Deployment, name: web}`.
impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = [
            ("group", &self.group),
            ("version", &self.version),
            ("kind", &self.kind),
            ("name", &self.name),
            ("namespace", &self.namespace),
            ("labelSelector", &self.label_selector),
            ("annotationSelector", &self.annotation_selector),
        ];
        let mut given = Vec::new();
        for (field, text) in fields {
            if !text.is_empty() {
                given.push(format!("{field}: {text}"));
            }
        }
        write!(out, "{{{}}}", given.join(", "))
    }
}

impl Matcher {
    /// What every object that it matches must show.
    pub fn clues(&self) -> Vec<Clue> {
        let patterns = [&self.name, &self.kind, &self.namespace, &self.group];
        let mut clues: Vec<Clue> = patterns.into_iter().flat_map(TextPattern::clues).collect();
        for label in self.labels.required_labels() {
            clues.push(Clue::of_label(label.key, label.values));
        }
        clues
    }

    /// `namespace` is the one that the object will be in, as in its `Identity`.
    pub fn matches(&self, object: &Object, namespace: Option<&str>) -> bool {
        let metadata = object.view().at("metadata");
        self.kind.matches(object.kind())
            && self.name.matches(object.name())
            && self.group.matches(object.group())
            && self.version.matches(object.version())
            && self.namespace.matches(namespace.unwrap_or_default())
            && self.labels.matches(metadata.at("labels"))
            && self.annotations.matches(metadata.at("annotations"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn compile(target: Value) -> Result<Matcher, Failed> {
        Target::deserialize(target)
            .unwrap()
            .compile(&Origin::default(), &mut Diagnostics::default())
    }

    #[test]
    fn every_given_field_must_match_whole() {
        let text = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web-1, labels: {a: b}, annotations: {c: d}}";
        let web = &crate::object::parse(text)[0];
        for (target, expected) in [
            (json!({}), true),
            (
                json!({"kind": "StatefulSet|Deployment", "name": "web-.*", "group": "apps", "version": "v1"}),
                true,
            ),
            (json!({"name": "web"}), false),
            (json!({"name": "web|x"}), false),
            (
                json!({"namespace": "shop", "labelSelector": "a=b", "annotationSelector": "c"}),
                true,
            ),
            (json!({"namespace": "other"}), false),
            (json!({"labelSelector": "c=d"}), false),
        ] {
            assert_eq!(
                compile(target.clone()).unwrap().matches(web, Some("shop")),
                expected,
                "{target}"
            );
        }
    }

    #[test]
    fn bad_patterns_and_selectors_are_refused() {
        for target in [
            json!({"name": "*"}),
            json!({"kind": "a)|(b"}),
            json!({"labelSelector": "a in b"}),
        ] {
            assert!(compile(target.clone()).is_err(), "{target}");
        }
    }
}
