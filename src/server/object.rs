//! One object, in the order of the server's own steps: find its API, decode, default, then apply the rules.

use foldhash::HashSet;
use serde_json::Value;

use super::decode::{Decoded, decode};
use super::node::{Node, inspect};
use super::rules::{self, Syntax, metadata};
use super::served::{Served, lookup};
use super::unless_newer;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::kube::KubeVersion;
use crate::kube::syntax::{dns_label, dns_subdomain};
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, Segment};
use crate::schema::openapi::{self, EMBEDDED, Patterns};
use crate::schema::{Catalog, Resource, Scope, lifecycle, shape_named, stored_form};
use crate::upgrade;

/// For each group whose kinds hold CEL, the field that it stands in.
const CEL_FIELDS: [(&str, &str); 3] = [
    ("admissionregistration.k8s.io", "expression"),
    ("apiextensions.k8s.io", "x-kubernetes-validations"),
    ("resource.k8s.io", "expression"),
];

#[derive(Default)]
pub struct Checked {
    pub problems: Vec<Diagnostic>,
    /// What could not be checked, and why.
    pub gap: Option<Diagnostic>,
}

pub struct Checker<'c> {
    catalog: &'c Catalog<'c>,
    release: KubeVersion,
    pruned: Severity,
    patterns: Patterns,
}

impl<'c> Checker<'c> {
    pub fn new(catalog: &'c Catalog<'c>, release: KubeVersion, pruned: Severity) -> Self {
        Self {
            catalog,
            release,
            pruned,
            patterns: Patterns::default(),
        }
    }

    pub fn check(&self, object: &Object) -> Checked {
        let Checked { mut problems, gap } = match lookup(object, self.catalog, self.release) {
            Served::Yes(resource) if resource.custom.is_some() => self.custom(object, resource),
            Served::Yes(resource) => self.builtin(object, resource),
            Served::Old => self.old(object),
            Served::Perhaps(gap) => self.metadata_only(object, gap),
            Served::No(problem) => Checked {
                problems: vec![problem],
                gap: None,
            },
        };
        if let Some(Err(rule)) = object.namespace().map(dns_label)
            && self.catalog.scope(object.group(), object.kind()) == Some(Scope::Namespaced)
        {
            problems.push(
                Diagnostic::error(Code::UNSORTED, rule)
                    .on_field(FieldPath::of("metadata.namespace")),
            );
        }
        Checked {
            problems: problems
                .into_iter()
                .map(|problem| located(problem, object))
                .collect(),
            gap,
        }
    }

    fn builtin(&self, object: &Object, resource: Resource<'_>) -> Checked {
        let Decoded { unknown, mistyped } = decode(object.body(), resource.shape);
        // Rules that read a mistyped value would only report its echoes.
        let mut found = if mistyped.is_empty() {
            self.builtin_rules(object, resource, &unknown)
        } else {
            mistyped
        };
        found.extend(
            unknown
                .into_iter()
                .map(|problem| unless_newer(problem, self.release)),
        );
        let has_cel = CEL_FIELDS
            .iter()
            .any(|(group, field)| *group == object.group() && has_key(object.body(), field));
        Checked {
            problems: found,
            gap: has_cel.then(|| {
                Diagnostic::warning(Code::UNSORTED, "its CEL expressions were not compiled")
            }),
        }
    }

    fn builtin_rules(
        &self,
        object: &Object,
        resource: Resource<'_>,
        unknown: &[Diagnostic],
    ) -> Vec<Diagnostic> {
        let mut stored = object.body().clone();
        let mut holders = HashSet::default();
        for (last, parent) in unknown
            .iter()
            .filter_map(|problem| problem.path().segments().split_last())
        {
            let holder: FieldPath = parent.iter().cloned().collect();
            if let (Some(Value::Object(map)), Some(key)) =
                (holder.get_mut(&mut stored), last.as_key())
            {
                map.swap_remove(key);
            }
            holders.insert(holder);
        }
        stored_form(&mut stored, resource);
        let mut found = inspect(&stored, self.release, |node| {
            rules::builtin(node, resource.shape)
        });
        found.extend(inspect(object.body(), self.release, rules::builtin_as_sent));
        // A field that is new in the target may be just what its holder seems to lack.
        let doubted = |it: Diagnostic| {
            if holders.contains(it.path()) {
                unless_newer(it, self.release)
            } else {
                it
            }
        };
        found
            .into_iter()
            .map(doubted)
            .filter_map(|problem| as_written(problem, object.body()))
            .collect()
    }

    /// Many beta APIs differ from their successors in name only.
    fn old(&self, object: &Object) -> Checked {
        let successor =
            lifecycle::newest_served(object.group(), object.kind(), KubeVersion::CATALOG);
        let twin = successor
            .and_then(|api| upgrade::convert(object, api.api_version))
            .filter(|converted| {
                let (old, new) = (object.body(), converted.body());
                old.entries()
                    .chain(new.entries())
                    .all(|(key, _)| key == "apiVersion" || old[key] == new[key])
            });
        let resource = twin
            .as_ref()
            .and_then(|twin| self.catalog.resource(twin.api_version(), twin.kind()));
        resource
            .map(|resource| self.builtin(object, resource))
            .unwrap_or_else(|| {
                let message = format!(
                    "dryrig has no schema for {}, so only metadata was checked",
                    object.api_version()
                );
                self.metadata_only(object, Diagnostic::warning(Code::UNSORTED, message))
            })
    }

