//! Asks git about a work tree, and copies a revision out of it. It changes nothing there, and uses no network.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::codes::BASE_NOT_FOUND;
use super::programs::{GIT, temporary_folder};
use crate::diagnostic::Diagnostic;

/// These would make git use other files than those of the work tree that it is pointed at, as inside a hook.
const INHERITED: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];
const SETTINGS: [&str; 5] = [
    "protocol.allow=never",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
];
const SUBMODULE_MODE: &str = "160000 ";

pub struct WorkTree<'w>(pub &'w Path);

/// The files of a revision, in a folder that goes when this is dropped.
pub struct RevisionCopy {
    _folder: TempDir,
    pub root: PathBuf,
    /// The submodules that differ from the work tree's, and whose files are not at hand.
    pub unread_submodules: Vec<String>,
}

impl WorkTree<'_> {
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = GIT.command();
        for variable in INHERITED {
            command.env_remove(variable);
        }
        command.envs([
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_LFS_SKIP_SMUDGE", "1"),
        ]);
        command
            .arg("-C")
            .arg(self.0)
            .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
            .args(arguments);
        command
    }

    /// What a command prints, or else what it complains of.
    fn ask(&self, command: Command) -> Result<Result<String, String>, Diagnostic> {
        Ok(GIT
            .run(command, None)?
            .map(|printed| String::from_utf8_lossy(&printed).trim_end().to_owned()))
    }

    /// What git prints, or `None` if it fails in any way.
    fn answer(&self, arguments: &[&str]) -> Option<String> {
        self.ask(self.command(arguments)).ok()?.ok()
    }

    pub fn origin(&self) -> Option<String> {
        self.answer(&["config", "--get", "remote.origin.url"])
    }

    pub fn has_revision(&self, revision: &str) -> bool {
        self.commit_of(revision).is_ok()
    }

    /// `REV...` stands for the commit at which this branch has left `REV`.
    pub fn commit_of(&self, revision: &str) -> Result<String, Diagnostic> {
        let name = revision.strip_suffix("...").unwrap_or(revision);
        let commit = self.ask(self.command(&[
            "rev-parse",
            "--verify",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ]))?;
        let commit = commit.map_err(|complaint| self.not_found(name, &complaint))?;
        if name == revision {
            return Ok(commit);
        }
        self.ask(self.command(&["merge-base", &commit, "HEAD"]))?
            .map_err(|_| {
                let problem = Diagnostic::error(
                    BASE_NOT_FOUND,
                    format!("`{name}` and HEAD have no commit in common here"),
                );
                if self.is_shallow() {
                    problem.with_help("this clone is shallow; run `git fetch --unshallow`")
                } else {
                    problem
                }
            })
    }

    /// The same revision on `master` in place of `main`, or the other way round, if there is one.
    fn other_usual_branch(&self, revision: &str) -> Option<String> {
        let swaps = [("main", "master"), ("master", "main")].into_iter();
        let mut others = swaps.map(|(named, other)| revision.replace(named, other));
        others.find(|other| other != revision && self.has_revision(other))
    }

    fn is_shallow(&self) -> bool {
        matches!(self.ask(self.command(&["rev-parse", "--is-shallow-repository"])), Ok(Ok(answer)) if answer == "true")
    }

    fn not_found(&self, revision: &str, complaint: &str) -> Diagnostic {
        if complaint.contains("dubious ownership") || complaint.contains("not a git repository") {
            return git_fails(complaint);
        }
        let problem = Diagnostic::error(
            BASE_NOT_FOUND,
            format!("`{revision}` is neither a path nor a revision that this clone has"),
        );
        let name = revision.split(['~', '^']).next().unwrap_or(revision);
        let branch = name.strip_prefix("origin/").unwrap_or(name);
        let is_hash = name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let help = match self.is_shallow() {
            _ if name == branch
                && name != "HEAD"
                && self
                    .ask(self.command(&[
                        "show-ref",
                        "--verify",
                        &format!("refs/remotes/origin/{name}"),
                    ]))
                    .is_ok_and(|found| found.is_ok()) =>
            {
                format!("did you mean `origin/{revision}`?")
            }
            true if name != revision => {
                let steps: usize = revision
                    .rsplit('~')
                    .next()
                    .and_then(|steps| steps.parse().ok())
                    .unwrap_or(revision.len() - name.len());
                format!("this clone is shallow; run `git fetch --deepen={steps}`")
            }
            true if is_hash => {
                format!("this clone is shallow; run `git fetch --depth=1 origin {name}`")
            }
            true => format!(
                "this clone is shallow; run `git fetch --depth=1 origin {branch}:refs/remotes/origin/{branch}`, and compare with `origin/{branch}`"
            ),
            false => match self.other_usual_branch(revision) {
                Some(other) => format!("did you mean `{other}`?"),
                None => "check its spelling, or run `git fetch`".to_owned(),
            },
        };
        problem.with_help(help)
    }

    pub fn copy_of(&self, commit: &str) -> Result<RevisionCopy, Diagnostic> {
        let (folder, real) = temporary_folder()?;
        let root = real.join("base");
        let index = real.join("index");
        self.check_out(&[], commit, &root, &index)?;
        let unread_submodules = self.check_out_submodules(&root, &index)?;
        // A search finds the root of a repository, and so its settings and ignore rules, by this entry.
        let marked = std::fs::create_dir_all(root.join(".git"));
        marked.map_err(|error| super::failure::cannot_read(&root, &error))?;
        Ok(RevisionCopy {
            _folder: folder,
            root,
            unread_submodules,
        })
    }

    /// `repository` are the options that name another repository than this work tree's.
    fn with_index(
        &self,
        index: &Path,
        repository: &[&str],
        arguments: &[&str],
    ) -> Result<String, Diagnostic> {
        let mut command = self.command(&[repository, arguments].concat());
        command.env("GIT_INDEX_FILE", index);
        self.ask(command)?
            .map_err(|complaint| git_fails(&complaint))
    }

    /// It goes through an index of its own, so that line ends and filters are as in the work tree.
    fn check_out(
        &self,
        repository: &[&str],
        commit: &str,
        target: &Path,
        index: &Path,
    ) -> Result<(), Diagnostic> {
        self.with_index(
            index,
            repository,
            &["read-tree", "--no-recurse-submodules", commit],
        )?;
        let prefix = format!("--prefix={}/", target.display());
        self.with_index(index, repository, &["checkout-index", "--all", &prefix])
            .map(drop)
    }

    /// `index` is that of the copy at `target`. Returns the paths of the submodules that may differ unseen.
    fn check_out_submodules(&self, target: &Path, index: &Path) -> Result<Vec<String>, Diagnostic> {
        let mut unread = Vec::new();
        if !target.join(".gitmodules").is_file() {
            return Ok(unread);
        }
        let own_entries = self
            .ask(self.command(&["ls-files", "--stage", "-z"]))?
            .unwrap_or_default();
        for entry in self
            .with_index(index, &[], &["ls-files", "--stage", "-z"])?
            .split('\0')
        {
            let Some((commit, path)) = entry
                .strip_prefix(SUBMODULE_MODE)
                .and_then(|entry| entry.split_once(" 0\t"))
            else {
                continue;
            };
            let (inner, copy) = (self.0.join(path), target.join(path));
            let is_read = if inner.join(".git").exists() {
                let submodule = WorkTree(&inner);
                let nested = submodule
                    .check_out(&[], commit, &copy, index)
                    .and_then(|()| submodule.check_out_submodules(&copy, index));
                nested.is_ok_and(|unread| unread.is_empty())
            } else if inner
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_none())
            {
                // One that is not checked out stays empty in both revisions.
                own_entries.split('\0').any(|own| own == entry)
            } else {
                self.check_out_former(path, commit, target, index).is_some()
            };
            unread.extend((!is_read).then(|| path.to_owned()));
        }
        Ok(unread)
    }

    /// git keeps the repository of a submodule that has been moved or removed, under the submodule's name.
    fn check_out_former(
        &self,
        path: &str,
        commit: &str,
        target: &Path,
        index: &Path,
    ) -> Option<()> {
        let file = format!("--file={}", target.join(".gitmodules").display());
        let paths = self.answer(&["config", &file, "--get-regexp", r"^submodule\..*\.path$"])?;
        let name = paths.lines().find_map(|line| {
            line.strip_prefix("submodule.")?
                .strip_suffix(path)?
                .strip_suffix(".path ")
        })?;
        let folder = self
            .answer(&["rev-parse", "--git-path", &format!("modules/{name}")])
            .filter(|_| !name.contains(".."))?;
        let repository = [
            format!("--git-dir={folder}"),
            format!("--work-tree={}", self.0.display()),
        ];
        self.check_out(
            &[&repository[0], &repository[1]],
            commit,
            &target.join(path),
            index,
        )
        .ok()
    }
}

fn git_fails(complaint: &str) -> Diagnostic {
    let cause = complaint.split_whitespace().collect::<Vec<_>>().join(" ");
    let problem = Diagnostic::error(BASE_NOT_FOUND, format!("git says: {cause}"));
    problem.with_help(
        "a partial clone or a submodule may lack the base's files; dryrig fetches nothing",
    )
}
