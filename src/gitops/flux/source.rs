//! The files that a `sourceRef` leads to.

use std::path::{Path, PathBuf};

use super::artifact;
use super::repository::{self, Reference};
use crate::gitops::task::{Step, Task};
use crate::kustomize::Found;
use crate::path::{FieldPath, clean};
use crate::sources::FileTree;

pub struct FluxSource<'s> {
    pub root: PathBuf,
    pub tree: Box<dyn FileTree + 's>,
}

impl<'s> FluxSource<'s> {
    pub fn open(task: &mut Task<'s>, reference: Reference<'_>, field: &FieldPath) -> Step<Self> {
        if reference.kind == "ExternalArtifact"
            && let Some(tree) = artifact::generate(task, reference, field)?
        {
            return Ok(Self {
                root: tree.root.clone(),
                tree: Box::new(tree),
            });
        }
        let (root, tree) = repository::open(task, reference, field)?;
        Ok(Self {
            root,
            tree: Box::new(tree),
        })
    }

    /// A path counts from the root, and `..` cannot leave that.
    pub fn find(&self, path: &str) -> Step<Found> {
        let inside = clean(&Path::new("/").join(path));
        let path = clean(&self.root.join(inside.strip_prefix("/").unwrap_or(&inside)));
        Ok(self.tree.find(&path, &self.root)?)
    }

    pub fn folder(&self, path: &str, task: &Task<'_>, field: &FieldPath) -> Step<PathBuf> {
        match self.find(path)? {
            Found::Folder(folder) => task
                .require_checked_out(&folder, &self.root, field)
                .map(|()| folder),
            _ => Err(task.lacks_folder(field, path)),
        }
    }
}
