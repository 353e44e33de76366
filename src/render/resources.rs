//! The manifests that a config brings along: its CRDs, custom resources and objects of other kinds.

use serde_json::Value;

use super::build::Build;
use super::codes;
use crate::config::{self, ConfigPlace, ManifestSource, Spec};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::object::{self, Loader, Map, Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::{Catalog, CustomKind, Scope, lifecycle};
use crate::server;
use crate::transform;

pub struct Included {
    /// `crds`, then `resources`.
    pub objects: Vec<Object>,
    pub external_crds: Vec<Object>,
    /// Whether some could not be read, so that a kind may only seem unknown.
    pub is_partial: bool,
}

impl Included {
    pub fn read(
        spec: &Spec,
        place: &ConfigPlace<'_>,
        loader: &dyn Loader,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut reader = IncludeReader {
            loader,
            diagnostics,
            has_failed: false,
        };
        let crds = reader.read_list(&spec.crds, &place.at("crds"));
        let resources = reader.read_list(&spec.resources, &place.at("resources"));
        let mut external_crds = reader.read_list(&spec.external_crds, &place.at("externalCrds"));
        let is_partial = reader.has_failed;

        for object in &crds {
            if !object.is_crd() {
                let message = "`spec.crds` takes only CustomResourceDefinitions";
                let problem = object.error(codes::NOT_A_CRD, &FieldPath::of("kind"), message);
                diagnostics.push(problem.with_help("list other objects under `spec.resources`"));
            }
        }
        let mut objects = crds;
        objects.extend(resources);
        external_crds.retain(Object::is_crd);
        Self {
            objects,
            external_crds,
            is_partial,
        }
    }
}

struct IncludeReader<'r> {
    loader: &'r dyn Loader,
    diagnostics: &'r mut Diagnostics,
    has_failed: bool,
}

impl IncludeReader<'_> {
    /// The objects of all entries that can be read.
    fn read_list(&mut self, entries: &[ManifestSource], list: &ConfigPlace<'_>) -> Vec<Object> {
        let mut objects = Vec::new();
        for (entry, place) in list.each(entries) {
            let result = match entry {
                ManifestSource::Path(path) => self.read_path(path, &place),
                ManifestSource::Inline(fields) => self.read_inline(fields, &place),
            };
            match result {
                Ok(found) => objects.extend(found),
                Err(Failed) => self.has_failed = true,
            }
        }
        objects
    }

    fn read_path(&mut self, path: &str, place: &ConfigPlace<'_>) -> Result<Vec<Object>, Failed> {
        let sources = match self.loader.load(place.file(), path) {
            Ok(sources) => sources,
            Err(cause) => {
                let problem = place.error(codes::UNREADABLE_FILE, cause);
                return Err(self.diagnostics.fail(problem));
            }
        };
        let objects = object::read_all(sources, self.diagnostics)?;
        Ok(objects.into_iter().map(detached).collect())
    }

    fn read_inline(
        &mut self,
        fields: &Map,
        place: &ConfigPlace<'_>,
    ) -> Result<Vec<Object>, Failed> {
        let body = Value::Object(fields.clone());
        for key in ["apiVersion", "kind"] {
            if body[key].text().is_empty() {
                let message = "a Kubernetes object needs this key, as a string";
                let problem = place.at(key).error(config::codes::MISSING_KEY, message);
                return Err(self.diagnostics.fail(problem));
            }
        }
        Ok(vec![Object::new(body, place.origin())])
    }
}

/// The object without its file's text, whose comments and separators would make no sense in a new order.
fn detached(object: Object) -> Object {
    let origin = object.origin().inside(&FieldPath::root());
    Object::new(object.into_body(), origin)
}

/// Puts an object in the app's namespace, or in none, as its kind demands. Returns `None` if the kind is unknown.
pub fn put_in_scope(
    object: &mut Object,
    catalog: &Catalog<'_>,
    build: &mut Build<'_>,
) -> Option<Scope> {
    let scope = catalog.scope(object.group(), object.kind())?;
    if let Some(kind) = catalog.custom_kind(object.group(), object.kind())
        && let Some(problem) = unserved(object, kind)
    {
        build.report(problem);
    }
    match scope {
        Scope::Cluster => remove_namespace(object, build),
        Scope::Namespaced => fill_in_namespace(object, build),
    }
    Some(scope)
}

