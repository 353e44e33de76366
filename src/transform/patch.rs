//! Applies strategic merge, JSON merge and JSON patches.

use json_patch::PatchOperation;
use serde_json::Value;

use super::metadata::ANNOTATIONS;
use super::operations::{self, FailedOperation};
use super::selection::{OPTIONAL_HELP, Selection};
use super::step::{Batch, Reach, Tally, TransformStep};
use super::targeting::Targeted;
use super::{codes, patch_origin};
use crate::data::Form;
use crate::diagnostic::{Diagnostic, Diagnostics, Severity};
use crate::ecosystem::markers;
use crate::kube::KubeVersion;
use crate::object::{Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::schema::{Catalog, ListKind, Shape, lifecycle};
use crate::server::Cluster;
use crate::{merge, server};

const REPLACES_LIST: &str =
    "the patch replaces this whole list, since no CRD at hand gives it a merge key";
const REPLACES_LIST_HELP: &str =
    "change one item with a JSON patch, or set `type: merge` if this is meant";

pub struct Patch {
    pub selection: Selection,
    pub action: PatchAction,
    /// Where the patch's own text is.
    pub written: Origin,
}

pub enum PatchAction {
    Strategic(Value),
    Merge(Value),
    Json(Vec<PatchOperation>),
    /// The patch has `$patch: delete` on the whole object.
    Delete,
}

pub struct ApplyPatches<'s> {
    pub patches: Targeted<'s, Patch>,
}

impl TransformStep for ApplyPatches<'_> {
    fn reach(&self) -> Reach {
        Reach::OneObject
    }

    /// A CRD gives its resources their merge keys, their scope and the schema that the result is checked against.
    fn consults(&self, object: &Object) -> bool {
        object.is_crd()
    }

    fn apply(&self, batch: &mut Batch<'_>, tally: &mut Tally, _: &mut Diagnostics) {
        tally.search.note_present(batch.objects);
        let mut round = self.patches.round(batch);
        while let Some(turn) = round.next_turn(batch) {
            let patch = turn.rule;
            let mut messages = Diagnostics::default();
            if matches!(patch.action, PatchAction::Delete) {
                round.remove(turn.found);
            } else {
                // The catalogue borrows the objects, so none changes until every result is known.
                let cluster = round.cluster_for(&turn.found, batch);
                let mut results = Vec::with_capacity(turn.found.len());
                for at in turn.found {
                    let result =
                        patch.applied_to(&batch.objects[at], cluster.catalog(), &mut messages);
                    results.extend(result.map(|object| (at, object)));
                }
                drop(cluster);
                for (at, object) in results {
                    batch.objects[at] = object;
                    round.file(at, turn.number + 1, batch);
                }
            }
            tally.search.note_match(turn.number, messages);
        }
        round.finish(batch);
    }

    fn conclude(&self, tally: Tally, cluster: &Cluster<'_>, diagnostics: &mut Diagnostics) {
        tally
            .search
            .conclude(self.patches.selections(), "object", cluster, diagnostics);
    }
}

