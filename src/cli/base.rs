//! `--base`: where the other revision's files are.

use std::path::{Path, PathBuf};

use super::codes::BASE_NOT_FOUND;
use super::disk::Disk;
use super::git::{RevisionCopy, WorkTree};
use super::input::STDIN;
use super::invocation::Invocation;
use super::relocation::Relocation;
use super::repository::{Repository, SETTINGS_FILE};
use super::tree::{DiskTree, real_path, repository_root};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, OrReport};
use crate::pipeline::codes::INVALID_OPTION;
use crate::pipeline::review::Base;
use crate::review::Uncompared;
use crate::yaml::Source;

const CONFINED_HELP: &str =
    "this run is confined, and a base or a work tree's root outside the confinement is not seen";

pub struct BaseRevision {
    /// Its disk also reaches a copy that has been taken from git, and its settings are its own.
    pub invocation: Invocation,
    /// The counterparts of the command's paths, as far as they exist.
    pub paths: Vec<PathBuf>,
    pub relocation: Relocation,
    /// Each of its paths, and its root, with what the newer revision calls them.
    pub counterparts: Vec<(PathBuf, PathBuf)>,
    copy: Option<RevisionCopy>,
}

impl BaseRevision {
    pub fn open(
        name: &str,
        paths: &[PathBuf],
        invocation: &Invocation,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        let disk = &invocation.disk;
        let first = paths.first().map_or(Path::new("."), PathBuf::as_path);
        let (root, is_work_tree) = repository_root(first, disk).or_report(diagnostics)?;
        let work_tree = is_work_tree.then_some(WorkTree(&root));
        let is_path = disk.is_file(Path::new(name)) || disk.is_folder(Path::new(name));
        // A confinement hides a path, and the root of a work tree, without saying whether they exist.
        let confined = |problem: Diagnostic| {
            let is_shallow = problem.help().is_some_and(|help| help.contains("shallow"));
            if disk.is_confined() && problem.is(BASE_NOT_FOUND) && !is_shallow {
                return problem.with_help(CONFINED_HELP);
            }
            problem
        };
        let located = match (&work_tree, is_path) {
            (Some(work_tree), true)
                if !name.starts_with(['.', '/']) && work_tree.has_revision(name) =>
            {
                let problem = Diagnostic::error(
                    INVALID_OPTION,
                    format!("--base: `{name}` is both a path and a revision"),
                );
                Err(problem.with_help(format!(
                    "write `./{name}` for the path, or `{name}~0` for the revision"
                )))
            }
            (_, true) => Located::at_path(Path::new(name), paths, &root, disk),
            (Some(work_tree), false) => Located::in_git(name, paths, work_tree, disk),
            (None, false) => Err(Diagnostic::error(
                BASE_NOT_FOUND,
                format!("there is no path `{name}`, and the input is in no git work tree"),
            )),
        };
        let Located {
            counterparts,
            base_root,
            copy,
        } = located.map_err(confined).or_report(diagnostics)?;
        let disk = disk
            .widened(copy.as_ref().map(|copy| copy.root.as_path()))
            .or_report(diagnostics)?;
        let relocation = Relocation {
            origin: work_tree.and_then(|work_tree| work_tree.origin()),
            from: root,
            to: base_root,
        };
        let present = counterparts.iter().take(paths.len()).map(|(old, _)| old);
        let base_paths: Vec<PathBuf> = present
            .filter(|path| matches!(disk.is_absent(path), Ok(false)))
            .cloned()
            .collect();
        let repository = Repository::in_base(&invocation.repository, &relocation, &disk);
        let invocation = Invocation {
            disk,
            policy: invocation.policy.clone(),
            repository,
        };
        Ok(Self {
            invocation,
            paths: base_paths,
            relocation,
            counterparts,
            copy,
        })
    }

    /// What the pipeline needs to know of it. `name` is what the user has called it.
    pub fn as_base<'b>(&'b self, name: &'b str) -> Base<'b> {
        Base {
            loader: &self.invocation.disk,
            name,
            counterparts: self.counterparts.clone(),
            doubts: self.doubts(),
        }
    }

    /// What differs from the newer revision in a way that no object shows.
    fn doubts(&self) -> Vec<Uncompared> {
        let mut doubts = Vec::new();
        for path in self.copy.iter().flat_map(|copy| &copy.unread_submodules) {
            doubts.push(Uncompared::of_path(
                path,
                "this submodule changes, and its files in the base are not at hand",
            ));
        }
        if self.invocation.repository.selects_other_inputs {
            let cause = "its exclusions, sources or stand-ins change, and the new ones are used for both sides";
            doubts.push(Uncompared::of_path(SETTINGS_FILE, cause));
        }
        doubts
    }

