//! Whether the target serves an object's API, and with which schema.

use super::codes::{
    API_TOO_NEW, REMOVED_API, UNCHECKED_OPTIONAL_API, UNCHECKED_WITHOUT_CRD, UNKNOWN_KIND,
    UNSERVED_VERSION,
};
use super::doubt::{Versions, unless_newer};
use crate::diagnostic::{Code, Diagnostic, closest};
use crate::kube::KubeVersion;
use crate::object::Object;
use crate::path::FieldPath;
use crate::schema::lifecycle::{self, Api};
use crate::schema::{Catalog, CustomKind, Release, Resource};

/// A kind that became stable after this release still has alpha and beta versions that a cluster may switch on.
const LAST_SETTLED_RELEASE: KubeVersion = KubeVersion::v1(30);

pub enum Served<'c> {
    Yes(Resource<'c>),
    /// An API that the target still serves but the catalogue has no schema for.
    Old,
    /// It may be served. The warning says why dryrig cannot tell.
    Perhaps(Diagnostic),
    No(Diagnostic),
}

pub fn lookup<'c>(object: &Object, catalog: &'c Catalog<'_>) -> Served<'c> {
    let target = catalog.release().version();
    let listed = lifecycle::find(object.api_version(), object.kind());
    if let Some(api) = listed
        && !api.is_served_by(target)
    {
        return Served::No(not_in_release(object, api, target));
    }
    if let Some(resource) = catalog.resource(object.api_version(), object.kind())
        && resource.custom.is_none_or(|version| version.served)
    {
        return Served::Yes(resource);
    }
    if let Some(api) = listed {
        return match api.is_optional {
            true => Served::Perhaps(not_served_by_default(object)),
            false => Served::Old,
        };
    }
    if let Some(custom) = catalog.custom_kind(object.group(), object.kind()) {
        return Served::No(version_not_served(custom));
    }
    let release = catalog.release();
    if could_be_custom(object.group()) && !lifecycle::is_builtin_group(object.group()) {
        return Served::Perhaps(missing_crd(object, catalog));
    }
    if is_optional_api(object, release) {
        return Served::Perhaps(not_served_by_default(object));
    }
    let versions = Versions::of(release);
    Served::No(unless_newer(unknown_builtin(object, release), versions))
}

fn not_served_by_default(object: &Object) -> Diagnostic {
    let name = api_and_kind(object);
    let message = format!("{name} is not served by default, so only metadata was checked");
    Diagnostic::warning(UNCHECKED_OPTIONAL_API, message)
}

/// A CRD's group needs a dot.
fn could_be_custom(group: &str) -> bool {
    group.contains('.')
}

fn api_and_kind(object: &Object) -> String {
    format!("{} {}", object.api_version(), object.kind())
}

fn on_api_version(code: Code, message: String) -> Diagnostic {
    Diagnostic::error(code, message).on_field(FieldPath::of("apiVersion"))
}

fn not_in_release(object: &Object, api: &Api, target: KubeVersion) -> Diagnostic {
    let name = api_and_kind(object);
    let served = lifecycle::newest_served(object.group(), object.kind(), target);
    if let Some(removed) = api.removed
        && removed <= target
    {
        let help = match served {
            Some(successor) => format!("`dryrig upgrade` converts it to {}", successor.api_version),
            None => "it has no successor".into(),
        };
        let message = format!("{name} was removed in Kubernetes {removed}");
        return on_api_version(REMOVED_API, message).with_help(help);
    }
    let since = api.since;
    let message = format!("{name} needs Kubernetes {since}, and the target is {target}");
    let problem = on_api_version(API_TOO_NEW, message);
    match served {
        Some(older) => problem.with_help(format!("{target} serves {}", older.api_version)),
        None => problem,
    }
}

fn version_not_served(custom: &CustomKind<'_>) -> Diagnostic {
    let served: Vec<&str> = custom
        .versions()
        .iter()
        .filter(|version| version.served)
        .map(|version| version.name.as_str())
        .collect();
    let help = if served.is_empty() {
        "it serves none".into()
    } else {
        format!("it serves {}", served.join(", "))
    };
    let message = format!("the CRD of {} does not serve this version", custom.kind());
    on_api_version(UNSERVED_VERSION, message).with_help(help)
}

fn missing_crd(object: &Object, catalog: &Catalog<'_>) -> Diagnostic {
    let name = api_and_kind(object);
    let message = format!("no CRD for {name}, so only metadata was checked");
    let versions = catalog.json_schema_versions(object.group(), object.kind());
    let help = if versions.is_empty() {
        builtin_meant(object, catalog.release())
            .unwrap_or_else(|| "pass its CRD with --crds".into())
    } else {
        format!("--crds has JSON schemas only for {}", versions.join(", "))
    };
    Diagnostic::warning(UNCHECKED_WITHOUT_CRD, message).with_help(help)
}

fn has_kind_in_any_group(release: &Release, name: &str) -> bool {
    release.kinds().iter().any(|kind| kind.name == name)
}

/// Whether this may be an alpha or beta version of a young kind, which a cluster can switch on.
fn is_optional_api(object: &Object, release: &Release) -> bool {
    let stable = lifecycle::newest_served(object.group(), object.kind(), KubeVersion::NEWEST);
    let is_young = match stable {
        Some(api) => api.since > LAST_SETTLED_RELEASE,
        None => !has_kind_in_any_group(release, object.kind()),
    };
    let is_unstable = object.version().contains("alpha") || object.version().contains("beta");
    is_young && is_unstable && object.group().contains('.')
}

fn unknown_builtin(object: &Object, release: &Release) -> Diagnostic {
    let field = if has_kind_in_any_group(release, object.kind()) {
        "apiVersion"
    } else {
        "kind"
    };
    let message = format!("Kubernetes has no {}", api_and_kind(object));
    let problem = Diagnostic::error(UNKNOWN_KIND, message).on_field(FieldPath::of(field));
    match builtin_meant(object, release) {
        Some(help) => problem.with_help(help),
        None => problem,
    }
}

/// A suggestion for a slip in the kind or the API version of a built-in object.
fn builtin_meant(object: &Object, release: &Release) -> Option<String> {
    let group = object.group();
    let related: Vec<_> = release
        .kinds()
        .iter()
        .filter(|kind| !could_be_custom(group) || closest(group, [kind.group()]).is_some())
        .collect();
    let name = closest(object.kind(), related.iter().map(|kind| kind.name.as_str()))?;
    let newest = related.iter().rfind(|kind| kind.name == name)?;
    Some(format!("did you mean {} {name}?", newest.api_version))
}
