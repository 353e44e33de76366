//! Finds CRDs elsewhere in the repository, for the custom resources that have none among the inputs.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use memchr::memmem;
use rayon::prelude::*;

use super::walk::{AppFolders, walk};
use crate::diagnostic::Diagnostics;
use crate::kube::GroupKind;
use crate::object::{self, Object};
use crate::pipeline::folder_inputs::FolderInputs;
use crate::schema::{Release, lifecycle};
use crate::sources::Exclusions;
use crate::sources::FileTree;

/// Adds the CRDs of these repositories for the kinds that lack one.
pub fn add_repository_crds(
    inputs: &mut FolderInputs,
    roots: &[PathBuf],
    exclusions: &Exclusions,
    tree: &dyn FileTree,
) {
    for root in roots {
        let found = crds_for(inputs.objects(), root, exclusions, tree);
        inputs.crds.extend(found);
    }
}

/// A file that cannot be read is passed over. It is no input, and the kind is then reported as unchecked.
fn crds_for<'o>(
    objects: impl Iterator<Item = &'o Object> + Clone,
    root: &Path,
    exclusions: &Exclusions,
    tree: &dyn FileTree,
) -> Vec<Object> {
    let is_custom = |object: &&Object| {
        !object.group().is_empty() && lifecycle::find(object.api_version(), object.kind()).is_none()
    };
    let mut wanted: HashSet<GroupKind<'_>> = objects
        .clone()
        .filter(is_custom)
        .map(GroupKind::of)
        .collect();
    for defined in objects.filter_map(GroupKind::defined_by) {
        wanted.remove(&defined);
    }
    let release = Release::default();
    wanted.retain(|kind| release.kind(*kind).is_none());
    if wanted.is_empty() {
        return Vec::new();
    }
    let groups: HashSet<&str> = wanted.iter().map(|kind| kind.group).collect();
    let read = |path: &PathBuf| {
        let source = tree.read(path).ok()?;
        let holds = |word: &str| memmem::find(source.bytes(), word.as_bytes()).is_some();
        if !holds("CustomResourceDefinition") || !groups.iter().any(|group| holds(group)) {
            return None;
        }
        object::read_all_lean(vec![source], &mut Diagnostics::default()).ok()
    };
    let found: Vec<Vec<Object>> = candidates(root, exclusions, tree)
        .par_iter()
        .filter_map(read)
        .collect();
    // A patch for a CRD usually has no names of its own, and so is not taken for one.
    let is_wanted = |object: &Object| {
        object.version() == "v1"
            && GroupKind::defined_by(object).is_some_and(|kind| wanted.contains(&kind))
    };
    found.into_iter().flatten().filter(is_wanted).collect()
}

fn candidates(root: &Path, exclusions: &Exclusions, tree: &dyn FileTree) -> Vec<PathBuf> {
    let found = walk(root, AppFolders::Plain, exclusions, tree);
    let mut files = found.files;
    for chart in found.charts {
        files.extend(walk(&chart.join("crds"), AppFolders::Plain, exclusions, tree).files);
    }
    files.into_iter().map(|file| file.path).collect()
}
