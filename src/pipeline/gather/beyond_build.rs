//! What lies below a kustomization or a config that the user has named, and is no part of its build.

use std::path::{Path, PathBuf};

use super::classify::{FileKind, classify};
use super::codes::UNLISTED_MANIFEST;
use super::unlisted::{Standing, Usage};
use super::walk::{AppFolders, Findings, FoundFile, walk};
use crate::diagnostic::Diagnostic;
use crate::kustomize::FILE_NAMES;
use crate::pipeline::desired::FOLDER_CONFIG;
use crate::sources::{Exclusions, FileTree, has_file};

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
    let named = first_and_count(unread, tree)?;
    let message = format!("this folder is built as one kustomization, which leaves out {named}");
    let warning = Diagnostic::warning(UNLISTED_MANIFEST, message);
    Some(
        warning
            .with_help("name those paths too, or leave them out with --exclude")
            .in_file(tree.name(folder)),
    )
}

/// A `dryrig.yaml` stands for its whole folder, which is a surprise at the root of a repository. The config need not exist yet.
pub fn hidden_by_config(
    folder: &Path,
    exclusions: &Exclusions,
    tree: &dyn FileTree,
) -> Option<Diagnostic> {
    let mut hidden: Vec<PathBuf> = Vec::new();
    for name in FILE_NAMES.iter().chain(&["Chart.yaml"]) {
        if has_file(folder, name, tree) {
            hidden.push(folder.join(name));
        }
    }
    let findings = walk(folder, AppFolders::Rendered, exclusions, tree);
    let below = unread(findings, &[], &Usage::default(), tree);
    hidden.extend(below.into_iter().filter(|path| path != folder));
    let named = first_and_count(&hidden, tree)?;
    let message = format!("this config stands for its whole folder, which leaves out {named}");
    let warning = Diagnostic::warning(UNLISTED_MANIFEST, message);
    let config = tree.name(&folder.join(FOLDER_CONFIG));
    Some(
        warning
            .with_help("move the config into a folder of its own")
            .in_file(config),
    )
}

fn first_and_count(paths: &[PathBuf], tree: &dyn FileTree) -> Option<String> {
    let first = tree.name(paths.first()?);
    Some(match paths.len() - 1 {
        0 => format!("`{first}`"),
        more => format!("`{first}` and {more} more"),
    })
}
