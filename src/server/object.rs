//! The server's first steps with one object: find its API, decode it and fill in its defaults. Then the rules of a built-in kind.

use foldhash::HashSet;
use serde_json::Value;

use super::codes::{
    DROPPED_FIELD, UNCHECKED_CEL_EXPRESSIONS, UNCHECKED_NEW_KIND, UNCHECKED_OLD_API,
};
use super::custom;
use super::decode::{Decoded, check_value, decode};
use super::doubt::{Versions, unless_newer};
use super::node::inspect;
use super::resource_metadata::{Naming, check_metadata};
use super::rules;
use super::served::{Served, lookup};
use super::write::Admission;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::LIMIT_EXCEEDED;
use crate::kube::gates::{Features, Gate};
use crate::kube::syntax::{dns_label, dns_subdomain};
use crate::kube::{GroupKind, KubeVersion};
use crate::limits;
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, Segment};
use crate::schema::codes::WRONG_FORMAT;
use crate::schema::dropping::{self, Dropped};
use crate::schema::{
    Catalog, CompiledVersion, Defaulting, Resource, Scope, lifecycle, stored_form,
};
use crate::upgrade;

/// An object that the server could decode.
pub struct Reading<'c> {
    /// `None` if there is no schema for it.
    pub resource: Option<Resource<'c>>,
    /// With its defaults, and without what the server prunes, drops or sets itself.
    pub body: Value,
    /// The maps from which an unknown field was dropped.
    holders: HashSet<FieldPath>,
}

pub struct Checker<'c> {
    catalog: &'c Catalog<'c>,
    versions: Versions,
}

impl<'c> Checker<'c> {
    pub fn new(catalog: &'c Catalog<'c>) -> Self {
        Self {
            catalog,
            versions: Versions::of(catalog.release()),
        }
    }

    pub fn versions(&self) -> Versions {
        self.versions
    }

