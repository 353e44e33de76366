//! An Application: which tool each of its sources needs, and where the objects go.

use std::path::Path;

use indexmap::IndexMap;
use serde_json::json;

use super::source::{ArgoSource, Repository};
use super::{directory, helm, kustomize};
use crate::gitops::charts::{Chart, hook_events};
use crate::gitops::edit::has_kustomization;
use crate::gitops::task::{Step, Task, filled};
use crate::gitops::values;
use crate::kustomize::{Files, Found};
use crate::merge::merge_patch;
use crate::object::codes::DUPLICATE_OBJECT;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::sources::{WantedChart, has_file};

const OWN_CLUSTER: [&str; 2] = ["https://kubernetes.default.svc", "in-cluster"];
const TOOLS: [&str; 4] = ["helm", "kustomize", "directory", "plugin"];
/// The Helm hooks that Argo CD has a counterpart for.
const KNOWN_HOOKS: [&str; 7] = [
    "crd-install",
    "pre-install",
    "pre-upgrade",
    "post-install",
    "post-upgrade",
    "pre-delete",
    "post-delete",
];

pub fn application(task: &mut Task<'_>) -> Step<Vec<Object>> {
    place(task);
    let sources = ArgoSource::all_of(task.spec());
    if sources.is_empty() {
        return Err(task.gap(
            &FieldPath::of("spec"),
            "it has no `source` or `sources`",
            "name the folder that it deploys as an input",
        ));
    }
    let namespace = task.findings.placement.namespace.clone();
    let mut objects: IndexMap<(String, String, Option<String>, String), Object> = IndexMap::new();
    // Each source is looked at even if another is not at hand, so that all of their charts and files are known.
    let outcomes: Vec<Step<Vec<Object>>> = sources
        .into_iter()
        .map(|source| objects_of(source, task))
        .collect();
    for outcome in outcomes {
        for object in outcome?.into_iter().filter(is_applied) {
            // Objects with only a `generateName` are all distinct.
            let name = if object.name().is_empty() {
                format!("#{}", objects.len())
            } else {
                object.name().to_owned()
            };
            let namespace = object.namespace().map(str::to_owned).or(namespace.clone());
            let key = (
                object.group().to_owned(),
                object.kind().to_owned(),
                namespace,
                name,
            );
            if let Some(earlier) = objects.insert(key, object) {
                let message = format!(
                    "{} defines this object again, and the later one wins",
                    task.object.subject()
                );
                task.findings.messages.push(earlier.warning(
                    DUPLICATE_OBJECT,
                    &FieldPath::of("metadata.name"),
                    message,
                ));
            }
        }
    }
    Ok(objects.into_values().collect())
}

fn place(task: &mut Task<'_>) {
    let spec = task.spec();
    let destination = &spec["destination"];
    let written = task.origin_of(&FieldPath::of("spec"));
    let placement = &mut task.findings.placement;
    placement.namespace = filled(&destination["namespace"]).map(str::to_owned);
    let has_option = |wanted: &str| {
        spec.at("syncPolicy.syncOptions")
            .items()
            .iter()
            .any(|option| option == wanted)
    };
    placement.creates_namespace = has_option("CreateNamespace=true");
    placement.applies_client_side =
        !has_option("ServerSideApply=true") && !has_option("Replace=true");
    let cluster = filled(&destination["name"]).or(filled(&destination["server"]));
    if let Some(cluster) =
        cluster.filter(|cluster| !OWN_CLUSTER.contains(&cluster.trim_end_matches('/')))
    {
        placement.destination = Some(cluster.to_owned());
    }
    if let Some(rules) = spec.get("ignoreDifferences") {
        placement.ignored = Some((json!({"ignoreDifferences": rules}), written));
    }
}

