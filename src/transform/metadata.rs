//! Sets metadata on objects and on their pod templates.

use std::collections::BTreeMap;

use super::codes;
use super::step::{Batch, Reach, Tally, TransformStep};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::ecosystem::markers;
use crate::kube::syntax;
use crate::object::{Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::schema::codes::WRONG_TYPE;
use crate::schema::pods::{self, WorkloadKind};

pub const LABELS: &str = "metadata.labels";
pub const ANNOTATIONS: &str = "metadata.annotations";

pub type Pairs = BTreeMap<String, String>;

pub fn check_annotations(annotations: &Pairs, written: &Origin, diagnostics: &mut Diagnostics) {
    for key in annotations.keys() {
        let cause = match syntax::qualified_name(&key.to_lowercase()) {
            Err(rule) => format!("the annotation key `{key}` {rule}"),
            Ok(()) if markers::is_bookkeeping(key) => {
                format!("Helm or kustomize tracks its objects by `{key}`")
            }
            Ok(()) => continue,
        };
        diagnostics.push(entry_error(written, key, cause));
    }
}

/// The message must name the entry itself, since a flag has no place to point at.
pub fn entry_error(map: &Origin, key: &str, message: String) -> Diagnostic {
    let entry = map.inside(&FieldPath::root().key(key));
    entry.error(codes::INVALID_METADATA_RULE, &FieldPath::root(), message)
}

/// Sets one entry of the map at `field` below `holder`, which is the path of the object or of a template in it.
pub fn set(
    object: &mut Object,
    holder: &str,
    field: &str,
    key: &str,
    value: &str,
) -> Result<(), Diagnostic> {
    if object.body().at(holder).at(field)[key] == value {
        return Ok(());
    }
    let holding = object.body_mut().at_mut(holder);
    let Some(map) = holding.and_then(|holding| holding.map_at(field)) else {
        let path = FieldPath::of(holder).keys(field);
        return Err(object.error(WRONG_TYPE, &path, "expected a map here and above"));
    };
    map.insert(key.into(), value.into());
    Ok(())
}

/// Like [`set`] for several entries, with one error if the map cannot be written.
pub fn set_all(
    object: &mut Object,
    holder: &str,
    field: &str,
    pairs: &Pairs,
    diagnostics: &mut Diagnostics,
) {
    for (key, value) in pairs {
        if let Err(problem) = set(object, holder, field, key, value) {
            diagnostics.push(problem);
            return;
        }
    }
}

/// The row of a workload that has its own pod template; a Rollout may borrow a Deployment's.
pub fn pod_template(object: &Object) -> Option<&'static WorkloadKind> {
    pods::workload(object).filter(|workload| object.view().at(workload.template).is_map())
}

pub struct AnnotateObjects<'s> {
    pub annotations: &'s Pairs,
}

impl TransformStep for AnnotateObjects<'_> {
    fn reach(&self) -> Reach {
        Reach::OneObject
    }

    fn apply(&self, batch: &mut Batch<'_>, _: &mut Tally, diagnostics: &mut Diagnostics) {
        for object in batch.objects.iter_mut() {
            object.edit(|object| set_all(object, "", ANNOTATIONS, self.annotations, diagnostics));
        }
    }
}

pub struct AnnotatePods<'s> {
    pub annotations: &'s Pairs,
}

impl TransformStep for AnnotatePods<'_> {
    fn reach(&self) -> Reach {
        Reach::OneObject
    }

    fn apply(&self, batch: &mut Batch<'_>, _: &mut Tally, diagnostics: &mut Diagnostics) {
        for object in batch.objects.iter_mut() {
            if let Some(workload) = pod_template(object) {
                object.edit(|object| {
                    set_all(
                        object,
                        workload.template,
                        ANNOTATIONS,
                        self.annotations,
                        diagnostics,
                    )
                });
            }
        }
    }
}
