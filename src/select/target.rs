//! Picks objects as the `target` of a kustomize patch or a Flux ignore rule does.

use std::fmt;

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::diagnostic::{Code, Diagnostics, Failed};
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
    group: Pattern,
    version: Pattern,
    kind: Pattern,
    name: Pattern,
    namespace: Pattern,
    labels: Selector,
    annotations: Selector,
}

#[derive(Clone, Debug, Default)]
enum Pattern {
    #[default]
    Any,
    Exactly(String),
    Regex(Regex),
}

impl Target {
    /// Reports every field that cannot be understood. `written` is where the target stands.
    pub fn compile(
        &self,
        written: &Origin,
        diagnostics: &mut Diagnostics,
    ) -> Result<Matcher, Failed> {
        let mut outcome = Ok(());
        let mut refuse = |field: &str, cause: String| {
            outcome =
                Err(diagnostics.fail(written.error(Code::UNSORTED, &FieldPath::of(field), cause)));
        };
        let [group, version, kind, name, namespace, labels, annotations] = self.fields();
        let [group, version, kind, name, namespace] =
            [group, version, kind, name, namespace].map(|(field, text)| {
                Pattern::new(text)
                    .map_err(|cause| refuse(field, cause))
                    .unwrap_or_default()
            });
        let [labels, annotations] = [labels, annotations].map(|(field, text)| {
            text.parse()
                .map_err(|cause| refuse(field, cause))
                .unwrap_or_default()
        });
        outcome.map(|()| Matcher {
            group,
            version,
            kind,
            name,
            namespace,
            labels,
            annotations,
        })
    }

    fn fields(&self) -> [(&'static str, &str); 7] {
        [
            ("group", &self.group),
            ("version", &self.version),
            ("kind", &self.kind),
            ("name", &self.name),
            ("namespace", &self.namespace),
            ("labelSelector", &self.label_selector),
            ("annotationSelector", &self.annotation_selector),
        ]
    }
}

/// `{kind: Deployment, name: web}`.
impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let given = self
            .fields()
            .into_iter()
            .filter(|(_, text)| !text.is_empty());
        write!(
            out,
            "{{{}}}",
            given
                .map(|(field, text)| format!("{field}: {text}"))
                .collect::<Vec<_>>()
                .join(", ")
        )
    }
}

impl Matcher {
    /// `namespace` is the one that the object will be in, as in its `Identity`.
    pub fn matches(&self, object: &Object, namespace: Option<&str>) -> bool {
        let metadata = &object.body()["metadata"];
        self.kind.matches(object.kind())
            && self.name.matches(object.name())
            && self.group.matches(object.group())
            && self.version.matches(object.version())
            && self.namespace.matches(namespace.unwrap_or_default())
            && self.labels.matches(&metadata["labels"])
            && self.annotations.matches(&metadata["annotations"])
    }
}

impl Pattern {
    fn new(text: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Ok(Self::Any);
        }
        if text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_:".contains(&byte))
        {
            return Ok(Self::Exactly(text.into()));
        }
        let invalid = |cause: &dyn fmt::Display| {
            let cause = cause.to_string();
            let cause = cause
                .lines()
                .last()
                .unwrap_or_default()
                .trim_start_matches("error: ");
            let hint = if text.starts_with('*') {
                "; write `.*` for any text"
            } else {
                ""
            };
            format!("`{text}` is not a regular expression: {cause}{hint}")
        };
        // Checked alone first, since `a)|(b` would pass inside the brackets.
        regex_syntax::parse(text).map_err(|cause| invalid(&cause))?;
        Regex::new(&format!("^(?:{text})$"))
            .map(Self::Regex)
            .map_err(|cause| invalid(&cause))
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Exactly(expected) => expected == text,
            Self::Regex(regex) => regex.is_match(text),
        }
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
