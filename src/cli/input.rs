//! Reads inputs: files, folders of manifests, and `-` for standard input.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use super::codes;
use super::confine::Intent;
use super::disk::Disk;
use super::failure::cannot_read;
use super::huge_pages;
use super::identity::FileId;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity};
use crate::limits;
use crate::object::Loader;
use crate::pipeline::{FOLDER_CONFIG, config_stands_for_folder};
use crate::render::bundle;
use crate::yaml::Source;

pub const STDIN: &str = "-";
const MANIFEST_ENDINGS: [&str; 3] = [".yaml", ".yml", ".json"];

impl Disk {
    /// As [`Self::sources`], but a folder with a config stands for that file, and an OLM bundle for an App that holds it.
    pub fn config_sources(
        &self,
        paths: &[PathBuf],
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Source>, Failed> {
        read_each(
            paths,
            |path| self.read_config_input(path, None),
            diagnostics,
        )
    }

    fn read_config_input(
        &self,
        path: &Path,
        bundle_namespace: Option<&str>,
    ) -> Result<Vec<Source>, Diagnostic> {
        if let Some(config) = self.config_in(path) {
            return self.read_input(&config);
        }
        let files = self.read_input(path)?;
        if self.is_bundle(path, &files) {
            return Ok(vec![bundle::app_for(path, bundle_namespace)]);
        }
        Ok(files)
    }

    /// `files` are those of the input at `path`.
    fn is_bundle(&self, path: &Path, files: &[Source]) -> bool {
        // `--out-dir` writes a kustomization, and what it holds has been rendered already.
        let may_be_bundle = self.is_folder(path) && !self.is_file(&path.join("kustomization.yaml"));
        may_be_bundle && bundle::is_bundle(path, &files.iter().collect::<Vec<_>>())
    }

    /// Whether a folder is an OLM bundle. One that cannot be read is not.
    pub fn holds_bundle(&self, path: &Path) -> bool {
        self.is_folder(path)
            && self
                .read_input(path)
                .is_ok_and(|files| self.is_bundle(path, &files))
    }

    pub fn require_present(&self, path: &Path) -> Result<(), Diagnostic> {
        self.permit(path, Intent::Read)?;
        fs::metadata(path)
            .map(drop)
            .map_err(|error| cannot_read(path, &error))
    }

    /// As [`Self::config_sources`], for a command that also takes manifests, and so says which ones it has not read.
    pub fn desired_sources(
        &self,
        paths: &[PathBuf],
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Source>, Failed> {
        self.desired_sources_with(paths, None, diagnostics)
    }

    /// As [`Self::desired_sources`], with a namespace for the bundles among them.
    pub fn desired_sources_with(
        &self,
        paths: &[PathBuf],
        bundle_namespace: Option<&str>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Source>, Failed> {
        for config in paths.iter().filter_map(|path| self.config_in(path)) {
            diagnostics.push(config_stands_for_folder(&config.display().to_string()));
        }
        let read = |path: &Path| self.read_config_input(path, bundle_namespace);
        read_each(paths, read, diagnostics)
    }

    pub fn config_in(&self, folder: &Path) -> Option<PathBuf> {
        let config = folder.join(FOLDER_CONFIG);
        self.is_file(&config).then_some(config)
    }

    /// Every file that these inputs name, after reporting all that cannot be read.
    pub fn sources(
        &self,
        paths: &[PathBuf],
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Source>, Failed> {
        read_each(paths, |path| self.read_input(path), diagnostics)
    }

    /// One input's files.
    pub fn read_input(&self, path: &Path) -> Result<Vec<Source>, Diagnostic> {
        if path == Path::new(STDIN) {
            return Ok(vec![self.read_stdin()?]);
        }
        self.read_file_or_folder(path)
    }

    fn read_file_or_folder(&self, path: &Path) -> Result<Vec<Source>, Diagnostic> {
        let files = self.files(path)?;
        files.iter().map(|file| self.read_file(file)).collect()
    }

    /// A file itself, or the `.yaml`, `.yml` and `.json` files below a folder, sorted, without hidden ones.
    pub fn files(&self, path: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
        self.permit(path, Intent::Read)?;
        let metadata = fs::metadata(path).map_err(|error| cannot_read(path, &error))?;
        if !metadata.is_dir() {
            return Ok(vec![path.to_owned()]);
        }
        let mut found = Vec::new();
        self.walk(path, &mut HashSet::new(), &mut found)?;
        if found.is_empty() {
            let message = "this folder holds no .yaml, .yml or .json file";
            let mut problem = Diagnostic::error(codes::EMPTY_FOLDER, message);
            if self.is_file(&path.join("kustomization.yaml")) {
                problem = problem.with_help("its kustomization is not built here; name the folders of the manifests themselves");
            }
            return Err(problem.in_file(path.display().to_string()));
        }
        Ok(found)
    }

    /// All that is directly in a folder, sorted.
    pub fn entries(&self, folder: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
        self.permit(folder, Intent::Read)?;
        entries_once(folder, &mut HashSet::new())
    }

    fn walk(
        &self,
        folder: &Path,
        entered: &mut HashSet<PathBuf>,
        found: &mut Vec<PathBuf>,
    ) -> Result<(), Diagnostic> {
        for path in entries_once(folder, entered)? {
            let name = path.file_name().unwrap_or_default();
            let name = name.to_string_lossy().to_lowercase();
            // kustomize's own file, which `--out-dir` writes too, is not an object for a cluster.
            if name.starts_with('.') || name.starts_with("kustomization.y") {
                continue;
            }
            self.permit(&path, Intent::Read)?;
            if path.is_dir() {
                self.walk(&path, entered, found)?;
            } else if MANIFEST_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
                found.push(path);
            }
        }
        Ok(())
    }

    /// Fails if a link at any depth leads outside, for a folder that another program is about to read.
    pub fn permit_tree(&self, path: &Path) -> Result<(), Diagnostic> {
        self.permit(path, Intent::Read)?;
        let mut entered = HashSet::new();
        let mut pending = vec![path.to_owned()];
        while let Some(path) = pending.pop() {
            let metadata = path.symlink_metadata();
            if metadata
                .map_err(|error| cannot_read(&path, &error))?
                .is_symlink()
            {
                self.permit(&path, Intent::Read)?;
            }
            if path.is_dir() {
                pending.extend(entries_once(&path, &mut entered)?);
            }
        }
        Ok(())
    }

    pub fn read_file(&self, path: &Path) -> Result<Source, Diagnostic> {
        self.permit(path, Intent::Read)?;
        let unreadable = |error: io::Error| cannot_read(path, &error);
        let file = File::open(path).map_err(unreadable)?;
        let metadata = file.metadata().map_err(unreadable)?;
        self.record_input(FileId::of_file(path, &metadata));
        let bytes = read_limited(metadata.len(), file).map_err(unreadable)?;
        Ok(Source::new(path.display().to_string(), bytes))
    }

    pub fn read_file_if_present(&self, path: &Path) -> Result<Option<Source>, Diagnostic> {
        if self.is_absent(path)? {
            return Ok(None);
        }
        self.read_file(path).map(Some)
    }

    pub fn read_stdin(&self) -> Result<Source, Diagnostic> {
        // A second read would find nothing, and nothing means "delete everything" to some callers.
        if !self.take_stdin() {
            let message = "standard input can be used for only one input";
            let problem = Diagnostic::error(codes::STDIN_UNAVAILABLE, message);
            return Err(problem.with_help("name a file for the other"));
        }
        if io::stdin().is_terminal() {
            let problem = Diagnostic::error(codes::STDIN_UNAVAILABLE, "no input");
            return Err(problem.with_help("name a file or a folder, or pipe manifests in"));
        }
        let name = "<stdin>";
        match read_limited(0, io::stdin().lock()) {
            Ok(bytes) => Ok(Source::new(name, bytes)),
            Err(error) => Err(cannot_read(Path::new(name), &error)),
        }
    }
}

impl Loader for Disk {
    fn load(&self, from: &str, path: &str) -> Result<Vec<Source>, String> {
        let problem = match self.read_file_or_folder(&beside(from, path)) {
            Ok(sources) => return Ok(sources),
            Err(problem) => problem,
        };
        if problem.is(codes::PATH_NOT_ALLOWED)
            && let Some(help) = problem.help()
        {
            self.note(Diagnostic::new(
                codes::PATH_NOT_ALLOWED,
                Severity::Note,
                help,
            ));
        }
        Err(problem.message().to_owned())
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.config_variable(name)
    }

    fn has_file(&self, from: &str, path: &str) -> bool {
        self.is_file(&beside(from, path))
    }
}

/// What `read` makes of each path, after reporting all that it fails on.
fn read_each(
    paths: &[PathBuf],
    read: impl Fn(&Path) -> Result<Vec<Source>, Diagnostic>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Source>, Failed> {
    let mut sources = Vec::new();
    let mut outcome = Ok(());
    for path in paths {
        match read(path) {
            Ok(found) => sources.extend(found),
            Err(problem) => outcome = Err(diagnostics.fail(problem)),
        }
    }
    outcome.map(|()| sources)
}

/// A path that starts at the folder of the file that names it.
fn beside(file: &str, path: &str) -> PathBuf {
    Path::new(file).parent().unwrap_or(Path::new("")).join(path)
}

/// A folder's entries, sorted. One that has been entered before has none, so that a loop of symbolic links ends.
fn entries_once(folder: &Path, entered: &mut HashSet<PathBuf>) -> Result<Vec<PathBuf>, Diagnostic> {
    let unreadable = |error: io::Error| cannot_read(folder, &error);
    let mut paths = Vec::new();
    if entered.insert(folder.canonicalize().map_err(unreadable)?) {
        for entry in fs::read_dir(folder).map_err(unreadable)? {
            paths.push(entry.map_err(unreadable)?.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// Reads everything, unless that is more than the input limit. `expected` is a size hint.
pub fn read_limited(expected: u64, reader: impl Read) -> io::Result<Vec<u8>> {
    let limit = limits::INPUT_BYTES as u64;
    let too_large = || {
        let limit = limits::in_mib(limits::INPUT_BYTES);
        let message = format!("it is larger than the limit of {limit}");
        io::Error::new(io::ErrorKind::FileTooLarge, message)
    };
    if expected > limit {
        return Err(too_large());
    }
    huge_pages::forbid_for_large_input(expected as usize);
    let mut bytes = Vec::with_capacity(expected as usize + 1);
    reader.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(too_large());
    }
    // The size of a pipe is known only now.
    huge_pages::forbid_for_large_input(bytes.len());
    Ok(bytes)
}
