//! Strategic merge, JSON merge and JSON patches, aimed as kustomize aims them.

use std::collections::BTreeSet;

use json_patch::PatchOperation;
use serde::Deserialize;
use serde_json::Value;

use super::metadata::ANNOTATIONS;
use super::selection::{self, OPTIONAL_HELP, Selection};
use super::spec::{PatchRule, PatchType};
use super::{Context, operations};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed, Severity};
use crate::ecosystem::markers;
use crate::kube::KubeVersion;
use crate::object::{Loader, Object, Origin, ValueExt, split_api_version, type_name};
use crate::path::FieldPath;
use crate::schema::{Catalog, ListKind, Shape, lifecycle};
use crate::select::target::Target;
use crate::yaml::{self, Parsed, Source};
use crate::{merge, server};

const REPLACES_LIST: &str =
    "the patch replaces this whole list, since no CRD at hand gives it a merge key";
const REPLACES_LIST_HELP: &str =
    "change one item with a JSON patch, or set `type: merge` if this is meant";

pub struct Patch {
    selection: Selection,
    change: Change,
    /// Where the patch's own text is.
    written: Origin,
}

enum Change {
    Strategic(Value),
    Merge(Value),
    Json(Vec<PatchOperation>),
    /// `$patch: delete` on the whole object.
    Delete,
}

