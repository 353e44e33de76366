//! The fields that a comparison has left to controllers, read from `managedFields`.

use serde_json::Value;

use crate::merge::{Change, FieldSet};
use crate::object::ValueExt;
use crate::path::{FieldPath, Segment};

#[derive(Debug)]
pub struct LeftField {
    pub manager: String,
    /// An item of a list is named by its keys, and its index means nothing.
    pub path: FieldPath,
}

/// What one controller owns and the deployer does not. A value that it has added whole counts as one field.
pub fn owned_by(manager: &str, tree: &Value, deployed: &FieldSet<'_>) -> Vec<LeftField> {
    let mut paths = Vec::new();
    collect(tree, deployed, &mut Vec::new(), &mut paths);
    let field = |path| LeftField {
        manager: manager.to_owned(),
        path,
    };
    paths.into_iter().map(field).collect()
}

fn collect(
    tree: &Value,
    deployed: &FieldSet<'_>,
    steps: &mut Vec<Segment>,
    paths: &mut Vec<FieldPath>,
) {
    for (element, inner) in tree.entries() {
        let Some(step) = step_of(element).filter(|_| !(steps.is_empty() && element == "f:status"))
        else {
            continue;
        };
        let also_deployed = deployed.child(element);
        let is_item = step.as_key().is_none();
        steps.push(step);
        let is_added_item = is_item && inner.get(".").is_some() && also_deployed.is_empty();
        if !inner.is_zero() && !is_added_item {
            collect(inner, &also_deployed, steps, paths);
        } else if also_deployed.is_empty() {
            paths.push(steps.iter().cloned().collect());
        }
        steps.pop();
    }
}

/// `None` for the dot that stands for a map or an item itself.
fn step_of(element: &str) -> Option<Segment> {
    let (prefix, rest) = element.split_once(':')?;
    if prefix == "f" {
        return Some(Segment::Key(rest.into()));
    }
    let plain = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let label = match serde_json::from_str(rest).ok()? {
        Value::Object(keys) => Vec::from_iter(
            keys.iter()
                .map(|(key, value)| format!("{key}={}", plain(value))),
        )
        .join(","),
        value => plain(&value),
    };
    Some(Segment::Item { index: 0, label })
}

/// Takes out the fields that were reported after all.
pub fn without_changed(fields: &mut Vec<LeftField>, changes: &[Change]) {
    fields.retain(|field| {
        !changes.iter().any(|change| {
            change.manager.as_ref() == Some(&field.manager) && overlap(&field.path, &change.path)
        })
    });
}

fn overlap(one: &FieldPath, other: &FieldPath) -> bool {
    one.segments()
        .iter()
        .zip(other.segments())
        .all(|(step, other_step)| step.as_key() == other_step.as_key())
}
