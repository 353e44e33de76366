//! What lies below a kustomization that the user has named, and is no part of its build.

use std::path::{Path, PathBuf};

use super::classify::{FileKind, classify};
use super::codes::UNLISTED_MANIFEST;
use super::unlisted::{Standing, Usage};
use super::walk::{Findings, FoundFile};
use crate::diagnostic::Diagnostic;
use crate::sources::FileTree;

/// The units and manifests among `findings` that the build of `built` has not read. Files beside those folders are left out.
pub fn unread(
    findings: Findings,
    built: &[&Path],
    usage: &Usage,
    tree: &dyn FileTree,
) -> Vec<PathBuf> {
    let is_built = |folder: &Path| built.contains(&folder);
    let mut paths = [
        findings.kustomizations,
        findings.charts,
        findings.apps,
        findings.bundles,
    ]
    .concat();
    paths.retain(|folder| !is_built(folder) && !usage.covers(folder));
    let is_unread = |file: &FoundFile| {
        matches!(
            usage.standing_of(file),
            Standing::Loose | Standing::Unlisted
        ) && !file.real.parent().is_some_and(is_built)
            && !paths.iter().any(|folder| file.real.starts_with(folder))
            && tree
                .read(&file.path)
                .is_ok_and(|source| classify(&source) == FileKind::Manifest)
    };
    let files: Vec<FoundFile> = findings.files.into_iter().filter(is_unread).collect();
    paths.extend(files.into_iter().map(|file| file.path));
    paths.sort();
    paths
}

pub fn warning(folder: &Path, unread: &[PathBuf], tree: &dyn FileTree) -> Option<Diagnostic> {
    let first = tree.name(unread.first()?);
    let named = match unread.len() - 1 {
        0 => format!("`{first}`"),
        more => format!("`{first}` and {more} more"),
    };
    let message = format!("this folder is built as one kustomization, which leaves out {named}");
    let warning = Diagnostic::warning(UNLISTED_MANIFEST, message);
    Some(
        warning
            .with_help("name those paths too, or leave them out with --exclude")
            .in_file(tree.name(folder)),
    )
}
