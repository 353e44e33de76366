//! The `kustomize edit` commands that Argo CD runs before it builds. It follows `util/kustomize/kustomize.go`.

use std::path::Path;

use serde_json::{Value, json};

use super::source::{ArgoSource, Repository};
use crate::gitops::edit::Edit;
use crate::gitops::task::{Step, Task, filled};
use crate::kube::image::Image;
use crate::object::{Map, Object, ValueExt};

pub fn build(
    folder: &Path,
    repository: &Repository<'_>,
    source: &ArgoSource,
    task: &mut Task<'_>,
) -> Step<Vec<Object>> {
    let settings = &source.spec["kustomize"];
    let field = source.field.key("kustomize");
    let written = |key: &str| task.origin_of(&field.key(key));
    let mut edit = Edit::of_own_file(folder, &repository.tree)?;
    for key in ["namePrefix", "nameSuffix", "namespace"] {
        if let Some(text) = filled(&settings[key]) {
            edit.set(key, text.into(), written(key));
        }
    }
    for image in settings["images"].items() {
        let image = image_entry(&source.with_variables(image.text(), task), &edit);
        edit.set_named("images", image, written("images"));
    }
    for replicas in settings["replicas"].items() {
        let count = replicas["count"]
            .text()
            .parse::<i64>()
            .map_or(replicas["count"].clone(), Value::from);
        edit.set_named(
            "replicas",
            json!({"name": replicas["name"], "count": count}),
            written("replicas"),
        );
    }
    let expanded = |value: &Value| Value::from(source.with_variables(value.text(), task));
    let labels: Map = settings["commonLabels"]
        .entries()
        .map(|(key, value)| (key.clone(), expanded(value)))
        .collect();
    if settings["labelWithoutSelector"] != true {
        for (key, value) in labels {
            edit.set_entry("commonLabels", &key, value, written("commonLabels"));
        }
    } else if !labels.is_empty() {
        let entry =
            json!({"pairs": labels, "includeTemplates": settings["labelIncludeTemplates"] == true});
        edit.append("labels", entry, written("commonLabels"));
    }
    for (key, value) in settings["commonAnnotations"].entries() {
        let value = if settings["commonAnnotationsEnvsubst"] == true {
            expanded(value)
        } else {
            value.clone()
        };
        edit.set_entry(
            "commonAnnotations",
            key,
            value,
            written("commonAnnotations"),
        );
    }
    for (index, patch) in settings["patches"].items().iter().enumerate() {
        edit.append(
            "patches",
            patch.clone(),
            task.origin_of(&field.key("patches").index(index)),
        );
    }
    edit.append_components(settings, &task.origin_of(&field));
    edit.build(task, &source.field)
}

/// From `[OLD=]NEW[:TAG][@DIGEST]`. It replaces the file's entry, and a `*` keeps that entry's part.
fn image_entry(written: &str, edit: &Edit<'_>) -> Value {
    let (old, new) = written
        .split_once('=')
        .map_or((None, written), |(old, new)| (Some(old), new));
    let image = Image::split(new);
    let mut entry = json!({
        "name": old.unwrap_or(image.name),
        "newName": old.map(|_| image.name),
        "newTag": image.tag.unwrap_or_default(),
        "digest": image.digest.unwrap_or_default(),
    });
    let own = edit
        .named("images", &entry["name"])
        .cloned()
        .unwrap_or_default();
    for key in ["newName", "newTag", "digest"] {
        if entry[key] == "*" {
            entry[key] = own[key].clone();
        }
    }
    entry
}