fn remove_namespace(object: &mut Object, build: &mut Build<'_>) {
    if object.namespace().is_none() {
        return;
    }
    let field = FieldPath::of("metadata.namespace");
    let message = "this kind is cluster-scoped, so the namespace is left out";
    build.report(object.warning(codes::NAMESPACE_LEFT_OUT, &field, message));
    object.body_mut().take_at("metadata.namespace");
}

fn fill_in_namespace(object: &mut Object, build: &Build<'_>) {
    // A namespace of the wrong type stays, for validation to report.
    if let Some(namespace) = build.namespace
        && object.body().at("metadata.namespace").is_zero()
        && let Some(metadata) = object.body_mut().map_at("metadata")
    {
        metadata.insert("namespace".into(), namespace.into());
    }
}

fn unserved(object: &Object, kind: &CustomKind<'_>) -> Option<Diagnostic> {
    let wanted = object.version();
    let defined = kind
        .versions()
        .iter()
        .find(|version| version.name == wanted);
    if defined.is_some_and(|version| version.served) {
        return None;
    }
    let crd = kind.crd().name();
    let message;
    let remedy;
    if defined.is_some() {
        message = format!("the CRD {crd} does not serve version {wanted}");
        remedy = format!("set `served: true` on {wanted} in the CRD");
    } else {
        message = format!("the CRD {crd} has no version {wanted}");
        remedy = format!("add {wanted} to the CRD's `versions`");
    }

    let served = kind.versions().iter().filter(|version| version.served);
    let alternatives: Vec<&str> = served.map(|version| version.name.as_str()).collect();
    let help = if alternatives.is_empty() {
        remedy
    } else {
        format!("use {}, or {remedy}", alternatives.join(" or "))
    };
    let problem = object.error(
        server::codes::UNSERVED_VERSION,
        &FieldPath::of("apiVersion"),
        message,
    );
    Some(problem.with_help(help))
}

/// Says what to add, or which kind among the CRDs and the built-in ones was probably meant.
pub fn unknown_kind(object: &Object, catalog: &Catalog<'_>) -> Diagnostic {
    if config::is_app(object) {
        let message = "an App cannot be a resource of an App";
        let problem = object.error(
            transform::codes::APP_ADDS_APP,
            &FieldPath::of("kind"),
            message,
        );
        problem.with_help("name both configs on the command line")
    } else if lifecycle::is_builtin_group(object.group()) {
        unknown_builtin_kind(object, catalog)
    } else {
        unknown_custom_kind(object, catalog)
    }
}

fn unknown_builtin_kind(object: &Object, catalog: &Catalog<'_>) -> Diagnostic {
    let kind = object.kind();
    let message = format!("Kubernetes has no such kind in {}", object.api_version());
    let problem = object.error(server::codes::UNKNOWN_KIND, &FieldPath::of("kind"), message);
    let known = catalog.release().kinds();
    match known.iter().find(|known| known.name == kind) {
        Some(namesake) => problem.with_help(format!("its apiVersion is {}", namesake.api_version)),
        None => problem.suggesting(kind, known.iter().map(|known| known.name.as_str())),
    }
}

fn unknown_custom_kind(object: &Object, catalog: &Catalog<'_>) -> Diagnostic {
    let group = object.group();
    let message =
        format!("no CRD defines this kind in {group}, so its scope and versions are unknown");
    let help = "add its CRD to `spec.crds`; if something else installs it, \
                to `spec.externalCrds` or `--crds`";
    let kinds_of_group = catalog.custom_kinds(group).map(CustomKind::kind);
    object
        .error(codes::RESOURCE_WITHOUT_CRD, &FieldPath::of("kind"), message)
        .with_help(help)
        .suggesting(object.kind(), kinds_of_group)
}
