//! A Flux Kustomization. It follows `kustomize_generator.go` of fluxcd/pkg.

use std::path::Path;

use serde_json::json;

use super::repository::Reference;
use super::source::FluxSource;
use super::{common, substitute};
use crate::gitops::edit::{Edit, has_kustomization};
use crate::gitops::pointer::outlives_deletion;
use crate::gitops::task::{Step, Task, filled};
use crate::kustomize::Found;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::sources::FileTree;

/// The spec's fields that replace one of the file's.
const REPLACED: [(&str, &str); 3] = [
    ("targetNamespace", "namespace"),
    ("namePrefix", "namePrefix"),
    ("nameSuffix", "nameSuffix"),
];

pub fn kustomization(task: &mut Task<'_>) -> Step<Vec<Object>> {
    let spec = task.spec();
    common::place(task, "spec");
    task.findings.placement.keeps_objects = spec["prune"] != true;
    task.findings.placement.outlives_pointer = outlives_deletion(spec);
    let reference = Reference::of(&spec["sourceRef"], task.namespace());
    let source = FluxSource::open(task, reference, &FieldPath::of("spec.sourceRef"))?;
    let field = FieldPath::of("spec.path");
    let folder = source.folder(spec["path"].text(), task, &field)?;
    let tree = source.tree.as_ref();
    let mut edit = if has_kustomization(&folder, tree) {
        Edit::of_own_file(&folder, tree)?
    } else {
        let mut resources = Vec::new();
        list_manifests(&folder, &folder, tree, &mut resources)?;
        Edit::of_new_file(&folder, tree, resources, &task.origin_of(&field))
    };
    write_spec(&mut edit, task);
    let mut objects = Task::covering(&folder, tree, edit.build(task, &field))?;
    objects.retain(|object| !object.is("kustomize.config.k8s.io", "Kustomization"));
    substitute::post_build(&mut objects, task)?;
    common::add_common_metadata(&mut objects, task);
    Ok(objects)
}

/// Each YAML file at any depth, and each folder that has a kustomization as a whole.
fn list_manifests(
    folder: &Path,
    top: &Path,
    tree: &dyn FileTree,
    resources: &mut Vec<String>,
) -> Step<()> {
    for entry in tree.list(folder, folder)? {
        let is_listed = match entry.found? {
            Found::File(file) => file
                .extension()
                .is_some_and(|ending| ending == "yaml" || ending == "yml"),
            Found::Folder(inner) if has_kustomization(&inner, tree) => true,
            Found::Folder(inner) if !inner.ends_with(".git") => {
                list_manifests(&inner, top, tree, resources)?;
                false
            }
            _ => false,
        };
        if is_listed {
            resources.push(
                Path::new(".")
                    .join(entry.path.strip_prefix(top).unwrap_or(&entry.path))
                    .display()
                    .to_string(),
            );
        }
    }
    Ok(())
}

fn write_spec(edit: &mut Edit<'_>, task: &Task<'_>) {
    let spec = task.spec();
    let holder = FieldPath::of("spec");
    for (field, key) in REPLACED {
        if let Some(text) = filled(&spec[field]) {
            edit.set(key, text.into(), task.origin_of(&holder.key(field)));
        }
    }
    edit.append_all("patches", task, &holder.key("patches"));
    edit.append_components(spec, &task.origin_of(&holder));
    common::merge_images(edit, task, &holder);
    let written = task.origin_of(&holder.key("buildMetadata"));
    if !spec["buildMetadata"].is_zero() {
        edit.set("buildMetadata", spec["buildMetadata"].clone(), written);
    } else if edit.get("resources").is_zero() && edit.get("bases").is_zero() {
        // Flux adds this so that kustomize does not refuse the file as empty.
        edit.set("buildMetadata", json!(["originAnnotations"]), written);
    }
}
