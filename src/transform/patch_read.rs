//! Reads and checks patch rules, and aims each patch as kustomize aims it.

use json_patch::PatchOperation;
use serde::Deserialize;
use serde_json::Value;

use super::patch::{Patch, PatchAction};
use super::selection::Selection;
use super::spec::{PatchRule, PatchType};
use super::{codes, load};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::object::{Loader, Origin, ValueExt, split_api_version, type_name};
use crate::path::FieldPath;
use crate::schema::lifecycle;
use crate::select::target::Target;
use crate::yaml::{self, Source};

const OPERATION_HELP: &str = "it needs an `op` (add, remove, replace, move, copy or test), a `path` that starts with \
                              `/`, and a `value` or `from` to suit";

/// One patch as it was written, in its rule or in a file.
pub struct PatchText {
    pub body: Value,
    pub written: Origin,
}

/// One patch for each document that the rule holds or names.
pub fn read(
    rule: &PatchRule,
    written: &Origin,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Patch>, Failed> {
    let texts = texts_of(rule, written, loader, diagnostics)?;
    if texts.is_empty() {
        return Err(diagnostics.fail(invalid(written, "this patch is empty")));
    }
    let mut patches = Vec::new();
    for text in texts {
        patches.push(compile(rule, written, text, diagnostics)?);
    }
    Ok(patches)
}

/// `written` is where the rule stands.
pub fn compile(
    rule: &PatchRule,
    written: &Origin,
    text: PatchText,
    diagnostics: &mut Diagnostics,
) -> Result<Patch, Failed> {
    let selection = match &rule.target {
        Some(target) => Selection::new(target, rule.optional, written, diagnostics)?,
        None => match own_target(&text) {
            Ok(target) => Selection::new(&target, rule.optional, &text.written, diagnostics)?,
            Err(problem) => return Err(diagnostics.fail(problem)),
        },
    };
    match action_of(text.body, rule.r#type, &text.written) {
        Ok(action) => Ok(Patch {
            selection,
            action,
            written: text.written,
        }),
        Err(problem) => Err(diagnostics.fail(problem)),
    }
}

fn invalid(written: &Origin, message: impl Into<String>) -> Diagnostic {
    written.error(codes::INVALID_PATCH, &FieldPath::root(), message)
}

fn texts_of(
    rule: &PatchRule,
    written: &Origin,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<PatchText>, Failed> {
    let inline = written.inside(&FieldPath::of("patch"));
    match (&rule.patch, &rule.path) {
        (Some(Value::String(text)), None) => {
            let name = match inline.locate(&FieldPath::root()) {
                Some(at) => format!("the patch at {at}"),
                None => "the patch".to_owned(),
            };
            documents(vec![Source::new(name, text.as_str())], diagnostics)
        }
        (Some(body), None) => Ok(vec![PatchText {
            body: body.clone(),
            written: inline,
        }]),
        (None, Some(path)) => {
            let written = written.inside(&FieldPath::of("path"));
            let sources = load::sources(path, &written, loader, diagnostics)?;
            documents(sources, diagnostics)
        }
        _ => Err(diagnostics.fail(invalid(written, "a patch needs either `patch` or `path`"))),
    }
}

fn documents(
    sources: Vec<Source>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<PatchText>, Failed> {
    let mut texts = Vec::new();
    for source in sources {
        for parsed in yaml::read(source, diagnostics)? {
            texts.push(PatchText {
                body: parsed.value,
                written: Origin::new(parsed.document),
            });
        }
    }
    Ok(texts)
}

/// The object that a patch names by its own kind and name, in any version of its API.
fn own_target(text: &PatchText) -> Result<Target, Diagnostic> {
    let kind = text.body.at("kind").text();
    let name = text.body.at("metadata.name").text();
    if kind.is_empty() || name.is_empty() {
        let problem = invalid(
            &text.written,
            "this patch does not say which objects it is for",
        );
        let help = "put it under `patch` beside a `target`, or give it `kind` and `metadata.name`";
        return Err(problem.with_help(help));
    }
    Ok(Target {
        group: group_pattern(text.body.at("apiVersion").text(), kind),
        kind: literal(kind),
        name: literal(name),
        namespace: literal(text.body.at("metadata.namespace").text()),
        ..Target::default()
    })
}

/// Matches the group as it is written, and the one that an upgrade moves the kind to.
fn group_pattern(api_version: &str, kind: &str) -> String {
    let (group, _) = split_api_version(api_version);
    match lifecycle::current_group(group, kind) {
        // An empty pattern would match every group.
        "" if !api_version.is_empty() => "^$".into(),
        current if current != group => format!("{group}|{}", literal(current)),
        _ => literal(group),
    }
}

/// A regular expression for exactly this text. Hyphens stay bare, since messages show the expression.
fn literal(text: &str) -> String {
    regex::escape(text).replace(r"\-", "-")
}

fn action_of(
    body: Value,
    patch_type: Option<PatchType>,
    written: &Origin,
) -> Result<PatchAction, Diagnostic> {
    match (&body, patch_type) {
        (Value::Array(items), None | Some(PatchType::Json)) => {
            Ok(PatchAction::Json(operations(items, written)?))
        }
        (Value::Object(_), None | Some(PatchType::Strategic)) if body["$patch"] == "delete" => {
            Ok(PatchAction::Delete)
        }
        (Value::Object(_), None | Some(PatchType::Strategic)) => {
            Ok(PatchAction::Strategic(without_identity(body)))
        }
        (Value::Object(_), Some(PatchType::Merge)) => {
            Ok(PatchAction::Merge(without_identity(body)))
        }
        _ => {
            let found = type_name(&body);
            let message =
                format!("a `json` patch is a list and any other is a map, but this is {found}");
            Err(invalid(written, message))
        }
    }
}

fn operations(items: &[Value], written: &Origin) -> Result<Vec<PatchOperation>, Diagnostic> {
    let mut operations = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let Ok(operation) = PatchOperation::deserialize(item) else {
            let path = FieldPath::root().index(index);
            let problem = written.error(
                codes::INVALID_PATCH,
                &path,
                "this is not a JSON Patch operation",
            );
            return Err(problem.with_help(OPERATION_HELP));
        };
        operations.push(operation);
    }
    Ok(operations)
}

/// As in kustomize, a partial object's identity says which object is meant, or is a placeholder.
fn without_identity(mut body: Value) -> Value {
    if body["kind"].is_string() {
        for path in ["apiVersion", "kind", "metadata.name", "metadata.namespace"] {
            body.take_at(path);
        }
    }
    body
}