fn is_applied(object: &Object) -> bool {
    match (
        object.annotation("argocd.argoproj.io/hook"),
        hook_events(object),
    ) {
        (Some(own), _) => own != "Skip",
        (None, Some(mut events)) => events.any(|event| KNOWN_HOOKS.contains(&event)),
        (None, None) => true,
    }
}

fn objects_of(mut source: ArgoSource, task: &mut Task<'_>) -> Step<Vec<Object>> {
    let field = source.field.clone();
    if let Some(wanted) = wanted_chart(&source, task) {
        let chart = Chart::from_shelf(task, wanted, &field);
        return helm::render(chart, None, &source, task);
    }
    task.note_revision(source.spec["targetRevision"].text());
    let Some(path) = filled(&source.spec["path"]) else {
        return Ok(Vec::new());
    };
    let repository = Repository::at(source.url(), task, &field)?;
    let Found::Folder(folder) = repository.find(
        &repository.path(&repository.root, path),
        task,
        &field.key("path"),
    )?
    else {
        return Err(task.lacks_folder(&field.key("path"), path));
    };
    task.require_checked_out(&folder, &repository.root, &field)?;
    apply_overrides(&mut source, &folder, &repository, task)?;
    let named: Vec<&str> = TOOLS
        .into_iter()
        .filter(|tool| source.spec[tool].is_object())
        .collect();
    let tool = match named.as_slice() {
        [] if has_kustomization(&folder, &repository.tree) => "kustomize",
        [] if has_file(&folder, "Chart.yaml", &repository.tree) => "helm",
        [] => "directory",
        [only] => only,
        _ => {
            return Err(task.fails(
                &field,
                format!("a source takes only one of `{}`", named.join("` and `")),
            ));
        }
    };
    let outcome = match tool {
        "kustomize" => kustomize::build(&folder, &repository, &source, task),
        "helm" => {
            let chart = Chart::from_folder(task, &folder, &repository.tree, &field);
            helm::render(chart, Some((&repository, &folder)), &source, task)
        }
        "directory" => directory::read(&folder, &repository, &source, task),
        _ => Err(task.gap(
            &field.key("plugin"),
            "it needs a plugin, which only Argo CD has",
            "give the plugin's output as an input",
        )),
    };
    Task::covering(&folder, &repository.tree, outcome)
}

/// A URL with no scheme is that of an OCI registry.
fn wanted_chart(source: &ArgoSource, task: &Task<'_>) -> Option<WantedChart> {
    let url = source.url();
    let version = source.spec["targetRevision"].text();
    match filled(&source.spec["chart"]) {
        Some(name) if url.contains("://") => {
            Some(WantedChart::in_repository(name, version, Some(url)))
        }
        Some(name) => Some(WantedChart::in_repository(
            name,
            version,
            Some(&format!("oci://{url}")),
        )),
        None if url.starts_with("oci://") && task.context.folder_of(&[], Some(url)).is_none() => {
            Some(WantedChart::at_oci_url(url, version))
        }
        None => None,
    }
}

/// The files that tools such as the image updater write beside the manifests.
fn apply_overrides(
    source: &mut ArgoSource,
    folder: &Path,
    repository: &Repository<'_>,
    task: &Task<'_>,
) -> Step<()> {
    for name in [
        ".argocd-source.yaml".to_owned(),
        format!(".argocd-source-{}.yaml", task.object.name()),
    ] {
        let Ok(Found::File(file)) = repository
            .tree
            .find(&crate::path::clean(&folder.join(&name)), folder)
        else {
            continue;
        };
        let overrides = values::parse_map(repository.tree.read(&file)?.into_bytes());
        let overrides = overrides.map_err(|cause| {
            task.fails(
                &source.field,
                format!("`{}` cannot be read: {cause}", repository.tree.name(&file)),
            )
        })?;
        for (tool, settings) in overrides
            .entries()
            .filter(|(key, _)| TOOLS.contains(&key.as_str()))
        {
            merge_patch(&mut source.spec, &json!({tool: settings}));
        }
    }
    Ok(())
}
