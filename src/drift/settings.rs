//! Drift settings, with ignore rules in the forms that Argo CD and Flux use.

use schemars::JsonSchema;
use serde::Deserialize;

use super::codes::INVALID_IGNORE_RULE;
use super::ignore::{IgnoreRule, RuleSource};
use crate::diagnostic::{Diagnostics, Failed};
use crate::object::Origin;
use crate::path::FieldPath;
use crate::select::jq;
use crate::select::pattern::Pattern;
use crate::select::target::{Matcher, Target};
use crate::select::text::TextPattern;

/// How `dryrig diff` and `dryrig plan` compare this app with a cluster.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    /// The field manager that deploys the app. With none, the usual deployers are recognised.
    pub field_manager: Option<String>,
    /// Fields to leave as they are live, written as in an Argo CD Application.
    ignore_differences: Vec<ArgoEntry>,
    /// Fields to leave as they are live, written as in a Flux HelmRelease or Kustomization.
    ignore: Vec<FluxEntry>,
}

/// One entry of Argo CD's `ignoreDifferences`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ArgoEntry {
    /// The API group, or `*`. Left out, it is the core group.
    #[serde(default)]
    group: String,
    /// The kind, or `*`.
    kind: String,
    /// Only the object with this name.
    name: Option<String>,
    /// Only objects in this namespace.
    namespace: Option<String>,
    /// RFC 6901 pointers to the fields; `*` stands for every entry or item.
    #[serde(default)]
    json_pointers: Vec<String>,
    /// jq paths to the fields, with `select` to pick list items.
    #[serde(default)]
    jq_path_expressions: Vec<String>,
    /// Field managers, all of whose fields are ignored.
    #[serde(default)]
    managed_fields_managers: Vec<String>,
}

/// One entry of Flux's `ignore`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FluxEntry {
    /// RFC 6901 pointers to the fields; the empty one is the whole object.
    paths: Vec<String>,
    /// The objects that it applies to; left out, all of them.
    #[serde(default)]
    target: Target,
}

impl Settings {
    /// `written` is where these settings stand. A rule with a fault is reported and left out.
    pub fn rules(&self, written: &Origin, diagnostics: &mut Diagnostics) -> Vec<IgnoreRule> {
        let mut rules = Vec::new();
        for (index, entry) in self.ignore_differences.iter().enumerate() {
            let written = written.inside(&FieldPath::of("ignoreDifferences").index(index));
            rules.push(entry.rule(&written, diagnostics));
        }
        for (index, entry) in self.ignore.iter().enumerate() {
            let written = written.inside(&FieldPath::of("ignore").index(index));
            if let Ok(rule) = entry.rule(&written, diagnostics) {
                rules.push(rule);
            }
        }
        rules
    }
}

impl ArgoEntry {
    fn rule(&self, written: &Origin, diagnostics: &mut Diagnostics) -> IgnoreRule {
        let mut patterns = pointers(&self.json_pointers, "jsonPointers", written, diagnostics);
        for (index, expression) in self.jq_path_expressions.iter().enumerate() {
            match jq::parse(expression) {
                Ok(alternatives) => patterns.extend(alternatives),
                Err(cause) => {
                    let path = FieldPath::of("jqPathExpressions").index(index);
                    diagnostics.push(
                        written
                            .error(INVALID_IGNORE_RULE, &path, cause)
                            .with_help(jq::SUPPORTED),
                    );
                }
            }
        }
        let objects = Matcher {
            kind: TextPattern::glob_in_any_case(&self.kind),
            name: optional_glob(self.name.as_deref()),
            namespace: optional_glob(self.namespace.as_deref()),
            ..Matcher::default()
        };
        IgnoreRule {
            group: TextPattern::glob(&self.group),
            objects,
            patterns,
            managers: self.managed_fields_managers.clone(),
            only: None,
            source: RuleSource::File(written.clone()),
        }
    }
}

impl FluxEntry {
    fn rule(&self, written: &Origin, diagnostics: &mut Diagnostics) -> Result<IgnoreRule, Failed> {
        let patterns = pointers(&self.paths, "paths", written, diagnostics);
        let objects = self
            .target
            .compile(&written.inside(&FieldPath::of("target")), diagnostics)?;
        Ok(IgnoreRule {
            objects,
            patterns,
            source: RuleSource::File(written.clone()),
            ..IgnoreRule::default()
        })
    }
}

fn optional_glob(text: Option<&str>) -> TextPattern {
    match text {
        None | Some("") => TextPattern::Any,
        Some(glob) => TextPattern::glob(glob),
    }
}

fn pointers(
    texts: &[String],
    key: &str,
    written: &Origin,
    diagnostics: &mut Diagnostics,
) -> Vec<Pattern> {
    let mut patterns = Vec::new();
    for (index, text) in texts.iter().enumerate() {
        match Pattern::from_pointer(text) {
            Ok(pattern) => patterns.push(pattern),
            Err(cause) => diagnostics.push(written.error(
                INVALID_IGNORE_RULE,
                &FieldPath::of(key).index(index),
                cause,
            )),
        }
    }
    patterns
}