impl Patch {
    /// What is to take the object's place, in the same form. `None` if it stays as it is.
    fn applied_to(
        &self,
        original: &Object,
        catalog: &Catalog<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Object> {
        let object = original.opened();
        let body = match self.patched(&object, catalog, diagnostics) {
            Ok(body) => body?,
            Err(problem) => {
                diagnostics.push(problem.about(object.subject()));
                return None;
            }
        };
        let mut result = self.with_body(body, &object)?;
        if original.form() == Form::Packed {
            result.pack();
        }
        Some(result)
    }

    /// `None` if the patch is optional and not for this object.
    fn patched(
        &self,
        object: &Object,
        catalog: &Catalog<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<Value>, Diagnostic> {
        let mut body = object.body().clone();
        let optional = self.selection.optional;
        match &self.action {
            PatchAction::Strategic(patch) => {
                let shape = shape_of(object, catalog);
                warn_of_replaced_list(object, patch, shape, diagnostics);
                if let Err(cause) = merge::strategic_merge(&mut body, patch, shape) {
                    let message = format!("cannot apply this patch: {cause}");
                    return Err(self.written.error(
                        codes::PATCH_FAILED,
                        &FieldPath::root(),
                        message,
                    ));
                }
            }
            PatchAction::Merge(patch) => merge::merge_patch(&mut body, patch),
            PatchAction::Json(patch) => match operations::apply(&mut body, patch, optional) {
                Ok(()) => {}
                Err(failure) if failure.is_mismatch && optional => return Ok(None),
                Err(failure) => return Err(self.operation_error(failure)),
            },
            PatchAction::Delete => {}
        }
        if let Some(message) = lost_identity(object, &body) {
            return Err(self.written.error(
                codes::PATCH_REMOVES_IDENTITY,
                &FieldPath::root(),
                message,
            ));
        }
        if let Some(fault) = new_fault(object, &body, catalog) {
            diagnostics.push(self.schema_warning(fault, object));
        }
        restore_bookkeeping(object, &mut body);
        Ok(Some(body))
    }

    /// The object with its patched body. `None` if that changes nothing.
    fn with_body(&self, body: Value, object: &Object) -> Option<Object> {
        // Only what an App renders is validated after its steps, and that is never pristine. A long stream is spared the work.
        if object.is_pristine() || self.written.document().is_none() {
            return (body != *object.body()).then(|| Object::new(body, object.origin().clone()));
        }
        let partial = match &self.action {
            PatchAction::Strategic(partial) | PatchAction::Merge(partial) => partial,
            PatchAction::Json(_) | PatchAction::Delete => &Value::Null,
        };
        let origin = patch_origin::after_patch(
            object.origin(),
            object.body(),
            &body,
            partial,
            &self.written,
        );
        Some(Object::new(body, origin))
    }

    fn operation_error(&self, failure: FailedOperation) -> Diagnostic {
        let operation = FieldPath::root().index(failure.index);
        let problem = self
            .written
            .error(codes::PATCH_FAILED, &operation, failure.cause);
        // The operation's index is a place in the patch, and no field of the object.
        let problem = problem.on_field(FieldPath::root());
        if failure.is_mismatch {
            problem.with_help(OPTIONAL_HELP)
        } else {
            problem
        }
    }

    /// It is only a warning, because the cluster may be newer than the embedded schemas.
    fn schema_warning(&self, fault: Diagnostic, object: &Object) -> Diagnostic {
        let warning = fault
            .with_severity(Severity::Warning)
            .about(object.subject());
        match self.written.locate(&FieldPath::root()) {
            Some(location) => warning.at(location),
            None => warning,
        }
    }
}

/// The message, if the patched body no longer says which object it is.
fn lost_identity(object: &Object, body: &Value) -> Option<&'static str> {
    let metadata = &body["metadata"];
    if body["apiVersion"].text().is_empty()
        || body["kind"].text().is_empty()
        || !metadata.is_object()
    {
        return Some("this patch leaves no `apiVersion`, `kind` or `metadata`");
    }
    let is_nameless = metadata["name"].is_zero() && metadata["generateName"].is_zero();
    if is_nameless && !object.name().is_empty() {
        return Some("this patch leaves the object without a name");
    }
    None
}

fn warn_of_replaced_list(
    object: &Object,
    patch: &Value,
    shape: &Shape,
    diagnostics: &mut Diagnostics,
) {
    if !lifecycle::is_builtin_group(object.group())
        && let Some(path) = replaced_list(object.body(), patch, shape, FieldPath::root())
    {
        let warning = object.warning(codes::PATCH_REPLACES_LIST, &path, REPLACES_LIST);
        diagnostics.push(warning.with_help(REPLACES_LIST_HELP));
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
    let kind = object.kind();
    if let Some(resource) = catalog.resource(object.api_version(), kind) {
        return resource.shape;
    }
    let successor = lifecycle::newest_served(object.group(), kind, KubeVersion::CATALOG);
    let resource = successor.and_then(|api| catalog.resource(api.api_version, kind));
    resource.map_or(&Shape::Any, |resource| resource.shape)
}

/// The first field that the patch misspelt or mistyped, if the object had no such fault before.
fn new_fault(object: &Object, patched: &Value, catalog: &Catalog<'_>) -> Option<Diagnostic> {
    if patched["apiVersion"] != object.api_version() || patched["kind"] != object.kind() {
        return None;
    }
    let shape = catalog.resource(object.api_version(), object.kind())?.shape;
    let fault = server::check_value(patched, shape).into_iter().next()?;
    let was_sound = server::check_value(object.body(), shape).is_empty();
    was_sound.then_some(fault)
}

/// A patch that replaces all annotations knows nothing of the host's.
fn restore_bookkeeping(before: &Object, after: &mut Value) {
    for (key, value) in before.body().at(ANNOTATIONS).entries() {
        if markers::is_bookkeeping(key)
            && let Some(annotations) = after.map_at(ANNOTATIONS)
        {
            annotations.insert(key.clone(), value.clone());
        }
    }
}