/// One patch for each document that the rule holds or names.
pub fn read(
    rule: &PatchRule,
    written: &Origin,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Patch>, Failed> {
    let inline = written.inside(&FieldPath::of("patch"));
    let bodies = match (&rule.patch, &rule.path) {
        (Some(Value::String(text)), None) => {
            let name = inline
                .locate(&FieldPath::root())
                .map_or("the patch".into(), |at| format!("the patch at {at}"));
            documents(vec![Source::new(name, text.as_str())], diagnostics)?
        }
        (Some(body), None) => vec![(body.clone(), inline)],
        (None, Some(path)) => documents(
            super::load(
                path,
                &written.inside(&FieldPath::of("path")),
                loader,
                diagnostics,
            )?,
            diagnostics,
        )?,
        _ => {
            return Err(diagnostics.fail(written.error(
                Code::UNSORTED,
                &FieldPath::root(),
                "a patch needs either `patch` or `path`",
            )));
        }
    };
    if bodies.is_empty() {
        return Err(diagnostics.fail(written.error(
            Code::UNSORTED,
            &FieldPath::root(),
            "this patch is empty",
        )));
    }
    bodies
        .into_iter()
        .map(|(body, text)| Patch::new(rule, written, body, text, diagnostics))
        .collect()
}

fn documents(
    sources: Vec<Source>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<(Value, Origin)>, Failed> {
    let parsed: Vec<_> = sources
        .into_iter()
        .map(|source| yaml::read(source, diagnostics))
        .collect::<Result<_, _>>()?;
    Ok(parsed
        .into_iter()
        .flatten()
        .map(|Parsed { document, value }| (value, Origin::new(document)))
        .collect())
}

/// The object that a patch names by its own kind and name, in any version of its API.
fn own_target(body: &Value, written: &Origin) -> Result<Target, Diagnostic> {
    let [api_version, kind, name, namespace] =
        ["apiVersion", "kind", "metadata.name", "metadata.namespace"]
            .map(|path| body.at(path).text());
    if kind.is_empty() || name.is_empty() {
        let problem = written.error(
            Code::UNSORTED,
            &FieldPath::root(),
            "this patch does not say which objects it is for",
        );
        return Err(problem.with_help(
            "put it under `patch` beside a `target`, or give it `kind` and `metadata.name`",
        ));
    }
    let literal = |text: &str| regex::escape(text).replace(r"\-", "-");
    let group = split_api_version(api_version).0;
    let group = match lifecycle::current_group(group, kind) {
        "" if !api_version.is_empty() => "^$".into(),
        current if current != group => format!("{group}|{}", literal(current)),
        _ => literal(group),
    };
    Ok(Target {
        group,
        kind: literal(kind),
        name: literal(name),
        namespace: literal(namespace),
        ..Target::default()
    })
}

impl Change {
    fn new(mut body: Value, kind: Option<PatchType>, written: &Origin) -> Result<Self, Diagnostic> {
        match (&body, kind) {
            (Value::Array(items), None | Some(PatchType::Json)) => {
                let operation = |(index, item)| {
                    PatchOperation::deserialize(item).map_err(|_| {
                        let problem =
                            written.error(Code::UNSORTED, &FieldPath::root().index(index), "this is not a JSON Patch operation");
                        problem.with_help(
                            "it needs an `op` (add, remove, replace, move, copy or test), a `path` that starts with \
                             `/`, and a `value` or `from` to suit",
                        )
                    })
                };
                items
                    .iter()
                    .enumerate()
                    .map(operation)
                    .collect::<Result<_, _>>()
                    .map(Self::Json)
            }
            (Value::Object(_), None | Some(PatchType::Strategic)) if body["$patch"] == "delete" => {
                Ok(Self::Delete)
            }
            (Value::Object(_), None | Some(PatchType::Strategic | PatchType::Merge)) => {
                // As in kustomize, a partial object's identity says which object is meant, or is a placeholder.
                if body["kind"].is_string() {
                    for path in ["apiVersion", "kind", "metadata.name", "metadata.namespace"] {
                        body.take_at(path);
                    }
                }
                Ok(if kind == Some(PatchType::Merge) {
                    Self::Merge(body)
                } else {
                    Self::Strategic(body)
                })
            }
            _ => {
                let message = format!(
                    "a `json` patch is a list and any other is a map, but this is {}",
                    type_name(&body)
                );
                Err(written.error(Code::UNSORTED, &FieldPath::root(), message))
            }
        }
    }
}

impl Patch {
    /// `written` is where the rule stands, and `text` where `body` does.
    pub fn new(
        rule: &PatchRule,
        written: &Origin,
        body: Value,
        text: Origin,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        let selection = match &rule.target {
            Some(target) => Selection::new(target, rule.optional, written, diagnostics)?,
            None => {
                let target =
                    own_target(&body, &text).map_err(|problem| diagnostics.fail(problem))?;
                Selection::new(&target, rule.optional, &text, diagnostics)?
            }
        };
        let change =
            Change::new(body, rule.r#type, &text).map_err(|problem| diagnostics.fail(problem))?;
        Ok(Self {
            selection,
            change,
            written: text,
        })
    }

    pub fn apply(
        &self,
        objects: &mut Vec<Object>,
        context: Context<'_>,
        diagnostics: &mut Diagnostics,
    ) {
        let found = self.selection.find(objects, context);
        if found.is_empty() {
            return diagnostics.extend(self.selection.unmatched("object", objects, context));
        }
        if matches!(self.change, Change::Delete) {
            return selection::remove(objects, &BTreeSet::from_iter(found));
        }
        let catalog = context.catalog(objects);
        let mut bodies = Vec::with_capacity(found.len());
        for at in found {
            match self.patched(&objects[at], &catalog, diagnostics) {
                Ok(body) => bodies.extend(body.map(|body| (at, body))),
                Err(problem) => diagnostics.push(problem.about(objects[at].subject())),
            }
        }
        bodies
            .into_iter()
            .for_each(|(at, body)| objects[at].set_body(body));
    }

    /// `None` if the patch is optional and not for this object.
    fn patched(
        &self,
        object: &Object,
        catalog: &Catalog<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<Value>, Diagnostic> {
        let (mut body, root) = (object.body().clone(), FieldPath::root());
        let shape = shape_of(object, catalog);
        match &self.change {
            Change::Strategic(patch) => {
                if !lifecycle::is_builtin_group(object.group()) {
                    let lost = replaced_list(object.body(), patch, shape, root.clone());
                    diagnostics.extend(lost.map(|path| {
                        object
                            .warning(Code::UNSORTED, &path, REPLACES_LIST)
                            .with_help(REPLACES_LIST_HELP)
                    }));
                }
                merge::strategic_merge(&mut body, patch, shape).map_err(|cause| {
                    self.written.error(
                        Code::UNSORTED,
                        &root,
                        format!("cannot apply this patch: {cause}"),
                    )
                })?;
            }
            Change::Merge(patch) => merge::merge_patch(&mut body, patch),
            Change::Json(patch) => {
                match operations::apply(&mut body, patch, self.selection.optional) {
                    Ok(()) => {}
                    Err(refusal) if refusal.is_mismatch && self.selection.optional => {
                        return Ok(None);
                    }
                    Err(operations::Refusal {
                        index,
                        cause,
                        is_mismatch,
                    }) => {
                        let problem = self
                            .written
                            .error(Code::UNSORTED, &root.index(index), cause)
                            .on_field(root);
                        return Err(if is_mismatch {
                            problem.with_help(OPTIONAL_HELP)
                        } else {
                            problem
                        });
                    }
                }
            }
            Change::Delete => {}
        }
        if body["apiVersion"].text().is_empty()
            || body["kind"].text().is_empty()
            || !body["metadata"].is_object()
        {
            return Err(self.written.error(
                Code::UNSORTED,
                &root,
                "this patch leaves no `apiVersion`, `kind` or `metadata`",
            ));
        }
        if !object.name().is_empty()
            && ["name", "generateName"]
                .iter()
                .all(|key| body["metadata"][key].is_zero())
        {
            return Err(self.written.error(
                Code::UNSORTED,
                &root,
                "this patch leaves the object without a name",
            ));
        }
        // Only a warning: the cluster may be newer than the embedded schemas.
        if let Some(fault) = new_fault(object, &body, catalog) {
            let fault = fault
                .with_severity(Severity::Warning)
                .about(object.subject());
            diagnostics.push(
                self.written
                    .locate(&root)
                    .into_iter()
                    .fold(fault, Diagnostic::at),
            );
        }
        restore_bookkeeping(object, &mut body);
        Ok(Some(body))
    }
}

/// A list with no merge key, in which the patch reads as a change to some named items and yet replaces them all.
fn replaced_list(old: &Value, patch: &Value, shape: &Shape, path: FieldPath) -> Option<FieldPath> {
    let merges = shape
        .list()
        .is_some_and(|list| list.patch_merges || matches!(list.kind, ListKind::Map(_)));
    let names_items = patch.items().iter().any(|item| item["name"].is_string());
    if names_items && !merges && old != patch && !old.items().is_empty() {
        return Some(path);
    }
    patch.entries().find_map(|(key, patch)| {
        replaced_list(old.get(key)?, patch, shape.child(key), path.key(key))
    })
}

/// A removed API merges by the same keys as its successor.
fn shape_of<'c>(object: &Object, catalog: &'c Catalog<'_>) -> &'c Shape {
    let successor =
        || lifecycle::newest_served(object.group(), object.kind(), KubeVersion::CATALOG);
    let resource = catalog.resource(object.api_version(), object.kind());
    let resource = resource.or_else(|| catalog.resource(successor()?.api_version, object.kind()));
    resource.map_or(&Shape::Any, |resource| resource.shape)
}

/// The first field that the patch misspelt or mistyped, if the object had no such fault before.
fn new_fault(object: &Object, patched: &Value, catalog: &Catalog<'_>) -> Option<Diagnostic> {
    let is_same_api =
        patched["apiVersion"] == object.api_version() && patched["kind"] == object.kind();
    let shape = catalog
        .resource(object.api_version(), object.kind())
        .filter(|_| is_same_api)?
        .shape;
    let fault = server::check_value(patched, shape).into_iter().next()?;
    server::check_value(object.body(), shape)
        .is_empty()
        .then_some(fault)
}

/// A patch that replaces all annotations knows nothing of the host's.
fn restore_bookkeeping(before: &Object, after: &mut Value) {
    for (key, value) in before
        .body()
        .at(ANNOTATIONS)
        .entries()
        .filter(|(key, _)| markers::is_bookkeeping(key))
    {
        if let Some(annotations) = after.map_at(ANNOTATIONS) {
            annotations.insert(key.clone(), value.clone());
        }
    }
}
