//! RFC 6902 patches, made safe to apply twice: items that a list already has in that order are not added again.

use json_patch::{AddOperation, PatchErrorKind, PatchOperation};
use serde_json::Value;

use crate::limits;
use crate::object::ValueExt;

/// What `copy` operations may add to one object. A server stores no object of this size.
const COPIED_BYTES: usize = 4 << 20;

pub struct FailedOperation {
    /// The operation's position in its patch.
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
) -> Result<(), FailedOperation> {
    let mut next_index = 0;
    let mut copied_bytes = 0;
    for run in operations.chunk_by(insert_into_one_list) {
        let first_index = next_index;
        next_index += run.len();
        if is_inserted(body, run) {
            continue;
        }
        for (index, operation) in (first_index..).zip(run) {
            if let Err(cause) = check_growth(body, operation, &mut copied_bytes) {
                return Err(FailedOperation {
                    index,
                    cause,
                    is_mismatch: false,
                });
            }
            match json_patch::patch(body, std::slice::from_ref(operation)) {
                Ok(()) => {}
                Err(_) if optional && matches!(operation, PatchOperation::Remove(_)) => {}
                Err(error) => return Err(failure(index, operation, &error.kind)),
            }
        }
    }
    Ok(())
}

/// A few operations can double an object's size or depth again and again.
fn check_growth(
    body: &Value,
    operation: &PatchOperation,
    copied_bytes: &mut usize,
) -> Result<(), String> {
    let placed = match operation {
        PatchOperation::Add(add) => Some(&add.value),
        PatchOperation::Replace(replace) => Some(&replace.value),
        PatchOperation::Move(moved) => body.pointer(moved.from.as_str()),
        PatchOperation::Copy(copy) => body.pointer(copy.from.as_str()),
        PatchOperation::Remove(_) | PatchOperation::Test(_) => None,
    };
    let Some(placed) = placed else {
        return Ok(());
    };
    if matches!(operation, PatchOperation::Copy(_)) {
        *copied_bytes += placed.to_string().len();
    }
    if *copied_bytes > COPIED_BYTES {
        let limit = limits::in_mib(COPIED_BYTES);
        return Err(format!("the patch copies more than the limit of {limit}"));
    }
    if operation.path().count() + placed.depth() >= limits::NESTING {
        let limit = limits::NESTING;
        return Err(format!(
            "the result would nest deeper than the limit of {limit} levels"
        ));
    }
    Ok(())
}

/// Values are never quoted: they may be a Secret's.
fn failure(index: usize, operation: &PatchOperation, kind: &PatchErrorKind) -> FailedOperation {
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
    let tests_or_removes = matches!(
        operation,
        PatchOperation::Test(_) | PatchOperation::Remove(_)
    );
    let lacks_source = matches!(kind, PatchErrorKind::InvalidFromPointer);
    FailedOperation {
        index,
        cause,
        is_mismatch: tests_or_removes || lacks_source,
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
    let (list, last_segment) = path.as_str().rsplit_once('/')?;
    let position = match last_segment {
        "-" => None,
        index => Some(index.parse().ok()?),
    };
    Some(Insertion {
        list,
        position,
        value,
    })
}

fn insert_into_one_list(first: &PatchOperation, second: &PatchOperation) -> bool {
    match (insertion(first), insertion(second)) {
        (Some(first), Some(second)) => first.list == second.list,
        _ => false,
    }
}

/// Whether a run of insertions into one list has been made. They count together: of `--tls`, `true`, the second
/// alone is often there already.
fn is_inserted(body: &Value, run: &[PatchOperation]) -> bool {
    let insertions: Vec<Insertion<'_>> = run.iter().filter_map(insertion).collect();
    let Some(list) = insertions
        .first()
        .and_then(|first| body.pointer(first.list))
    else {
        return false;
    };
    let Some(length_before) = list.items().len().checked_sub(insertions.len()) else {
        return false;
    };
    let pattern = inserted_pattern(&insertions, length_before);
    // Later patches may have moved the items along, so they are looked for anywhere.
    let mut windows = list.items().windows(pattern.len());
    windows.any(|window| fits(&pattern, window))
}

/// The stretch of a list from the first inserted item to the last, with `None` for each item that it had before.
fn inserted_pattern<'o>(
    insertions: &[Insertion<'o>],
    length_before: usize,
) -> Vec<Option<&'o Value>> {
    let mut slots = vec![None; length_before];
    for insertion in insertions {
        let end = slots.len();
        let at = insertion.position.map_or(end, |at| at.min(end));
        slots.insert(at, Some(insertion.value));
    }
    while slots.last() == Some(&None) {
        slots.pop();
    }
    slots.into_iter().skip_while(Option::is_none).collect()
}

fn fits(pattern: &[Option<&Value>], items: &[Value]) -> bool {
    let mut pairs = pattern.iter().zip(items);
    pairs.all(|(slot, item)| slot.is_none_or(|added| is_same_item(added, item)))
}

/// A container's image does not count, since later steps change it.
fn is_same_item(added: &Value, item: &Value) -> bool {
    if added == item {
        return true;
    }
    if !added["name"].is_string() || added["name"] != item["name"] {
        return false;
    }
    match (without_image(added), without_image(item)) {
        (Some(added), Some(item)) => added == item,
        _ => false,
    }
}

/// `None` if it has no image, and so is no container.
fn without_image(container: &Value) -> Option<Value> {
    let mut rest = container.clone();
    rest.take_at("image")?;
    Some(rest)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each addition is a position and a value.
    fn assert_inserts_once(list: &[&str], additions: &[(&str, &str)], expected: &[&str]) {
        let mut operations = Vec::new();
        for (at, value) in additions {
            let operation = json!({"op": "add", "path": format!("/args/{at}"), "value": value});
            operations.push(serde_json::from_value(operation).unwrap());
        }
        let mut body = json!({"args": list});
        for _ in 0..2 {
            assert!(apply(&mut body, &operations, false).is_ok());
            assert_eq!(body["args"], json!(expected));
        }
    }

    #[test]
    fn insertions_happen_once() {
        assert_inserts_once(
            &["--a", "true"],
            &[("-", "--b"), ("-", "true")],
            &["--a", "true", "--b", "true"],
        );
        assert_inserts_once(&["x"], &[("0", "b"), ("0", "a")], &["a", "b", "x"]);
        assert_inserts_once(
            &["x", "y"],
            &[("0", "a"), ("-", "z")],
            &["a", "x", "y", "z"],
        );
        assert_inserts_once(&[], &[("-", "v"), ("-", "v")], &["v", "v"]);
    }
}
