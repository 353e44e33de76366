//! Ignore rules, in dryrig's flags and in the forms that Argo CD and Flux use.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::owners::Owners;
use super::restore::{keep_held, keep_live};
use crate::diagnostic::{Code, Diagnostic, Diagnostics};
use crate::object::{Identity, Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::schema::Shape;
use crate::select::jq;
use crate::select::pattern::Pattern;
use crate::select::target::{Matcher, Target};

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

#[derive(Clone, Debug)]
pub struct Rule {
    scope: Scope,
    patterns: Vec<Pattern>,
    managers: Vec<String>,
}

#[derive(Clone, Debug)]
enum Scope {
    /// Globs in which `*` is any text.
    Named {
        group: String,
        kind: String,
        namespace: String,
        name: String,
    },
    Target(Box<Matcher>),
}

impl Settings {
    /// `written` is where these settings stand. A rule with a fault is reported and left out.
    pub fn rules(&self, written: &Origin, diagnostics: &mut Diagnostics) -> Vec<Rule> {
        let place = |list: &str, index: usize| written.inside(&FieldPath::of(list).index(index));
        let mut rules = Vec::new();
        for (index, entry) in self.ignore_differences.iter().enumerate() {
            let written = place("ignoreDifferences", index);
            let mut patterns =
                pointers(&entry.json_pointers, "jsonPointers", &written, diagnostics);
            for (index, expression) in entry.jq_path_expressions.iter().enumerate() {
                let fault = |cause| {
                    written
                        .error(
                            Code::UNSORTED,
                            &FieldPath::of("jqPathExpressions").index(index),
                            cause,
                        )
                        .with_help(jq::SUPPORTED)
                };
                patterns.extend(
                    jq::parse(expression)
                        .map_err(|cause| diagnostics.push(fault(cause)))
                        .unwrap_or_default(),
                );
            }
            let any = |text: &Option<String>| {
                text.clone()
                    .filter(|text| !text.is_empty())
                    .unwrap_or("*".into())
            };
            let (group, kind) = (entry.group.clone(), entry.kind.clone());
            let scope = Scope::Named {
                group,
                kind,
                namespace: any(&entry.namespace),
                name: any(&entry.name),
            };
            rules.push(Rule {
                scope,
                patterns,
                managers: entry.managed_fields_managers.clone(),
            });
        }
        for (index, entry) in self.ignore.iter().enumerate() {
            let written = place("ignore", index);
            let patterns = pointers(&entry.paths, "paths", &written, diagnostics);
            if let Ok(matcher) = entry
                .target
                .compile(&written.inside(&FieldPath::of("target")), diagnostics)
            {
                rules.push(Rule {
                    scope: Scope::Target(Box::new(matcher)),
                    patterns,
                    managers: Vec::new(),
                });
            }
        }
        rules
    }
}

fn pointers(
    texts: &[String],
    key: &str,
    written: &Origin,
    diagnostics: &mut Diagnostics,
) -> Vec<Pattern> {
    let fault = |index: usize, cause: String| -> Diagnostic {
        written.error(Code::UNSORTED, &FieldPath::of(key).index(index), cause)
    };
    let parsed = texts
        .iter()
        .enumerate()
        .map(|(index, text)| Pattern::from_pointer(text).map_err(|cause| fault(index, cause)));
    parsed
        .filter_map(|pattern| pattern.map_err(|problem| diagnostics.push(problem)).ok())
        .collect()
}

impl Rule {
    /// From `[KIND[/NAME]:]POINTER`.
    pub fn for_pointer(flag: &str) -> Result<Self, String> {
        let (scope, pointer) = match flag.find(":/").or(flag.strip_suffix(':').map(str::len)) {
            _ if flag.starts_with('/') => ("*", flag),
            Some(colon) => (&flag[..colon], &flag[colon + 1..]),
            None => {
                return Err(
                    "expected [KIND[/NAME]:]POINTER, as in Deployment/web:/spec/replicas".into(),
                );
            }
        };
        Ok(Self {
            scope: Scope::of_flag(scope),
            patterns: vec![Pattern::from_pointer(pointer)?],
            managers: Vec::new(),
        })
    }

    /// From `[KIND[/NAME]:]MANAGER`.
    pub fn for_manager(flag: &str) -> Result<Self, String> {
        match flag.rsplit_once(':').unwrap_or(("*", flag)) {
            (_, "") => Err("expected [KIND[/NAME]:]MANAGER, as in Deployment:kubectl-scale".into()),
            (scope, manager) => Ok(Self {
                scope: Scope::of_flag(scope),
                patterns: Vec::new(),
                managers: vec![manager.into()],
            }),
        }
    }

    pub fn names_managers(&self) -> bool {
        !self.managers.is_empty()
    }

    pub fn patterns(&self) -> &[Pattern] {
        &self.patterns
    }

    pub fn applies_to(&self, identity: &Identity, object: &Object) -> bool {
        match &self.scope {
            Scope::Target(matcher) => matcher.matches(object, identity.namespace.as_deref()),
            Scope::Named {
                group,
                kind,
                namespace,
                name,
            } => {
                glob(&kind.to_lowercase(), &identity.kind.to_lowercase())
                    && glob(name, &identity.name)
                    && (glob(group, &identity.group) || glob(group, object.group()))
                    && glob(namespace, identity.namespace.as_deref().unwrap_or_default())
            }
        }
    }

    pub(super) fn ignores_whole(&self, identity: &Identity, object: &Object) -> bool {
        self.patterns.iter().any(|pattern| pattern.0.is_empty())
            && self.applies_to(identity, object)
    }

    pub(super) fn keep_live(
        &self,
        predicted: &mut Value,
        live: &Value,
        shape: &Shape,
        owners: &Owners<'_>,
    ) {
        self.patterns
            .iter()
            .for_each(|pattern| keep_live(pattern, predicted, live, shape));
        let held = self
            .managers
            .iter()
            .flat_map(|manager| owners.trees_of(manager))
            .filter(|tree| !tree.is_zero())
            .collect();
        keep_held(predicted, live, &held, shape);
    }
}

impl Scope {
    fn of_flag(text: &str) -> Self {
        let (kind, name) = text.split_once('/').unwrap_or((text, "*"));
        Self::Named {
            group: "*".into(),
            kind: kind.into(),
            namespace: "*".into(),
            name: name.into(),
        }
    }
}

fn glob(pattern: &str, text: &str) -> bool {
    let Some((first, others)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, last) = others.rsplit_once('*').unwrap_or(("", others));
    let rest = text
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last));
    rest.and_then(|rest| {
        middle
            .split('*')
            .try_fold(rest, |rest, part| Some(rest.split_once(part)?.1))
    })
    .is_some()
}
