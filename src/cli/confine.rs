//! Which paths and variables a run may reach when the author of its inputs is not trusted.
//!
//! A path is followed one name at a time, and is refused before anything outside is looked at. So neither the verdict
//! nor its message depends on what exists there.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::{env, fs, io};

use super::codes;
use super::failure::cannot_read;
use crate::diagnostic::Diagnostic;

/// These widen a confinement, so they are never read with the prefix that Argo CD gives to an author's variables.
const READABLE_PATHS: &str = "DRYRIG_READABLE_PATHS";
const WRITABLE_PATHS: &str = "DRYRIG_WRITABLE_PATHS";
const READABLE_VARIABLES: &str = "DRYRIG_READABLE_VARIABLES";

/// Argo CD's plugin server unpacks each repository into a folder of its own inside a folder of this name.
const ARGO_CD_COPIES: &str = "_cmp_server";
/// Linux gives up on a path after this many symbolic links.
const MOST_LINKS: usize = 40;

/// What is about to be done with a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Read,
    Write,
}

#[derive(Clone)]
pub struct Confinement {
    /// The repository comes first.
    roots: Vec<Root>,
    /// Each is a name, or the start of names followed by `*`.
    variables: Vec<String>,
    working_folder: PathBuf,
}

/// A folder that may be reached, with everything below it.
#[derive(Clone)]
struct Root {
    /// The absolute path as it was given, which may pass through symbolic links.
    given: PathBuf,
    real: PathBuf,
    allows: Intent,
}

pub fn is_under_argo_cd() -> bool {
    env::var_os("ARGOCD_APP_NAME").is_some()
}

impl Confinement {
    /// The confinement that Argo CD or `--confine` calls for, if either does.
    pub fn of_this_run(folder: Option<&Path>) -> Result<Option<Self>, Diagnostic> {
        if !is_under_argo_cd() {
            return folder.map(Self::to_folder).transpose();
        }
        let source_path = env::var_os("ARGOCD_APP_SOURCE_PATH").unwrap_or_default();
        let repository = argo_cd_repository(&working_folder()?, Path::new(&source_path));
        let mut confinement = Self::to_folder(&repository)?;
        confinement.variables.push("ARGOCD_*".to_owned());
        if let Some(folder) = folder {
            // Under Argo CD the flag can only narrow.
            confinement.check(folder, Intent::Write)?;
            confinement.roots[0] = Root::new(folder, Intent::Write)?;
        }
        Ok(Some(confinement))
    }

    fn to_folder(folder: &Path) -> Result<Self, Diagnostic> {
        let mut roots = vec![Root::new(folder, Intent::Write)?];
        roots.extend(Root::listed_in(READABLE_PATHS, Intent::Read)?);
        roots.extend(Root::listed_in(WRITABLE_PATHS, Intent::Write)?);
        let variables = env::var(READABLE_VARIABLES).unwrap_or_default();
        let variables = variables.split(',').map(|name| name.trim().to_owned());
        Ok(Self {
            roots,
            variables: variables.collect(),
            working_folder: working_folder()?,
        })
    }

    pub fn allow_reading(&mut self, folder: &Path) -> Result<(), Diagnostic> {
        self.roots.push(Root::new(folder, Intent::Read)?);
        Ok(())
    }

    pub fn allows_variable(&self, name: &str) -> bool {
        self.variables
            .iter()
            .any(|allowed| match allowed.strip_suffix('*') {
                Some(start) => name.starts_with(start),
                None => name == allowed,
            })
    }

    /// Fails unless `path`, which need not exist, stays inside all the way to its end.
    pub fn check(&self, path: &Path, intent: Intent) -> Result<(), Diagnostic> {
        let mut links_left = MOST_LINKS;
        let end = self
            .follow(self.working_folder.clone(), path, &mut links_left)
            .map_err(|error| cannot_read(path, &error))?;
        if end.is_some_and(|end| self.allows(&end, intent)) {
            return Ok(());
        }
        let variable = match intent {
            Intent::Read => READABLE_PATHS,
            Intent::Write => WRITABLE_PATHS,
        };
        let message = format!(
            "{} leads outside the files that this run is confined to",
            path.display()
        );
        let help = format!("keep to the repository's files; {variable} opens other folders");
        Err(Diagnostic::error(codes::PATH_NOT_ALLOWED, message).with_help(help))
    }

    fn allows(&self, real: &Path, intent: Intent) -> bool {
        self.roots.iter().any(|root| {
            let suits_intent = intent == Intent::Read || root.allows == Intent::Write;
            suits_intent && root.holds(real)
        })
    }

    /// Where `path` leads from the real folder `start`, or `None` if it strays on the way.
    fn follow(
        &self,
        start: PathBuf,
        path: &Path,
        links_left: &mut usize,
    ) -> io::Result<Option<PathBuf>> {
        let mut reached = start;
        for component in self.with_real_root(path).components() {
            match component {
                Component::CurDir => {}
                Component::Prefix(_) | Component::RootDir => reached.push(component),
                Component::ParentDir => {
                    reached.pop();
                }
                Component::Normal(name) => match self.enter(reached, name.as_ref(), links_left)? {
                    Some(entered) => reached = entered,
                    None => return Ok(None),
                },
            }
        }
        Ok(Some(reached))
    }

