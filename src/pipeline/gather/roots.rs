//! The folders that following starts from, and which of them are one cluster.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::config;
use crate::gitops::{PointerKind, deploys_folders};
use crate::object::Object;
use crate::path::clean;
use crate::pipeline::folder_inputs::{BuiltUnit, FolderInputs, UnitKind};

const FLUX_FOLDER: &str = "flux-system";

/// An object's group, kind, namespace and name, as they are written.
pub type WrittenIdentity<'o> = (&'o str, &'o str, Option<&'o str>, &'o str);

/// The inputs of one folder: a built unit, or its loose files.
pub struct Root {
    /// Flux keeps its own objects in a subfolder of the cluster's, so that subfolder goes by its parent.
    folder: PathBuf,
    pub pieces: Vec<BuiltUnit>,
}

pub struct ClusterRoots {
    /// It is `None` for the only cluster of a run.
    pub label: Option<String>,
    pub roots: Vec<Root>,
}

pub fn identity_of(object: &Object) -> WrittenIdentity<'_> {
    (
        object.group(),
        object.kind(),
        object.namespace(),
        object.name(),
    )
}

impl Root {
    /// Apps among the loose files stay where they are, to be rendered.
    pub fn take_all(inputs: &mut FolderInputs) -> Vec<Self> {
        let mut roots = Vec::new();
        for unit in std::mem::take(&mut inputs.units) {
            let mut folder = clean(Path::new(&unit.name));
            if folder.ends_with(FLUX_FOLDER) {
                folder.pop();
            }
            roots.push(Self {
                folder,
                pieces: vec![unit],
            });
        }
        let has_no_app = |file: &mut BuiltUnit| !file.objects.iter().any(config::is_app);
        let mut by_folder: IndexMap<PathBuf, Vec<BuiltUnit>> = IndexMap::new();
        for file in inputs.loose.extract_if(.., has_no_app) {
            let folder = clean(&Path::new(&file.name).with_file_name(""));
            by_folder.entry(folder).or_default().push(file);
        }
        for (folder, pieces) in by_folder {
            roots.push(Self { folder, pieces });
        }
        roots
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.pieces.iter().flat_map(|piece| &piece.objects)
    }

    fn pointers(&self) -> impl Iterator<Item = WrittenIdentity<'_>> {
        self.objects()
            .filter(|object| PointerKind::of(object).is_some())
            .map(identity_of)
    }

    pub fn has_pointers(&self) -> bool {
        self.pointers().next().is_some()
    }

    pub fn name(&self) -> String {
        if self.folder.as_os_str().is_empty() {
            ".".to_owned()
        } else {
            self.folder.display().to_string()
        }
    }

    /// It sorts those first that are likeliest to lead to the others.
    pub fn rank(&self) -> (bool, bool, usize) {
        let is_bootstrap = self
            .pieces
            .iter()
            .any(|piece| piece.name.ends_with(FLUX_FOLDER));
        let is_loose = self.pieces.iter().all(|piece| piece.kind == UnitKind::File);
        (!is_bootstrap, !is_loose, self.folder.components().count())
    }

    /// The top of a repository is not taken to be a cluster's folder, with all below it.
    fn holds(&self, other: &Self) -> bool {
        let is_top = self.folder.parent().is_none();
        other.folder == self.folder || (!is_top && other.folder.starts_with(&self.folder))
    }
}

/// The names of the roots that a search has found apart from a deployer's, and that deploy no folder themselves.
pub fn undeployed(roots: &[Root]) -> HashSet<String> {
    let leaders: Vec<&Root> = roots
        .iter()
        .filter(|root| root.objects().any(deploys_folders))
        .collect();
    let mut names: HashSet<String> = roots.iter().map(Root::name).collect();
    for root in roots {
        let is_named = root.pieces.iter().any(|piece| piece.found_at.is_none());
        if is_named || leaders.is_empty() || leaders.iter().any(|leader| leader.holds(root)) {
            names.remove(&root.name());
        }
    }
    names
}

/// All roots are for one cluster, unless two define the same Flux or Argo CD object. Then each outermost folder is one.
pub fn by_cluster(mut roots: Vec<Root>) -> Vec<ClusterRoots> {
    if !has_clash(&roots) {
        return vec![ClusterRoots { label: None, roots }];
    }
    roots.sort_by_cached_key(|root| (root.folder.clone(), !root.has_pointers()));
    let mut clusters: Vec<ClusterRoots> = Vec::new();
    for root in roots {
        match clusters.iter_mut().rfind(|cluster| cluster.takes_in(&root)) {
            Some(cluster) => cluster.roots.push(root),
            None => clusters.push(ClusterRoots {
                label: Some(root.name()),
                roots: vec![root],
            }),
        }
    }
    clusters
}

fn has_clash(roots: &[Root]) -> bool {
    let mut first_folders: HashMap<WrittenIdentity<'_>, &Path> = HashMap::default();
    for root in roots {
        for pointer in root.pointers() {
            if *first_folders.entry(pointer).or_insert(&root.folder) != root.folder {
                return true;
            }
        }
    }
    false
}

impl ClusterRoots {
    /// A folder with no Flux or Argo CD object says nothing about clusters, and so takes in none below it.
    fn takes_in(&self, root: &Root) -> bool {
        let outermost = &self.roots[0];
        if !root.folder.starts_with(&outermost.folder) || !outermost.has_pointers() {
            return false;
        }
        let defined: HashSet<WrittenIdentity<'_>> =
            self.roots.iter().flat_map(Root::pointers).collect();
        root.pointers().all(|pointer| !defined.contains(&pointer))
    }
}
