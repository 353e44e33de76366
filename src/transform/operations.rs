//! RFC 6902 patches, made safe to apply twice: items that a list already has in that order are not added again.

use json_patch::{AddOperation, PatchErrorKind, PatchOperation};
use serde_json::Value;

use crate::limits;
use crate::object::ValueExt;

/// What `copy` operations may add to one object. A server stores no object of this size.
const COPIED_BYTES: usize = 4 << 20;

pub struct Refusal {
    /// Which operation.
    pub index: usize,
    pub cause: String,
    /// Whether the object merely is not what the patch is for, as after an earlier run.
    pub is_mismatch: bool,
}

/// With `optional`, removing what is not there is no fault.
pub fn apply(
    body: &mut Value,
    operations: &[PatchOperation],
    optional: bool,
) -> Result<(), Refusal> {
    let (mut index, mut copied) = (0, 0);
    for run in operations.chunk_by(|a, b| {
        insertion(a)
            .zip(insertion(b))
            .is_some_and(|(a, b)| a.list == b.list)
    }) {
        if !is_inserted(body, run) {
            for (index, operation) in (index..).zip(run) {
                check_growth(body, operation, &mut copied).map_err(|cause| Refusal {
                    index,
                    cause,
                    is_mismatch: false,
                })?;
                match json_patch::patch(body, std::slice::from_ref(operation)) {
                    Err(_) if optional && matches!(operation, PatchOperation::Remove(_)) => {}
                    Err(error) => return Err(refusal(index, operation, &error.kind)),
                    Ok(()) => {}
                }
            }
        }
        index += run.len();
    }
    Ok(())
}

/// A few operations can double an object's size or depth again and again.
fn check_growth(
    body: &Value,
    operation: &PatchOperation,
    copied: &mut usize,
) -> Result<(), String> {
    fn depth(value: &Value) -> usize {
        let inside = value
            .items()
            .iter()
            .chain(value.entries().map(|(_, value)| value));
        inside.map(|value| depth(value) + 1).max().unwrap_or(0)
    }
    let placed = match operation {
        PatchOperation::Add(add) => Some(&add.value),
        PatchOperation::Replace(replace) => Some(&replace.value),
        PatchOperation::Move(moved) => body.pointer(moved.from.as_str()),
        PatchOperation::Copy(copy) => body
            .pointer(copy.from.as_str())
            .inspect(|value| *copied += value.to_string().len()),
        PatchOperation::Remove(_) | PatchOperation::Test(_) => None,
    };
    if *copied > COPIED_BYTES {
        return Err(format!(
            "the patch copies more than the limit of {}",
            limits::in_mib(COPIED_BYTES)
        ));
    }
    if placed.is_some_and(|value| operation.path().count() + depth(value) >= limits::NESTING) {
        return Err(format!(
            "the result would nest deeper than the limit of {} levels",
            limits::NESTING
        ));
    }
    Ok(())
}

/// Values are never quoted: they may be a Secret's.
fn refusal(index: usize, operation: &PatchOperation, kind: &PatchErrorKind) -> Refusal {
    let path = operation.path();
    let cause = match (operation, kind) {
        (PatchOperation::Test(_), _) => format!("the test of `{path}` fails"),
        (_, PatchErrorKind::InvalidFromPointer) => "there is nothing at `from`".into(),
        (_, PatchErrorKind::CannotMoveInsideItself) => "a value cannot move inside itself".into(),
        (PatchOperation::Remove(_) | PatchOperation::Replace(_), _) => {
            format!("there is nothing at `{path}`")
        }
        _ => format!("the map or list that would hold `{path}` is missing or too short"),
    };
    let is_mismatch = matches!(
        operation,
        PatchOperation::Test(_) | PatchOperation::Remove(_)
    ) || matches!(kind, PatchErrorKind::InvalidFromPointer);
    Refusal {
        index,
        cause,
        is_mismatch,
    }
}

struct Insertion<'o> {
    list: &'o str,
    /// `None` to append.
    position: Option<usize>,
    value: &'o Value,
}

fn insertion(operation: &PatchOperation) -> Option<Insertion<'_>> {
    let PatchOperation::Add(AddOperation { path, value }) = operation else {
        return None;
    };
    let (list, last) = path.as_str().rsplit_once('/')?;
    Some(Insertion {
        list,
        position: if last == "-" {
            None
        } else {
            Some(last.parse().ok()?)
        },
        value,
    })
}

/// Whether a run of insertions into one list has been made. They count together: of `--tls`, `true`, the second
/// alone is often there already.
fn is_inserted(body: &Value, run: &[PatchOperation]) -> bool {
    let insertions: Vec<Insertion<'_>> = run.iter().filter_map(insertion).collect();
    let list = insertions
        .first()
        .and_then(|first| body.pointer(first.list))
        .map_or(&[][..], Value::items);
    let Some(length_before) = list
        .len()
        .checked_sub(insertions.len())
        .filter(|_| !list.is_empty())
    else {
        return false;
    };
    let mut slots: Vec<Option<&Value>> = vec![None; length_before];
    for Insertion {
        position, value, ..
    } in insertions
    {
        slots.insert(
            position.map_or(slots.len(), |at| at.min(slots.len())),
            Some(value),
        );
    }
    // Later patches may have moved the items along, so they are looked for anywhere.
    let (first, last) = (
        slots.iter().position(Option::is_some),
        slots.iter().rposition(Option::is_some),
    );
    let Some(pattern) = first.zip(last).map(|(first, last)| &slots[first..=last]) else {
        return false;
    };
    let fits = |(slot, item): (&Option<&Value>, &Value)| {
        slot.is_none_or(|value| is_same_item(value, item))
    };
    list.windows(pattern.len())
        .any(|window| pattern.iter().zip(window).all(fits))
}

/// A container's image does not count, since later steps change it.
fn is_same_item(added: &Value, item: &Value) -> bool {
    let rest = |container: &Value| {
        let mut rest = container.clone();
        rest.take_at("image").map(|_| rest)
    };
    added == item
        || (added["name"].is_string()
            && added["name"] == item["name"]
            && rest(added).is_some_and(|it| Some(it) == rest(item)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn insertions_happen_once() {
        for (list, additions, expected) in [
            (
                json!(["--a", "true"]),
                vec![("-", "--b"), ("-", "true")],
                json!(["--a", "true", "--b", "true"]),
            ),
            (
                json!(["x"]),
                vec![("0", "b"), ("0", "a")],
                json!(["a", "b", "x"]),
            ),
            (
                json!(["x", "y"]),
                vec![("0", "a"), ("-", "z")],
                json!(["a", "x", "y", "z"]),
            ),
            (json!([]), vec![("-", "v"), ("-", "v")], json!(["v", "v"])),
        ] {
            let add =
                |(at, value)| json!({"op": "add", "path": format!("/args/{at}"), "value": value});
            let operations: Vec<_> =
                serde_json::from_value(additions.into_iter().map(add).collect()).unwrap();
            let mut body = json!({"args": list});
            for _ in 0..2 {
                assert!(apply(&mut body, &operations, false).is_ok());
                assert_eq!(body["args"], expected);
            }
        }
    }
}
