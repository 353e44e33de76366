//! One object, in the order of the server's own steps: find its API, decode, default, then apply the rules.

use foldhash::HashSet;
use serde_json::Value;

use super::codes::{UNCHECKED_CEL_EXPRESSIONS, UNCHECKED_OLD_API};
use super::custom;
use super::decode::{Decoded, decode};
use super::doubt::{Versions, unless_newer};
use super::node::inspect;
use super::resource_metadata::{Naming, check_metadata};
use super::rules;
use super::served::{Served, lookup};
use crate::diagnostic::Diagnostic;
use crate::kube::KubeVersion;
use crate::kube::syntax::{dns_label, dns_subdomain};
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, Segment};
use crate::schema::codes::WRONG_FORMAT;
use crate::schema::{Catalog, CompiledVersion, Resource, Scope, lifecycle, openapi, stored_form};
use crate::upgrade;

pub struct Checked {
    pub problems: Vec<Diagnostic>,
    /// What could not be checked, and why.
    pub gap: Option<Diagnostic>,
}

pub struct Checker<'c> {
    catalog: &'c Catalog<'c>,
    versions: Versions,
}

impl<'c> Checker<'c> {
    pub fn new(catalog: &'c Catalog<'c>, target: KubeVersion) -> Self {
        Self {
            catalog,
            versions: Versions::of(catalog, target),
        }
    }

    pub fn check(&self, object: &Object) -> Checked {
        let mut checked = match lookup(object, self.catalog, self.versions.target) {
            Served::Yes(resource) => match resource.custom {
                Some(version) => self.check_custom(object, resource, version),
                None => self.check_builtin(object, resource),
            },
            Served::Old => self.check_old(object),
            Served::Perhaps(gap) => self.check_metadata_only(object, gap),
            Served::No(problem) => Checked {
                problems: vec![problem],
                gap: None,
            },
        };
        checked.problems.extend(self.namespace_problem(object));
        let problems = checked.problems.into_iter();
        Checked {
            problems: problems.map(|problem| located(problem, object)).collect(),
            gap: checked.gap,
        }
    }

    fn check_builtin(&self, object: &Object, resource: Resource<'_>) -> Checked {
        let Decoded { unknown, mistyped } = decode(object.body(), resource.shape);
        // Rules that read a mistyped value would only report its echoes.
        let mut problems = if mistyped.is_empty() {
            self.default_and_validate(object, resource, &unknown)
        } else {
            mistyped
        };
        for problem in unknown {
            problems.push(unless_newer(problem, self.versions));
        }
        Checked {
            problems,
            gap: uncompiled_cel(object),
        }
    }

    fn default_and_validate(
        &self,
        object: &Object,
        resource: Resource<'_>,
        unknown: &[Diagnostic],
    ) -> Vec<Diagnostic> {
        let mut stored = object.body().clone();
        let holders = drop_unknown_fields(&mut stored, unknown);
        stored_form(&mut stored, resource);

        let mut found = inspect(&stored, self.versions, |node| {
            rules::builtin(node, resource.shape);
        });
        found.extend(inspect(
            object.body(),
            self.versions,
            rules::builtin_as_sent,
        ));

        let mut problems = Vec::new();
        for mut problem in found {
            // A field that is new in the target may be just what its holder seems to lack.
            if holders.contains(problem.path()) {
                problem = unless_newer(problem, self.versions);
            }
            problems.extend(as_written(problem, object.body()));
        }
        problems
    }

    fn check_custom(
        &self,
        object: &Object,
        resource: Resource<'_>,
        version: &CompiledVersion,
    ) -> Checked {
        let release = self.catalog.release();
        let mut problems = inspect(object.body(), self.versions, |root| {
            check_metadata(root, Naming::Required(dns_subdomain), release);
            if let Some(schema) = &version.schema {
                custom::check_embedded_resources(root, schema, release);
            }
        });

        let mut stored = object.body().clone();
        stored_form(&mut stored, resource);
        if resource.has_status {
            stored.take_at("status");
        }

        if let Some(path) = &version.replicas_path {
            problems.extend(inspect(&stored, self.versions, |root| {
                root.at(path).not_negative();
            }));
        }
        if let Some(schema) = &version.schema {
            problems.extend(openapi::violations(&stored, schema));
        }
        let pruned = custom::pruned_fields(object.body(), resource.shape, &problems);
        problems.extend(pruned);
        Checked {
            problems,
            gap: custom::unchecked(&stored, version),
        }
    }

