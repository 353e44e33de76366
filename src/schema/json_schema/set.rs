//! The schema files at hand, each compiled when an object first needs it.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde_json::Value;

use super::file::{SchemaContent, SchemaFile, SchemaName};
use super::restore::restore;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::kube::pattern::Patterns;
use crate::object::{Object, Origin, ValueExt};
use crate::schema::codes::UNUSABLE_JSON_SCHEMA;
use crate::schema::custom::{CompiledVersion, CustomKind};
use crate::schema::lifecycle;
use crate::schema::shape::Shape;

/// A schema of a whole resource has at least one of these.
const ROOT_KEYWORDS: [&str; 6] = ["type", "properties", "$ref", "allOf", "anyOf", "oneOf"];

#[derive(Debug, Default)]
pub struct JsonSchemas(BTreeMap<SchemaName, LazySchema>);

#[derive(Debug)]
struct LazySchema {
    file: SchemaFile,
    compiled: OnceLock<Result<Box<CompiledVersion>, Diagnostic>>,
}

impl JsonSchemas {
    /// Of two files for one API, the first counts. Those for Kubernetes' own groups are left out.
    pub fn of(files: Vec<SchemaFile>) -> Self {
        let mut schemas = BTreeMap::new();
        for file in files {
            if !lifecycle::is_builtin_group(&file.name.group) {
                schemas.entry(file.name.clone()).or_insert(LazySchema {
                    file,
                    compiled: OnceLock::new(),
                });
            }
        }
        Self(schemas)
    }

    /// `None` if there is no file for this API, or if it is unusable, which [`Self::check`] then reports.
    pub(in crate::schema) fn compiled(
        &self,
        group: &str,
        kind: &str,
        version: &str,
        object_meta: &Shape,
        patterns: &Patterns,
    ) -> Option<&CompiledVersion> {
        let schema = self.0.get(&SchemaName {
            group: group.to_owned(),
            kind: kind.to_ascii_lowercase(),
            version: version.to_owned(),
        })?;
        let compile = || compile(&schema.file, object_meta, patterns).map(Box::new);
        schema.compiled.get_or_init(compile).as_deref().ok()
    }

    /// The versions of a kind that have a file.
    pub(in crate::schema) fn versions(&self, group: &str, kind: &str) -> Vec<&str> {
        let first = SchemaName {
            group: group.to_owned(),
            kind: kind.to_ascii_lowercase(),
            version: String::new(),
        };
        let names = self.0.range(&first..).map(|(name, _)| name);
        names
            .take_while(|name| name.group == first.group && name.kind == first.kind)
            .map(|name| name.version.as_str())
            .collect()
    }

    /// Fails if a file that some object has needed so far is unusable.
    pub fn check(&self, diagnostics: &mut Diagnostics) -> Result<(), Failed> {
        let mut outcome = Ok(());
        for schema in self.0.values() {
            if let Some(Err(problem)) = schema.compiled.get() {
                outcome = Err(diagnostics.fail(problem.clone()));
            }
        }
        outcome
    }
}

fn compile(
    file: &SchemaFile,
    object_meta: &Shape,
    patterns: &Patterns,
) -> Result<CompiledVersion, Diagnostic> {
    let SchemaContent {
        file: file_name,
        mut value,
    } = file.content()?;
    let unusable = |message| Diagnostic::error(UNUSABLE_JSON_SCHEMA, message).in_file(file_name);
    if is_schema(&value) {
        let passed_over = restore(&mut value);
        return Ok(CompiledVersion::of_json_schema(
            &value,
            passed_over,
            object_meta,
            patterns,
        ));
    }
    let object = Object::new(value, Origin::default());
    if !object.is_crd() {
        let message = "this file is named like a JSON schema, but has no `type` or `properties`";
        return Err(unusable(message.to_owned()));
    }
    let version = &file.name.version;
    CustomKind::new(&object)
        .compile(version, object_meta, patterns)
        .ok_or_else(|| unusable(format!("the CRD in this file has no version {version}")))
}

fn is_schema(value: &Value) -> bool {
    ROOT_KEYWORDS
        .iter()
        .any(|keyword| !value.at(keyword).is_null())
}