    /// Finds the object's API, decodes it and fills in its defaults. `None` if the server would get no further.
    pub fn read(&self, object: &Object, admission: &mut Admission) -> Option<Reading<'c>> {
        admission.problems.extend(self.namespace_problem(object));
        match lookup(object, self.catalog) {
            Served::Yes(resource) => match resource.custom {
                Some(version) => self.read_custom(object, resource, version, admission),
                None => self.read_builtin(object, resource, admission),
            },
            Served::Old => self.read_old(object, admission),
            Served::Perhaps(gap) => Some(self.read_metadata_only(object, gap, admission)),
            Served::No(problem) => {
                admission.problems.push(problem);
                None
            }
        }
    }

    fn read_builtin(
        &self,
        object: &Object,
        resource: Resource<'c>,
        admission: &mut Admission,
    ) -> Option<Reading<'c>> {
        let Decoded { unknown, mistyped } = decode(object.body(), resource.shape);
        admission.gaps.extend(uncompiled_cel(object));
        admission.gaps.extend(self.unknown_rules(object));
        let mut body = object.body().clone();
        let holders = drop_unknown_fields(&mut body, &unknown);
        let unknown = unknown
            .into_iter()
            .map(|problem| unless_newer(problem, self.versions));
        // Rules that read a mistyped value would only report its echoes.
        let is_readable = mistyped.is_empty();
        admission
            .problems
            .extend(mistyped.into_iter().chain(unknown));
        is_readable.then(|| {
            stored_form(&mut body, resource);
            Reading {
                resource: Some(resource),
                body,
                holders,
            }
        })
    }

    fn unknown_rules(&self, object: &Object) -> Option<Diagnostic> {
        let release = self.catalog.release();
        let message = "dryrig does not know the rules of this kind, so only the names and types of fields were checked";
        release
            .is_newer_than_rules(GroupKind::of(object))
            .then(|| Diagnostic::warning(UNCHECKED_NEW_KIND, message))
    }

    /// Takes out the fields whose feature gate is off, with a warning for each that the manifest has.
    pub fn drop_gated(
        &self,
        object: &Object,
        reading: &mut Reading<'_>,
        old: Option<&Object>,
    ) -> Vec<Diagnostic> {
        let Some(resource) = reading.resource.filter(Resource::is_builtin) else {
            return Vec::new();
        };
        let dropped =
            dropping::drop_gated(&mut reading.body, resource.shape, old.map(Object::body));
        let written = dropped
            .into_iter()
            .filter(|field| field.path.get(object.body()).is_some());
        written
            .map(|field| dropped_field(field, self.versions.features))
            .collect()
    }

    /// Applies the rules of a built-in kind.
    pub fn validate_builtin(&self, object: &Object, reading: &Reading<'_>) -> Vec<Diagnostic> {
        let Some(resource) = reading.resource else {
            return Vec::new();
        };
        let mut found = inspect(&reading.body, self.versions, |node| {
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
            if reading.holders.contains(problem.path()) {
                problem = unless_newer(problem, self.versions);
            }
            problems.extend(as_written(problem, object.body()));
        }
        problems
    }

    /// What those rules find in an object that is already stored.
    pub fn problems_of_builtin(&self, stored: &Object) -> Vec<Diagnostic> {
        let reading = self.read(stored, &mut Admission::default());
        reading.map_or_else(Vec::new, |reading| self.validate_builtin(stored, &reading))
    }

    fn read_custom(
        &self,
        object: &Object,
        resource: Resource<'c>,
        version: &CompiledVersion,
        admission: &mut Admission,
    ) -> Option<Reading<'c>> {
        let release = self.catalog.release();
        let problems = inspect(object.body(), self.versions, |root| {
            check_metadata(root, Naming::Required(dns_subdomain), release);
            if let Some(schema) = &version.schema {
                custom::check_embedded_resources(root, schema, release);
            }
        });
        admission.problems.extend(problems);
        admission.gaps.extend(custom::unchecked(version));

        let mut body = object.body().clone();
        if stored_form(&mut body, resource) == Defaulting::CutShort {
            let limit = limits::in_mib(limits::DEFAULTED_BYTES);
            let message =
                format!("the defaults of its CRD would add more than the limit of {limit} to it");
            admission
                .problems
                .push(Diagnostic::error(LIMIT_EXCEEDED, message));
            return None;
        }
        if resource.has_status {
            body.take_at("status");
        }
        Some(Reading {
            resource: Some(resource),
            body,
            holders: HashSet::default(),
        })
    }

    fn read_old(&self, object: &Object, admission: &mut Admission) -> Option<Reading<'c>> {
        let own_shape = self
            .catalog
            .release()
            .old_api_shape(object.api_version(), object.kind());
        let faults = own_shape
            .map(|shape| check_value(object.body(), shape))
            .unwrap_or_default();
        if faults.is_empty()
            && let Some(resource) = self.identical_successor(object)
        {
            return self.read_builtin(object, resource, admission);
        }
        admission.problems.extend(faults);
        let api_version = object.api_version();
        let message = match own_shape {
            Some(_) => format!(
                "dryrig does not know the rules of {api_version}, so only the names and types of fields were checked"
            ),
            None => format!("dryrig has no schema for {api_version}, so only metadata was checked"),
        };
        Some(self.read_metadata_only(
            object,
            Diagnostic::warning(UNCHECKED_OLD_API, message),
            admission,
        ))
    }

    /// Many beta APIs differ from their successors in name only, so that the successor's schema will do.
    fn identical_successor(&self, object: &Object) -> Option<Resource<'c>> {
        let successor =
            lifecycle::newest_served(object.group(), object.kind(), KubeVersion::CATALOG)?;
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

    fn read_metadata_only(
        &self,
        object: &Object,
        gap: Diagnostic,
        admission: &mut Admission,
    ) -> Reading<'c> {
        // Aggregated APIs have names of their own, so only what holds for all is asked.
        let naming = Naming::Required(rules::path_segment);
        admission
            .problems
            .extend(inspect(object.body(), self.versions, |root| {
                check_metadata(root, naming, self.catalog.release());
            }));
        admission.gaps.push(gap);
        Reading {
            resource: None,
            body: object.body().clone(),
            holders: HashSet::default(),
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

pub fn dropped_field(field: Dropped, features: Features) -> Diagnostic {
    let what = match field.gate {
        Gate::ImageVolume => "this volume and its mounts",
        _ => "this field",
    };
    let message = format!(
        "Kubernetes {} drops {what} without a word",
        features.version()
    );
    Diagnostic::warning(DROPPED_FIELD, message)
        .on_field(field.path)
        .with_help(features.advice_for(field.gate))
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

/// The selectors of devices have an environment of their own, which dryrig does not know.
fn uncompiled_cel(object: &Object) -> Option<Diagnostic> {
    let selects_devices =
        object.group() == "resource.k8s.io" && has_key(object.body(), "expression");
    let message = "its CEL expressions were not compiled";
    selects_devices.then(|| Diagnostic::warning(UNCHECKED_CEL_EXPRESSIONS, message))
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
