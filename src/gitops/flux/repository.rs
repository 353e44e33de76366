//! The folder that stands for a GitRepository, an OCIRepository or a Bucket.

use std::path::PathBuf;

use serde_json::Value;

use crate::gitops::source_tree::SourceTree;
use crate::gitops::task::{Step, Task, filled};
use crate::object::ValueExt;
use crate::path::FieldPath;

/// A source object's identity.
#[derive(Clone, Copy)]
pub struct Reference<'r> {
    pub kind: &'r str,
    pub namespace: &'r str,
    pub name: &'r str,
}

impl<'r> Reference<'r> {
    pub fn of(written: &'r Value, default_namespace: &'r str) -> Self {
        Self {
            kind: written["kind"].text(),
            namespace: filled(&written["namespace"]).unwrap_or(default_namespace),
            name: written["name"].text(),
        }
    }
}

/// `field` is the part of the task's object that has led to the source.
pub fn open<'t>(
    task: &mut Task<'t>,
    reference: Reference<'_>,
    field: &FieldPath,
) -> Step<(PathBuf, SourceTree<'t>)> {
    let Reference {
        kind,
        namespace,
        name,
    } = reference;
    let context = task.context;
    let object = task.find(kind, namespace, name);
    let spec = object.map_or(&Value::Null, |object| &object.body()["spec"]);
    let full_name = format!("{namespace}/{name}");
    // Bootstrapping or an operator makes this one, and it is the repository that holds the cluster's own objects.
    let is_own =
        object.is_none() && kind == "GitRepository" && full_name == "flux-system/flux-system";
    let mapped = context.folder_of(&[&full_name, name], spec["url"].as_str());
    let Some(root) = mapped.or(is_own.then_some(&context.settings.root)) else {
        let cause = match object {
            Some(_) => format!("the {kind} `{full_name}` is not this repository"),
            None => format!("nothing here defines the {kind} `{full_name}`"),
        };
        return Err(task.gap(
            field,
            &cause,
            format!("give its files with --source {name}=DIR"),
        ));
    };
    if !spec["include"].is_zero() && root == context.settings.root {
        let cause = format!("the {kind} `{full_name}` includes other repositories");
        return Err(task.gap(
            field,
            &cause,
            format!("put them together in a folder, and give it with --source {name}=DIR"),
        ));
    }
    let tree = SourceTree::of_flux(
        root,
        &context.ignore_files(root),
        spec["ignore"].text(),
        context.tree,
    );
    let revision = ["commit", "digest", "name", "semver", "tag", "branch"]
        .iter()
        .find_map(|key| filled(&spec["ref"][key]));
    task.note_revision(revision.unwrap_or_default());
    Ok((root.to_owned(), tree))
}