    /// Those of these files of values that differ in the base, although no build has read them.
    pub fn changed_values(&self, unused: &[PathBuf]) -> Vec<Uncompared> {
        let disk = &self.invocation.disk;
        let content = |file: &Path| disk.read_file(file).ok().map(Source::into_bytes);
        let mut doubts = Vec::new();
        for file in unused {
            if content(&self.relocation.in_base(file, disk)) != content(file) {
                let tree = DiskTree::at(Path::new("."), disk);
                let shown = tree.map_or(file.clone(), |tree| tree.shortest_path(file));
                let cause = "these values change, but the chart was rendered without them; pass them with --values";
                doubts.push(Uncompared::of_path(&shown.display().to_string(), cause));
            }
        }
        doubts
    }

    /// Whether this is a file of the work tree that the revision from git does not have.
    pub fn lacks(&self, file: &Path) -> bool {
        let disk = &self.invocation.disk;
        let is_inside =
            real_path(file, disk).is_ok_and(|real| real.starts_with(&self.relocation.from));
        self.copy.is_some() && is_inside && self.relocation.in_base(file, disk) == file
    }

    /// A change may remove one of the paths altogether. One that neither revision has stays, to be reported.
    pub fn newer_paths(&self, paths: &[PathBuf], disk: &Disk) -> Vec<PathBuf> {
        let is_removed = |(old, new): &&(PathBuf, PathBuf)| {
            new != Path::new(STDIN)
                && self.paths.contains(old)
                && self.copy.is_some()
                && matches!(disk.is_absent(new), Ok(true))
        };
        self.counterparts
            .iter()
            .take(paths.len())
            .filter(|pair| !is_removed(pair))
            .map(|(_, new)| new.clone())
            .collect()
    }
}

struct Located {
    counterparts: Vec<(PathBuf, PathBuf)>,
    base_root: PathBuf,
    copy: Option<RevisionCopy>,
}

impl Located {
    /// Outside git, the base's root is as far above the base as this repository's is above the input.
    fn at_path(
        base: &Path,
        paths: &[PathBuf],
        root: &Path,
        disk: &Disk,
    ) -> Result<Self, Diagnostic> {
        let [path] = paths else {
            return Err(Diagnostic::error(
                INVALID_OPTION,
                "a --base that is a path stands for one input, and there are several",
            ));
        };
        let (real, real_base) = (real_path(path, disk)?, real_path(base, disk)?);
        let inside = real
            .strip_prefix(root)
            .ok()
            .filter(|inside| real_base.ends_with(inside));
        let above =
            inside.and_then(|inside| real_base.ancestors().nth(inside.components().count()));
        let base_root = match (above, repository_root(base, disk)?) {
            (_, (own, true)) if own != root => own,
            (Some(above), _) => above.to_owned(),
            (None, (own, _)) => own,
        };
        Ok(Self {
            counterparts: vec![(base.to_owned(), path.clone())],
            base_root,
            copy: None,
        })
    }

    fn in_git(
        revision: &str,
        paths: &[PathBuf],
        work_tree: &WorkTree<'_>,
        disk: &Disk,
    ) -> Result<Self, Diagnostic> {
        let copy = work_tree.copy_of(&work_tree.commit_of(revision)?)?;
        let mut counterparts = Vec::new();
        for path in paths {
            let real = real_path(path, disk)?;
            let inside = real
                .strip_prefix(work_tree.0)
                .ok()
                .filter(|_| path != Path::new(STDIN));
            let Some(inside) = inside else {
                let message = if path == Path::new(STDIN) {
                    "no path was named, and git has no other revision of standard input".to_owned()
                } else {
                    format!(
                        "`{}` is not in the work tree, so git has no other revision of it",
                        path.display()
                    )
                };
                return Err(Diagnostic::error(INVALID_OPTION, message)
                    .with_help("name a folder, as in `dryrig diff . --base main`"));
            };
            counterparts.push((crate::path::clean(&copy.root.join(inside)), path.clone()));
        }
        let shown_root =
            DiskTree::at(Path::new("."), disk).map(|tree| tree.shortest_path(work_tree.0));
        counterparts.push((
            copy.root.clone(),
            shown_root.unwrap_or_else(|_| work_tree.0.to_owned()),
        ));
        Ok(Self {
            counterparts,
            base_root: copy.root.clone(),
            copy: Some(copy),
        })
    }
}
