//! The manifests that a config brings along: its CRDs, custom resources and objects of other kinds.

use serde_json::Value;

use super::build::{Build, Stamp};
use crate::config::{self, Manifests, Place, Spec, StringMap};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::object::{self, Loader, Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::{self, Catalog, CustomKind, Scope, lifecycle};

#[derive(Default)]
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
        place: &Place<'_>,
        loader: &dyn Loader,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut is_partial = false;
        let lists = [
            (&spec.crds, "crds"),
            (&spec.resources, "resources"),
            (&spec.external_crds, "externalCrds"),
        ];
        let [mut objects, resources, mut external_crds] = lists.map(|(entries, key)| {
            let results = place
                .at(key)
                .each(entries)
                .map(|(entry, place)| read(entry, &place, loader, diagnostics));
            results
                .inspect(|result| is_partial |= result.is_err())
                .flatten()
                .flatten()
                .collect::<Vec<_>>()
        });
        diagnostics.extend(
            objects
                .iter()
                .filter(|object| !object.is_crd())
                .map(|object| {
                    let problem = object.error(
                        Code::UNSORTED,
                        &FieldPath::of("kind"),
                        "`spec.crds` takes only CustomResourceDefinitions",
                    );
                    problem.with_help("list other objects under `spec.resources`")
                }),
        );
        objects.extend(resources);
        external_crds.retain(Object::is_crd);
        Self {
            objects,
            external_crds,
            is_partial,
        }
    }
}

fn read(
    entry: &Manifests,
    place: &Place<'_>,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    match entry {
        Manifests::Path(path) => {
            let sources = loader
                .load(place.file(), path)
                .map_err(|cause| diagnostics.fail(place.error(Code::UNSORTED, cause)))?;
            // Detached from their files' text, whose comments and separators would make no sense in a new order.
            let detach = |object: Object| {
                let origin = object.origin().inside(&FieldPath::root());
                Object::new(object.into_body(), origin)
            };
            Ok(object::read_all(sources, diagnostics)?
                .into_iter()
                .map(detach)
                .collect())
        }
        Manifests::Inline(fields) => {
            let body = Value::Object(fields.clone());
            match ["apiVersion", "kind"]
                .into_iter()
                .find(|key| body[key].text().is_empty())
            {
                Some(key) => Err(diagnostics.fail(place.at(key).error(
                    Code::UNSORTED,
                    "a Kubernetes object needs this key, as a string",
                ))),
                None => Ok(vec![Object::new(body, place.origin())]),
            }
        }
    }
}

/// Puts an object in the app's namespace, or in none, as its kind demands. `None` if the kind is unknown.
pub fn place(object: &mut Object, catalog: &Catalog<'_>, build: &mut Build<'_>) -> Option<Scope> {
    let scope = catalog.scope(object.group(), object.kind())?;
    if let Some(problem) = catalog
        .custom_kind(object.group(), object.kind())
        .and_then(|kind| unserved(object, kind))
    {
        build.report(problem);
    }
    match (scope, object.namespace(), build.namespace) {
        (Scope::Cluster, Some(_), _) => {
            let message = "this kind is cluster-scoped, so the namespace is left out";
            build.report(object.warning(
                Code::UNSORTED,
                &FieldPath::of("metadata.namespace"),
                message,
            ));
            object.body_mut().take_at("metadata.namespace");
        }
        // A namespace of the wrong type stays, for validation to report.
        (Scope::Namespaced, None, Some(namespace))
            if object.body().at("metadata.namespace").is_zero() =>
        {
            if let Some(metadata) = object.body_mut().map_at("metadata") {
                metadata.insert("namespace".into(), namespace.into());
            }
        }
        _ => {}
    }
    Some(scope)
}

fn unserved(object: &Object, kind: &CustomKind<'_>) -> Option<Diagnostic> {
    let wanted = object.version();
    let (state, remedy) = match kind
        .versions()
        .iter()
        .find(|version| version.name == wanted)
    {
        Some(version) if version.served => return None,
        Some(_) => (
            "does not serve",
            format!("set `served: true` on {wanted} in the CRD"),
        ),
        None => ("has no", format!("add {wanted} to the CRD's `versions`")),
    };
    let served: Vec<&str> = kind
        .versions()
        .iter()
        .filter(|it| it.served)
        .map(|it| it.name.as_str())
        .collect();
    let help = if served.is_empty() {
        remedy
    } else {
        format!("use {}, or {remedy}", served.join(" or "))
    };
    let message = format!("the CRD {} {state} version {wanted}", kind.crd().name());
    Some(
        object
            .error(Code::UNSORTED, &FieldPath::of("apiVersion"), message)
            .with_help(help),
    )
}

/// Says what to add, or which kind among `crds` and the built-in ones was probably meant.
pub fn unknown_kind(object: &Object, crds: &[Object]) -> Diagnostic {
    let (group, kind) = (object.group(), object.kind());
    let problem = |message: String| object.error(Code::UNSORTED, &FieldPath::of("kind"), message);
    if config::is_app(object) {
        return problem("an App cannot be a resource of an App".into())
            .with_help("name both configs on the command line");
    }
    if lifecycle::is_builtin_group(group) {
        let problem = problem(format!(
            "Kubernetes has no such kind in {}",
            object.api_version()
        ));
        return match schema::builtin_kinds().find(|(_, known)| *known == kind) {
            Some((api_version, _)) => problem.with_help(format!("its apiVersion is {api_version}")),
            None => problem.suggesting(kind, schema::builtin_kinds().map(|(_, known)| known)),
        };
    }
    let in_group = crds
        .iter()
        .map(Object::body)
        .filter(|crd| crd.at("spec.group") == group);
    problem(format!("no CRD defines this kind in {group}, so its scope and versions are unknown"))
        .with_help("add its CRD to `spec.crds`; if something else installs it, to `spec.externalCrds` or `--crds`")
        .suggesting(kind, in_group.map(|crd| crd.at("spec.names.kind").text()))
}

/// Whose value stays when an object already has one of the stamp's keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Winner {
    Object,
    Stamp,
}

/// Metadata of the wrong type is left for validation to report.
pub fn stamp(object: &mut Object, stamp: &Stamp, labels: Winner, annotations: Winner) {
    let mut add = |path, entries: &StringMap, winner| {
        let Some(map) = (!entries.is_empty())
            .then(|| object.body_mut().map_at(path))
            .flatten()
        else {
            return;
        };
        for (key, value) in entries {
            if winner == Winner::Stamp || !map.contains_key(key) {
                map.insert(key.clone(), value.as_str().into());
            }
        }
    };
    add("metadata.labels", &stamp.labels, labels);
    add("metadata.annotations", &stamp.annotations, annotations);
}