    fn check_old(&self, object: &Object) -> Checked {
        if let Some(resource) = self.identical_successor(object) {
            return self.check_builtin(object, resource);
        }
        let message = format!(
            "dryrig has no schema for {}, so only metadata was checked",
            object.api_version()
        );
        self.check_metadata_only(object, Diagnostic::warning(UNCHECKED_OLD_API, message))
    }

    /// Many beta APIs differ from their successors in name only, so that the successor's schema will do.
    fn identical_successor(&self, object: &Object) -> Option<Resource<'c>> {
        let known = self.catalog.release().schema_version();
        let successor = lifecycle::newest_served(object.group(), object.kind(), known)?;
        let converted = upgrade::convert(object, successor.api_version, self.catalog.release())?;
        let old = object.body();
        let new = converted.body();
        let mut fields = old.entries().chain(new.entries());
        if !fields.all(|(key, _)| key == "apiVersion" || old[key] == new[key]) {
            return None;
        }
        self.catalog
            .resource(converted.api_version(), converted.kind())
    }

    fn check_metadata_only(&self, object: &Object, gap: Diagnostic) -> Checked {
        // Aggregated APIs have names of their own, so only what holds for all is asked.
        let naming = Naming::Required(rules::path_segment);
        let problems = inspect(object.body(), self.versions, |root| {
            check_metadata(root, naming, self.catalog.release());
        });
        Checked {
            problems,
            gap: Some(gap),
        }
    }

    fn namespace_problem(&self, object: &Object) -> Option<Diagnostic> {
        let rule = dns_label(object.namespace()?).err()?;
        if self.catalog.scope(object.group(), object.kind()) != Some(Scope::Namespaced) {
            return None;
        }
        Some(Diagnostic::error(WRONG_FORMAT, rule).on_field(FieldPath::of("metadata.namespace")))
    }
}

/// Removes the fields that decoding drops, and returns the paths of the maps that held them.
fn drop_unknown_fields(body: &mut Value, unknown: &[Diagnostic]) -> HashSet<FieldPath> {
    let mut holders = HashSet::default();
    for problem in unknown {
        let Some((last, parent)) = problem.path().segments().split_last() else {
            continue;
        };
        let holder: FieldPath = parent.iter().cloned().collect();
        if let Some(Value::Object(map)) = holder.get_mut(body)
            && let Some(key) = last.as_key()
        {
            map.swap_remove(key);
        }
        holders.insert(holder);
    }
    holders
}

fn uncompiled_cel(object: &Object) -> Option<Diagnostic> {
    let field = match object.group() {
        "admissionregistration.k8s.io" | "resource.k8s.io" => "expression",
        "apiextensions.k8s.io" => "x-kubernetes-validations",
        _ => return None,
    };
    let message = "its CEL expressions were not compiled";
    has_key(object.body(), field).then(|| Diagnostic::warning(UNCHECKED_CEL_EXPRESSIONS, message))
}

fn has_key(value: &Value, wanted: &str) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| has_key(item, wanted)),
        Value::Object(map) => map
            .iter()
            .any(|(key, child)| key == wanted || has_key(child, wanted)),
        _ => false,
    }
}

/// Moves a finding about the stored form to the field that the user wrote, or drops it if it is a copy of another.
fn as_written(problem: Diagnostic, body: &Value) -> Option<Diagnostic> {
    let segments = problem.path().segments();
    let keys: Vec<Option<&str>> = segments.iter().map(Segment::as_key).collect();
    match keys[..] {
        // Some kinds take their labels from their template, where the same finding is made.
        [Some("metadata"), Some("labels"), _] if problem.path().get(body).is_none() => None,
        [Some("data"), Some(key)] if came_from_string_data(key, body) => {
            let path = FieldPath::of("stringData").key(key);
            Some(problem.on_field(path))
        }
        _ => Some(problem),
    }
}

fn came_from_string_data(key: &str, secret: &Value) -> bool {
    let texts = &secret["stringData"];
    texts.get(key).is_some() || (texts.is_object() && secret["data"].is_null())
}

pub fn located(problem: Diagnostic, object: &Object) -> Diagnostic {
    let problem = problem.about(object.subject());
    match object.origin().locate(problem.path()) {
        Some(location) => problem.at(location),
        None => problem,
    }
}
