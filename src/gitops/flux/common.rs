//! The fields that a Kustomization and a HelmRelease share.

use serde_json::{Value, json};

use crate::gitops::edit::Edit;
use crate::gitops::task::{Task, filled};
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;

/// Notes the cluster, and the ignore rules that the map at `rules_holder` has.
pub fn place(task: &mut Task<'_>, rules_holder: &str) {
    let config = &task.spec()["kubeConfig"];
    if let Some(name) =
        filled(config.at("secretRef.name")).or(filled(config.at("configMapRef.name")))
    {
        task.findings.placement.destination = Some(format!("{}/{name}", task.namespace()));
    }
    if let Some(rules) = task.object.body().at(rules_holder).get("ignore") {
        task.findings.placement.ignored = Some((
            json!({"ignore": rules}),
            task.origin_of(&FieldPath::of(rules_holder)),
        ));
    }
}

/// `holder` is the map with the `images`. A new name keeps the file's tag, and a new tag or digest replaces both.
pub fn merge_images(edit: &mut Edit<'_>, task: &Task<'_>, holder: &FieldPath) {
    let field = holder.key("images");
    let images = field.get(task.object.body()).map_or(&[][..], Value::items);
    for (index, image) in images.iter().enumerate() {
        let own = edit
            .named("images", &image["name"])
            .cloned()
            .unwrap_or_default();
        let has_version = filled(&image["newTag"])
            .or(filled(&image["digest"]))
            .is_some();
        let versioned = if has_version { image } else { &own };
        let merged = json!({
            "name": image["name"],
            "newName": filled(&image["newName"]).or(filled(&own["newName"])),
            "newTag": versioned["newTag"],
            "digest": versioned["digest"],
        });
        edit.set_named("images", merged, task.origin_of(&field.index(index)));
    }
}

/// It reaches only each object's own `metadata`.
pub fn add_common_metadata(objects: &mut [Object], task: &Task<'_>) {
    for part in ["labels", "annotations"] {
        for (key, value) in task.spec()["commonMetadata"][part].entries() {
            let written = task.origin_of(&FieldPath::of("spec.commonMetadata").key(part).key(key));
            for object in objects.iter_mut() {
                if let Some(map) = object.body_mut().map_at(&format!("metadata.{part}")) {
                    map.insert(key.clone(), value.clone());
                    object.borrow_field(
                        FieldPath::of("metadata").key(part).key(key),
                        written.clone(),
                    );
                }
            }
        }
    }
}