    fn metadata_only(&self, object: &Object, gap: Diagnostic) -> Checked {
        // Aggregated APIs have names of their own, so only what holds for all is asked.
        let rules = |object: &Node<'_>| resource_metadata(object, Some(rules::path_segment));
        Checked {
            problems: inspect(object.body(), self.release, rules),
            gap: Some(gap),
        }
    }

    fn custom(&self, object: &Object, resource: Resource<'_>) -> Checked {
        let kind = self.catalog.custom_kind(object.group(), object.kind());
        let schema = kind
            .zip(resource.custom)
            .map_or(&Value::Null, |(kind, version)| kind.schema(version));
        let mut stored = object.body().clone();
        stored_form(&mut stored, resource);
        if resource.has_status {
            stored.take_at("status");
        }
        let mut problems = inspect(object.body(), self.release, |object| {
            resource_metadata(object, Some(dns_subdomain));
            embedded_resources(object, schema);
        });
        let replicas = kind.and_then(|kind| scaled_field(kind.crd(), object.version()));
        problems.extend(inspect(&stored, self.release, |it| {
            _ = replicas.map(|path| _ = it.at(path).not_negative())
        }));
        problems.extend(openapi::check_value(&stored, schema, &self.patterns));
        let reported: HashSet<FieldPath> = problems
            .iter()
            .map(|problem| problem.path().clone())
            .collect();
        let unknown = decode(object.body(), resource.shape).unknown.into_iter();
        problems.extend(
            unknown
                .filter(|it| !reported.contains(it.path()))
                .map(|problem| {
                    let pruned = Diagnostic::new(
                        Code::UNSORTED,
                        self.pruned,
                        "unknown field, which the server would prune",
                    );
                    problem.help().into_iter().fold(
                        pruned.on_field(problem.path().clone()),
                        Diagnostic::with_help,
                    )
                }),
        );
        let gap = match schema {
            Value::Null => Some("its CRD has no schema, so only metadata was checked"),
            _ => openapi::has_cel_rules(&stored, schema)
                .then_some("the CEL rules of its CRD were not run"),
        };
        Checked {
            problems,
            gap: gap.map(|cause| Diagnostic::warning(Code::UNSORTED, cause)),
        }
    }
}

/// The field that a version's scale subresource reads its replicas from.
fn scaled_field<'c>(crd: &'c Object, version: &str) -> Option<&'c str> {
    let version = crd
        .body()
        .at("spec.versions")
        .items()
        .iter()
        .find(|listed| listed["name"] == version)?;
    version
        .at("subresources.scale.specReplicasPath")
        .text()
        .strip_prefix('.')
}

/// Metadata has one type in every resource, whatever its schema says. An embedded resource needs no name.
fn resource_metadata(resource: &Node<'_>, name_syntax: Option<Syntax>) {
    let meta = resource.at("metadata");
    let Decoded { unknown, mistyped } = decode(meta.value(), &shape_named("meta.v1.ObjectMeta"));
    if mistyped.is_empty() {
        match name_syntax {
            Some(syntax) => metadata::name(&meta, syntax),
            None => _ = meta.at("name").is(rules::path_segment),
        }
        metadata::common(&meta);
    }
    mistyped
        .into_iter()
        .for_each(|problem| meta.report(problem));
    unknown
        .into_iter()
        .for_each(|problem| meta.report(unless_newer(problem, meta.release())));
}

fn embedded_resources(node: &Node<'_>, schema: &Value) {
    if schema[EMBEDDED] == true && node.value().is_object() {
        for field in ["apiVersion", "kind"].map(|field| node.at(field)) {
            field
                .required()
                .fail_if(!field.value().is_string(), "must be a string");
        }
        node.at("kind").is(rules::kind_name);
        resource_metadata(node, None);
    }
    if schema.is_object() {
        node.items()
            .for_each(|item| embedded_resources(&item, &schema["items"]));
        node.entries().for_each(|(key, child)| {
            embedded_resources(&child, openapi::field_schema(schema, key))
        });
    }
}

fn has_key(value: &Value, wanted: &str) -> bool {
    value.items().iter().any(|item| has_key(item, wanted))
        || value
            .entries()
            .any(|(key, child)| key == wanted || has_key(child, wanted))
}

/// Moves a finding about the stored form to the field that the user wrote, or drops it if it is a copy of another.
fn as_written(problem: Diagnostic, body: &Value) -> Option<Diagnostic> {
    let keys: Vec<Option<&str>> = problem
        .path()
        .segments()
        .iter()
        .map(Segment::as_key)
        .collect();
    match keys[..] {
        [Some("metadata"), Some("labels"), _] if problem.path().get(body).is_none() => None,
        [Some("data"), Some(key)]
            if body["stringData"].get(key).is_some()
                || body["stringData"].is_object() && body["data"].is_null() =>
        {
            let path = FieldPath::of("stringData").key(key);
            Some(problem.on_field(path))
        }
        _ => Some(problem),
    }
}

fn located(problem: Diagnostic, object: &Object) -> Diagnostic {
    let location = object.origin().locate(problem.path());
    location
        .into_iter()
        .fold(problem.about(object.subject()), Diagnostic::at)
}
