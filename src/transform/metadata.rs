//! Sets metadata on objects and on their pod templates.

use std::collections::BTreeMap;

use crate::diagnostic::{Code, Diagnostic, Diagnostics};
use crate::ecosystem::markers;
use crate::kube::syntax;
use crate::object::{Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::schema::pods::{self, Workload};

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

/// For a message that names the entry itself, since a flag has no place to point at.
pub fn entry_error(map: &Origin, key: &str, message: String) -> Diagnostic {
    map.inside(&FieldPath::root().key(key))
        .error(Code::UNSORTED, &FieldPath::root(), message)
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
    let Some(map) = object
        .body_mut()
        .at_mut(holder)
        .and_then(|holder| holder.map_at(field))
    else {
        return Err(object.error(
            Code::UNSORTED,
            &FieldPath::of(holder).keys(field),
            "expected a map here and above",
        ));
    };
    map.insert(key.into(), value.into());
    Ok(())
}

pub fn set_all(
    object: &mut Object,
    holder: &str,
    field: &str,
    pairs: &Pairs,
) -> Option<Diagnostic> {
    pairs
        .iter()
        .find_map(|(key, value)| set(object, holder, field, key, value).err())
}

/// The row of a workload that has its own pod template; a Rollout may borrow a Deployment's.
pub fn pod_template(object: &Object) -> Option<&'static Workload> {
    pods::workload(object).filter(|workload| object.body().at(workload.template).is_object())
}

pub fn annotate(objects: &mut [Object], annotations: &Pairs, diagnostics: &mut Diagnostics) {
    diagnostics.extend(
        objects
            .iter_mut()
            .filter_map(|object| set_all(object, "", ANNOTATIONS, annotations)),
    );
}

pub fn annotate_pods(objects: &mut [Object], annotations: &Pairs, diagnostics: &mut Diagnostics) {
    if annotations.is_empty() {
        return;
    }
    let annotate = |object: &mut Object| {
        set_all(
            object,
            pod_template(object)?.template,
            ANNOTATIONS,
            annotations,
        )
    };
    diagnostics.extend(objects.iter_mut().filter_map(annotate));
}
