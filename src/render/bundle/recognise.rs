//! Tells an OLM bundle from a folder of manifests, and makes the App that stands for it.

use std::path::Path;

use serde_json::json;

use super::contents::{describes_package, holds_csv, holds_kind};
use crate::config;
use crate::yaml::Source;

const ANNOTATION_PREFIX: &[u8] = b"operators.operatorframework.io.bundle.";

/// Whether the folder with these files is a bundle. A package of bundles counts too, so that it gets a fitting error.
pub fn is_bundle(folder: &Path, files: &[&Source]) -> bool {
    let annotations = folder.join("metadata/annotations.yaml");
    let is_annotated = files
        .iter()
        .any(|file| Path::new(file.name()) == annotations && annotates_bundle(file));
    if is_annotated {
        return true;
    }
    let csvs: Vec<&Source> = files
        .iter()
        .copied()
        .filter(|file| holds_csv(file))
        .collect();
    // Manifests with an OperatorGroup are meant for OLM itself.
    if csvs.is_empty() || files.iter().any(|file| holds_kind(file, "OperatorGroup")) {
        return false;
    }
    let versions: Vec<Option<&Path>> = csvs.iter().map(|csv| subfolder(folder, csv)).collect();
    let is_flat = versions.contains(&None);
    let belongs_to_package =
        |file: &Source| describes_package(file) || versions.contains(&subfolder(folder, file));
    is_flat || files.iter().copied().all(belongs_to_package)
}

/// Whether a `metadata/annotations.yaml` is a bundle's.
pub fn annotates_bundle(file: &Source) -> bool {
    memchr::memmem::find(file.bytes(), ANNOTATION_PREFIX).is_some()
}

/// The subfolder of `folder` that a file is in or below.
fn subfolder<'f>(folder: &Path, file: &'f Source) -> Option<&'f Path> {
    let mut parents = Path::new(file.name()).ancestors().skip(1);
    parents.find(|parent| parent.parent() == Some(folder))
}

/// An App that adds nothing of dryrig's own to the bundle's objects.
pub fn app_for(folder: &Path, namespace: Option<&str>) -> Source {
    let mut app = json!({
        "apiVersion": config::API_VERSION,
        "kind": "App",
        "metadata": {"name": "bundle"},
        "spec": {
            "bundle": {"path": folder.to_string_lossy()},
            "standardLabels": false,
            "transforms": {"checksums": false},
        },
    });
    if let Some(namespace) = namespace {
        app["metadata"]["namespace"] = json!(namespace);
    }
    Source::generated(app.to_string())
}