    /// Where one name in a real folder leads, or `None` if that is outside.
    fn enter(
        &self,
        folder: PathBuf,
        name: &Path,
        links_left: &mut usize,
    ) -> io::Result<Option<PathBuf>> {
        let entry = folder.join(name);
        // The way down to a root is known to hold no links.
        if self.roots.iter().any(|root| root.real.starts_with(&entry)) {
            return Ok(Some(entry));
        }
        if !self.allows(&entry, Intent::Read) {
            return Ok(None);
        }
        if !is_link(&entry)? {
            return Ok(Some(entry));
        }
        if *links_left == 0 {
            return Err(io::Error::other("too many levels of symbolic links"));
        }
        *links_left -= 1;
        self.follow(folder, &fs::read_link(&entry)?, links_left)
    }

    /// A root may be named as it was given, although the links on the way to it lie outside.
    fn with_real_root(&self, path: &Path) -> PathBuf {
        for root in &self.roots {
            if let Ok(rest) = path.strip_prefix(&root.given) {
                return root.real.join(rest);
            }
        }
        path.to_owned()
    }
}

impl Root {
    fn new(folder: &Path, allows: Intent) -> Result<Self, Diagnostic> {
        let unusable = |error: io::Error| {
            let message = format!("cannot confine the run to {}: {error}", folder.display());
            Diagnostic::error(codes::INVALID_CONFINEMENT, message)
        };
        Ok(Self {
            given: std::path::absolute(folder).map_err(unusable)?,
            real: folder.canonicalize().map_err(unusable)?,
            allows,
        })
    }

    /// The folders in a variable that is written like `PATH`.
    fn listed_in(variable: &str, allows: Intent) -> Result<Vec<Self>, Diagnostic> {
        let list: OsString = env::var_os(variable).unwrap_or_default();
        env::split_paths(&list)
            .filter(|folder| !folder.as_os_str().is_empty())
            .map(|folder| Self::new(&folder, allows))
            .collect()
    }

    /// Git's own folder does not count, since a checkout may keep its credentials there.
    fn holds(&self, real: &Path) -> bool {
        real.strip_prefix(&self.real)
            .is_ok_and(|below| !below.iter().any(|name| name.eq_ignore_ascii_case(".git")))
    }
}

fn working_folder() -> Result<PathBuf, Diagnostic> {
    let here = Path::new(".");
    here.canonicalize()
        .map_err(|error| cannot_read(here, &error))
}

/// Any error but absence is passed on: a path that is too long to look at may still hold a link.
fn is_link(path: &Path) -> io::Result<bool> {
    match path.symlink_metadata() {
        Ok(metadata) => Ok(metadata.is_symlink()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error),
    }
}

/// The top of the repository's copy, given that a plugin runs in the app's folder.
///
/// `.git` is no guide, since the copy may have none. Nor is the depth of the source path, since Argo CD may copy only
/// part of a repository. So this climbs only while the folders have the source path's names, and never to the very top.
fn argo_cd_repository(app_folder: &Path, source_path: &Path) -> PathBuf {
    let is_copy = |folder: &&Path| {
        let parent = folder.parent();
        parent.is_some_and(|parent| parent.ends_with(ARGO_CD_COPIES))
    };
    // An author can use that name too, but only further down.
    if let Some(copy) = app_folder.ancestors().filter(is_copy).last() {
        return copy.to_owned();
    }
    let mut repository = app_folder;
    for name in without_dots(source_path).iter().rev() {
        match repository.parent() {
            Some(parent) if repository.ends_with(name) && parent.parent().is_some() => {
                repository = parent;
            }
            _ => break,
        }
    }
    repository.to_owned()
}

/// Resolves `.` and `..` by the path's text alone, as Go programs do when they join paths.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if cleaned.file_name().is_some() => {
                cleaned.pop();
            }
            other => cleaned.push(other),
        }
    }
    cleaned
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repository(app_folder: &str, source_path: &str) -> PathBuf {
        argo_cd_repository(Path::new(app_folder), Path::new(source_path))
    }

    #[test]
    fn the_repository_is_above_the_source_path() {
        for source_path in ["apps/shop", "./apps//shop/", "apps/other/../shop"] {
            assert_eq!(
                repository("/a/copy/apps/shop", source_path),
                Path::new("/a/copy")
            );
        }
        for source_path in ["", ".", "../..", "one/two/three"] {
            assert_eq!(repository("/a/copy", source_path), Path::new("/a/copy"));
        }
    }

    #[test]
    fn a_partial_copy_is_not_climbed_out_of() {
        assert_eq!(
            repository("/a/copy/shop", "teams/red/shop"),
            Path::new("/a/copy")
        );
    }

    #[test]
    fn no_source_path_reaches_other_copies() {
        let app_folder = "/tmp/_cmp_server/1f/_cmp_server/shop";
        assert_eq!(
            repository(app_folder, &app_folder[1..]),
            Path::new("/tmp/_cmp_server/1f")
        );
    }
}
