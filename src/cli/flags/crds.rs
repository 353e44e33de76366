//! Reads `--crds`: manifests at once, and JSON schemas only when an object needs them.

use std::path::{self, Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::cli::disk::{DeferredInput, Disk};
use crate::cli::failure::cannot_read;
use crate::cli::input::{STDIN, read_limited};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::schema::codes::UNUSABLE_JSON_SCHEMA;
use crate::schema::json_schema::{SchemaFile, has_schema_file_name};
use crate::yaml::Source;

#[derive(Default)]
pub struct CrdFiles {
    pub manifests: Vec<Source>,
    pub schemas: Vec<SchemaFile>,
}

impl CrdFiles {
    pub fn read(
        paths: &[PathBuf],
        disk: &Disk,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        let mut files = Self::default();
        let mut outcome = Ok(());
        for path in paths {
            if let Err(problem) = files.add(path, disk) {
                outcome = Err(diagnostics.fail(problem));
            }
        }
        outcome.map(|()| files)
    }

    fn add(&mut self, path: &Path, disk: &Disk) -> Result<(), Diagnostic> {
        if path == Path::new(STDIN) {
            self.manifests.push(disk.read_stdin()?);
            return Ok(());
        }
        let schemas_before = self.schemas.len();
        let mut others = Vec::new();
        for file in disk.files(path)? {
            match schema_file(disk.defer_input(&file)?) {
                Some(schema) => self.schemas.push(schema),
                None => others.push(file),
            }
        }
        // A catalogue also holds an index and the settings of its tools, which are no manifests.
        let is_catalogue = self.schemas.len() > schemas_before;
        for file in others {
            let source = disk.read_file(&file)?;
            if may_hold_crd(&source) {
                self.manifests.push(source);
            } else if !is_catalogue {
                refuse_stray_schema(&file, &source)?;
                self.manifests.push(source);
            }
        }
        Ok(())
    }
}

fn schema_file(input: DeferredInput) -> Option<SchemaFile> {
    // With `--crds .`, only the full path names the group.
    let full_path = path::absolute(input.path()).ok()?;
    SchemaFile::at(&full_path.to_string_lossy(), move || read_schema(&input))
}

fn read_schema(input: &DeferredInput) -> Result<Source, Diagnostic> {
    let path = input.path();
    match input.open().and_then(|file| read_limited(0, file)) {
        Ok(bytes) => Ok(Source::new(path.display().to_string(), bytes)),
        Err(error) => Err(cannot_read(path, &error)),
    }
}

/// A search of the bytes cannot see into UTF-16, so any such file may.
fn may_hold_crd(source: &Source) -> bool {
    static KIND: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?-u)kind["']?\s*:\s*["']?CustomResourceDefinition"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let bytes = source.bytes();
    matches!(bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) || KIND.is_match(bytes)
}

/// The converter writes its files side by side, and nothing in them says which group they are for.
fn refuse_stray_schema(file: &Path, source: &Source) -> Result<(), Diagnostic> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    if !has_schema_file_name(&name) {
        return Ok(());
    }
    let content: serde_json::Value = serde_json::from_slice(source.bytes()).unwrap_or_default();
    if !content["properties"].is_object() {
        return Ok(());
    }
    let message = "this JSON schema is not in a folder that is named for its API group";
    Err(Diagnostic::error(UNUSABLE_JSON_SCHEMA, message)
        .with_help(format!("move it to GROUP/{name}"))
        .in_file(source.name()))
}
