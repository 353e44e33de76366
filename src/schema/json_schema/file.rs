//! One file of a schema folder: which API its path names, and its content.

use std::fmt;

use serde_json::Value;

use crate::diagnostic::{Diagnostic, Location};
use crate::kube::syntax;
use crate::object::type_name;
use crate::schema::codes::UNUSABLE_JSON_SCHEMA;
use crate::yaml::Source;

const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";

type ReadContent = dyn Fn() -> Result<Source, Diagnostic> + Send + Sync;

/// The API that a path such as `GROUP/KIND_VERSION.json` stands for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SchemaName {
    pub(super) group: String,
    /// It is in lower case.
    pub(super) kind: String,
    pub(super) version: String,
}

/// A file that is not read until an object needs it, since a public catalogue has thousands.
pub struct SchemaFile {
    pub(super) name: SchemaName,
    read: Box<ReadContent>,
}

/// A file's content, with what messages call the file.
pub(super) struct SchemaContent {
    pub file: String,
    pub value: Value,
}

impl SchemaName {
    fn of_path(path: &str) -> Option<Self> {
        let mut parts = path.rsplit(['/', '\\']);
        let (kind, version) = kind_and_version(parts.next()?)?;
        let group = parts.next()?;
        let is_custom_group = group.contains('.') && syntax::dns_subdomain(group).is_ok();
        is_custom_group.then(|| Self {
            group: group.to_owned(),
            kind: kind.to_owned(),
            version: version.to_owned(),
        })
    }
}

fn kind_and_version(file_name: &str) -> Option<(&str, &str)> {
    let (kind, version) = file_name.strip_suffix(".json")?.split_once('_')?;
    let is_numbered = matches!(version.as_bytes(), [b'v', b'0'..=b'9', ..]);
    let is_version = is_numbered && syntax::dns_label(version).is_ok();
    (is_version && syntax::dns_label(kind).is_ok()).then_some((kind, version))
}

/// Whether a file is called `KIND_VERSION.json`, in whatever folder.
#[cfg(feature = "cli")]
pub fn has_schema_file_name(file_name: &str) -> bool {
    kind_and_version(file_name).is_some()
}

impl SchemaFile {
    /// `None` unless the path ends in `GROUP/KIND_VERSION.json`. `read` is called at most once.
    #[cfg(feature = "cli")]
    pub fn at(
        path: &str,
        read: impl Fn() -> Result<Source, Diagnostic> + Send + Sync + 'static,
    ) -> Option<Self> {
        Some(Self {
            name: SchemaName::of_path(path)?,
            read: Box::new(read),
        })
    }

    /// `None` unless the source's name is a schema's path.
    pub fn of_source(source: &Source) -> Option<Self> {
        let name = SchemaName::of_path(source.name())?;
        let source = source.clone();
        Some(Self {
            name,
            read: Box::new(move || Ok(source.clone())),
        })
    }

    pub(super) fn content(&self) -> Result<SchemaContent, Diagnostic> {
        let source = (self.read)()?;
        let file = source.name().to_owned();
        let bytes = source.bytes();
        // The manifest reader starts parallel work, which may deadlock inside a cell that other threads wait for.
        match serde_json::from_slice(bytes.strip_prefix(UTF8_BOM).unwrap_or(bytes)) {
            Ok(value @ Value::Object(_)) => Ok(SchemaContent { file, value }),
            Ok(other) => {
                let message = format!("expected a JSON schema, found {}", type_name(&other));
                Err(Diagnostic::error(UNUSABLE_JSON_SCHEMA, message).in_file(file))
            }
            Err(error) => Err(invalid_json(file, &error)),
        }
    }
}

fn invalid_json(file: String, error: &serde_json::Error) -> Diagnostic {
    let text = error.to_string();
    let cause = text.split(" at line ").next().unwrap_or_default();
    let message = format!("this schema is not valid JSON: {cause}");
    Diagnostic::error(UNUSABLE_JSON_SCHEMA, message).at(Location {
        file,
        line: Some(error.line()),
        column: error.column().max(1),
        excerpt: None,
        withheld: None,
    })
}

impl fmt::Debug for SchemaFile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(out)
    }
}
