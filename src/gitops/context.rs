//! What the user has supplied for following, and the way to files and programs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use super::source_tree::IgnoreFile;
use crate::kube::KubeVersion;
use crate::object::Object;
use crate::sources::{FileTree, Programs, Reuse, Shelf};

/// Its paths are absolute, with their links resolved.
#[derive(Clone)]
pub struct FollowSettings {
    /// The root of this repository.
    pub root: PathBuf,
    /// The URL of its remote `origin`.
    pub origin: Option<String>,
    /// The folders that stand for other sources, by name or URL. The first that fits counts.
    pub sources: Vec<(String, PathBuf)>,
    pub charts: Vec<PathBuf>,
    pub variables: BTreeMap<String, String>,
    /// Objects that are read in place of the cluster's, and never deployed.
    pub stand_ins: Vec<Object>,
    /// The namespace of a starting object that names none.
    pub namespace: String,
    pub kube_version: KubeVersion,
    /// The APIs that charts find in the cluster, beside the built-in ones.
    pub api_versions: Vec<String>,
    pub uses_kustomize: bool,
}

#[derive(Clone)]
pub struct Context<'c> {
    pub settings: &'c FollowSettings,
    pub tree: &'c dyn FileTree,
    pub programs: &'c dyn Programs,
    pub reuse: &'c Reuse,
    pub shelf: Arc<Shelf>,
    /// What is read once for all units goes through this, and so counts for none of them.
    shared_tree: &'c dyn FileTree,
    ignore_files: Arc<Mutex<HashMap<PathBuf, Arc<[IgnoreFile]>>>>,
}

impl<'c> Context<'c> {
    pub fn new(
        settings: &'c FollowSettings,
        tree: &'c dyn FileTree,
        programs: &'c dyn Programs,
        reuse: &'c Reuse,
    ) -> Self {
        Self {
            settings,
            tree,
            programs,
            reuse,
            shelf: Arc::new(Shelf::read(&settings.charts, tree)),
            shared_tree: tree,
            ignore_files: Arc::default(),
        }
    }

    pub(super) fn reading_through(&self, tree: &'c dyn FileTree) -> Self {
        Self {
            tree,
            ..self.clone()
        }
    }

    /// The folder that stands for a source with one of these names, or with this URL.
    pub(super) fn folder_of(&self, names: &[&str], url: Option<&str>) -> Option<&'c Path> {
        let settings = self.settings;
        let is_url =
            |other: &str| url.is_some_and(|url| repository_of(url) == repository_of(other));
        let mapped = settings
            .sources
            .iter()
            .find(|(key, _)| names.contains(&key.as_str()) || is_url(key));
        match mapped {
            Some((_, folder)) => Some(folder),
            None => settings
                .origin
                .as_deref()
                .filter(|origin| is_url(origin))
                .map(|_| settings.root.as_path()),
        }
    }

    /// The `.sourceignore` files of a source, which is searched only once.
    pub(super) fn ignore_files(&self, root: &Path) -> Arc<[IgnoreFile]> {
        let mut found = self
            .ignore_files
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let files = found
            .entry(root.to_owned())
            .or_insert_with(|| IgnoreFile::all_below(root, self.shared_tree).into());
        Arc::clone(files)
    }
}

/// A URL's host and path. CI clones over HTTPS what a cluster reads over SSH, so the scheme, user and port play no part.
fn repository_of(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let (host, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => url.split_once(':').unwrap_or(("", &url)),
    };
    let host = host.rsplit('@').next().unwrap_or(host);
    let host = host.split(':').next().unwrap_or(host);
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_reach_a_repository_names_the_same_one() {
        for url in [
            "https://token@Example.com/acme/fleet/",
            "git@example.com:acme/fleet.git",
            "ssh://git@example.com:22/acme/fleet",
        ] {
            assert_eq!(repository_of(url), "example.com/acme/fleet");
        }
    }
}
