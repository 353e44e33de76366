//! Whether the target serves an object's API, and with which schema.

use crate::diagnostic::{Code, Diagnostic};
use crate::kube::KubeVersion;
use crate::object::{Object, split_api_version};
use crate::path::FieldPath;
use crate::schema::{Catalog, CustomKind, Resource, builtin_kinds, lifecycle};

pub enum Served<'c> {
    Yes(Resource<'c>),
    /// An API that the target still serves but the catalogue has no schema for.
    Old,
    /// It may be served. The warning says why dryrig cannot tell.
    Perhaps(Diagnostic),
    No(Diagnostic),
}

pub fn lookup<'c>(object: &Object, catalog: &'c Catalog<'_>, release: KubeVersion) -> Served<'c> {
    let (api_version, group, kind) = (object.api_version(), object.group(), object.kind());
    let listed = lifecycle::find(api_version, kind);
    if let Some(api) = listed.filter(|api| !api.is_served_by(release)) {
        return Served::No(not_in_release(object, api, release));
    }
    match (
        catalog.resource(api_version, kind),
        catalog.custom_kind(group, kind),
    ) {
        (Some(resource), _) if resource.custom.is_none_or(|version| version.served) => {
            Served::Yes(resource)
        }
        _ if listed.is_some() => Served::Old,
        (_, Some(custom)) => Served::No(version_not_served(custom)),
        // A CRD's group needs a dot.
        _ if !group.contains('.') || lifecycle::is_builtin_group(group) => {
            unknown_builtin(object, release)
        }
        _ => {
            let warning = Diagnostic::warning(
                Code::UNSORTED,
                format!("no CRD for {api_version} {kind}, so only metadata was checked"),
            );
            Served::Perhaps(
                warning
                    .with_help(builtin_meant(object).unwrap_or("pass its CRD with --crds".into())),
            )
        }
    }
}

fn on_api_version(message: String) -> Diagnostic {
    Diagnostic::error(Code::UNSORTED, message).on_field(FieldPath::of("apiVersion"))
}

fn not_in_release(object: &Object, api: &lifecycle::Api, release: KubeVersion) -> Diagnostic {
    let name = format!("{} {}", api.api_version, object.kind());
    let successor =
        lifecycle::newest_served(object.group(), object.kind(), release).map(|api| api.api_version);
    match (
        api.removed.filter(|_| api.is_removed_by(release)),
        successor,
    ) {
        (Some(removed), _) => on_api_version(format!("{name} was removed in Kubernetes {removed}"))
            .with_help(successor.map_or("it has no successor".into(), |new| {
                format!("`dryrig upgrade` converts it to {new}")
            })),
        (None, older) => {
            let problem = on_api_version(format!(
                "{name} needs Kubernetes {}, and the target is {release}",
                api.since
            ));
            older.into_iter().fold(problem, |problem, older| {
                problem.with_help(format!("{release} serves {older}"))
            })
        }
    }
}

fn version_not_served(custom: &CustomKind<'_>) -> Diagnostic {
    let served: Vec<&str> = custom
        .versions()
        .iter()
        .filter(|it| it.served)
        .map(|it| it.name.as_str())
        .collect();
    let served = if served.is_empty() {
        "none".into()
    } else {
        served.join(", ")
    };
    on_api_version(format!(
        "the CRD of {} does not serve this version",
        custom.kind()
    ))
    .with_help(format!("it serves {served}"))
}

fn unknown_builtin<'c>(object: &Object, release: KubeVersion) -> Served<'c> {
    let name = format!("{} {}", object.api_version(), object.kind());
    let is_known_kind = builtin_kinds().any(|(_, kind)| kind == object.kind());
    // Young kinds have alpha and beta versions that a cluster may switch on.
    let stable = lifecycle::newest_served(object.group(), object.kind(), KubeVersion::CATALOG);
    let is_young = stable.map_or(!is_known_kind, |api| api.since > KubeVersion::v1(30));
    if is_young
        && object.group().contains('.')
        && ["alpha", "beta"]
            .iter()
            .any(|stage| object.version().contains(stage))
    {
        let message = format!("{name} is not served by default, so only metadata was checked");
        return Served::Perhaps(Diagnostic::warning(Code::UNSORTED, message));
    }
    let field = FieldPath::of(if is_known_kind { "apiVersion" } else { "kind" });
    let problem =
        Diagnostic::error(Code::UNSORTED, format!("Kubernetes has no {name}")).on_field(field);
    let problem = builtin_meant(object)
        .into_iter()
        .fold(problem, Diagnostic::with_help);
    Served::No(super::unless_newer(problem, release))
}

/// A suggestion for a slip in the kind or the API version of a built-in object.
fn builtin_meant(object: &Object) -> Option<String> {
    let is_related = |api_version: &str| {
        let group = split_api_version(api_version).0;
        !object.group().contains('.')
            || crate::diagnostic::closest(object.group(), [group]).is_some()
    };
    let related = || builtin_kinds().filter(|(api_version, _)| is_related(api_version));
    let kind = crate::diagnostic::closest(object.kind(), related().map(|(_, kind)| kind))?;
    let (api_version, _) = related().filter(|(_, known)| *known == kind).last()?;
    Some(format!("did you mean {api_version} {kind}?"))
}
