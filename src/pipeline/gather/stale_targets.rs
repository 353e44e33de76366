//! Kustomizations that select objects by an API version, which a conversion in place takes from under them.

use std::path::Path;

use serde_json::Value;

use super::codes::STALE_TARGET;
use super::walk::{AppFolders, walk};
use crate::diagnostic::{Diagnostic, Diagnostics, Severity};
use crate::kustomize::{FILE_NAMES, Found};
use crate::object::{Origin, ValueExt, split_api_version};
use crate::path::FieldPath;
use crate::sources::Exclusions;
use crate::sources::{FileTree, work_tree_of};
use crate::upgrade::Finding;
use crate::yaml;

/// A warning for each selector, in the work tree around `folder`, that names a version which is being converted.
pub fn stale_targets(folder: &Path, converted: &[Finding], tree: &dyn FileTree) -> Vec<Diagnostic> {
    let root = work_tree_of(folder, tree).unwrap_or(folder);
    let mut warnings = Vec::new();
    for folder in walk(root, AppFolders::Plain, &Exclusions::default(), tree).kustomizations {
        for name in FILE_NAMES {
            let Ok(Found::File(file)) = tree.find(&folder.join(name), &folder) else {
                continue;
            };
            let source = tree.read(&file).ok();
            let documents =
                source.and_then(|source| yaml::read(source, &mut Diagnostics::default()).ok());
            for parsed in documents.unwrap_or_default() {
                let origin = Origin::new(parsed.document);
                visit(&parsed.value, &FieldPath::root(), &mut |selector, path| {
                    warnings.extend(warning(selector, &origin.inside(path), converted));
                });
            }
        }
    }
    warnings
}

fn visit(value: &Value, path: &FieldPath, on_map: &mut impl FnMut(&Value, &FieldPath)) {
    if value.is_object() {
        on_map(value, path);
    }
    for (key, child) in value.entries() {
        visit(child, &path.key(key), on_map);
    }
    for (index, item) in value.items().iter().enumerate() {
        visit(item, &path.index(index), on_map);
    }
}

fn warning(selector: &Value, origin: &Origin, converted: &[Finding]) -> Option<Diagnostic> {
    let version = selector["version"].as_str()?;
    let fits =
        |key: &str, actual: &str| selector[key].as_str().is_none_or(|wanted| wanted == actual);
    let finding = converted.iter().find(|finding| {
        let (group, old_version) = split_api_version(&finding.api_version);
        old_version == version && fits("group", group) && fits("kind", &finding.subject.kind)
    })?;
    let message = format!(
        "{} is no longer {}, so kustomize will pass over it here in silence",
        finding.subject, finding.api_version
    );
    let warning = origin.diagnostic(
        STALE_TARGET,
        Severity::Warning,
        &FieldPath::of("version"),
        message,
    );
    Some(
        warning.with_help(
            "remove the version and the group, and check that the patch suits the new API",
        ),
    )
}
