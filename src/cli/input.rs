//! Reads inputs: files, folders of manifests, and `-` for standard input.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::limits;
use crate::object::{self, Loader, Object};
use crate::yaml::Source;

pub const STDIN: &str = "-";

/// The objects in these inputs, in order.
pub fn objects(paths: &[PathBuf], diagnostics: &mut Diagnostics) -> Result<Vec<Object>, Failed> {
    object::read_all(sources(paths, diagnostics)?, diagnostics)
}

/// Every file that these inputs name, after reporting all that cannot be read.
pub fn sources(paths: &[PathBuf], diagnostics: &mut Diagnostics) -> Result<Vec<Source>, Failed> {
    let (mut sources, mut outcome) = (Vec::new(), Ok(()));
    for path in paths {
        match load(path) {
            Ok(loaded) => sources.extend(loaded),
            Err(problem) => outcome = Err(diagnostics.fail(problem)),
        }
    }
    outcome.map(|()| sources)
}

/// One input's files.
pub fn load(path: &Path) -> Result<Vec<Source>, Diagnostic> {
    if path == Path::new(STDIN) {
        return Ok(vec![read_stdin()?]);
    }
    files(path)?.iter().map(|file| read_file(file)).collect()
}

/// A file itself, or the `.yaml`, `.yml` and `.json` files below a folder, sorted, without hidden ones.
pub fn files(path: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    if !fs::metadata(path)
        .map_err(|error| cannot("read", path, &error))?
        .is_dir()
    {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::new();
    walk(path, &mut HashSet::new(), &mut found)?;
    if found.is_empty() {
        return Err(Diagnostic::error(
            Code::UNSORTED,
            "this folder holds no .yaml, .yml or .json file",
        )
        .in_file(path.display().to_string()));
    }
    Ok(found)
}

/// Follows symbolic links, but enters each folder once, so that a loop ends.
fn walk(
    folder: &Path,
    entered: &mut HashSet<PathBuf>,
    found: &mut Vec<PathBuf>,
) -> Result<(), Diagnostic> {
    let unreadable = |error: io::Error| cannot("read", folder, &error);
    if !entered.insert(folder.canonicalize().map_err(unreadable)?) {
        return Ok(());
    }
    let entries =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(unreadable)?;
    paths.sort();
    for path in paths {
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        // kustomize's own file, which `--out-dir` writes too, is not an object for a cluster.
        if name.starts_with('.') || name.starts_with("kustomization.y") {
            continue;
        }
        if path.is_dir() {
            walk(&path, entered, found)?;
        } else if [".yaml", ".yml", ".json"]
            .iter()
            .any(|ending| name.ends_with(ending))
        {
            found.push(path);
        }
    }
    Ok(())
}

pub fn read_file(path: &Path) -> Result<Source, Diagnostic> {
    let read = File::open(path).and_then(|file| read_limited(file.metadata()?.len(), file));
    read.map(|bytes| Source::new(path.display().to_string(), bytes))
        .map_err(|error| cannot("read", path, &error))
}

fn read_stdin() -> Result<Source, Diagnostic> {
    // A second read would find nothing, and nothing means "delete everything" to some callers.
    static TAKEN: AtomicBool = AtomicBool::new(false);
    if TAKEN.swap(true, Ordering::Relaxed) {
        return Err(Diagnostic::error(
            Code::UNSORTED,
            "standard input can be used for only one input",
        )
        .with_help("name a file for the other"));
    }
    if io::stdin().is_terminal() {
        return Err(Diagnostic::error(Code::UNSORTED, "no input")
            .with_help("name a file or a folder, or pipe manifests in"));
    }
    let name = Path::new("<stdin>");
    let bytes =
        read_limited(0, io::stdin().lock()).map_err(|error| cannot("read", name, &error))?;
    Ok(Source::new(name.display().to_string(), bytes))
}

/// Reads everything, unless that is more than the input limit. `expected` is a size hint.
pub fn read_limited(expected: u64, reader: impl Read) -> io::Result<Vec<u8>> {
    let (limit, mut bytes) = (limits::INPUT_BYTES as u64, Vec::new());
    if expected <= limit {
        bytes.reserve_exact(expected as usize + 1);
        if reader.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit {
            return Ok(bytes);
        }
    }
    Err(io::Error::other(format!(
        "it is larger than the limit of {}",
        limits::in_mib(limits::INPUT_BYTES)
    )))
}

/// `cannot("write", path, &error)`, as a message that names the file.
pub fn cannot(verb: &str, path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(
        Code::UNSORTED,
        format!("cannot {verb} {}: {error}", path.display()),
    )
}

/// The real file system and environment.
pub struct Disk;

impl Loader for Disk {
    fn load(&self, from: &str, path: &str) -> Result<Vec<Source>, String> {
        let path = Path::new(from).parent().unwrap_or(Path::new("")).join(path);
        let sources =
            files(&path).and_then(|files| files.iter().map(|file| read_file(file)).collect());
        sources.map_err(|problem| problem.message().to_owned())
    }

    fn variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }
}
