//! Applies a strategic merge patch, with its directives and its ordering of list items.
//!
//! This follows `pkg/util/strategicpatch/patch.go` in apimachinery.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use crate::object::{Map, ValueExt, remove_keys};
use crate::path::Trail;
use crate::schema::{ListKind, Shape};

pub(super) const DIRECTIVE: &str = "$patch";
pub(super) const ORDER: &str = "$setElementOrder/";
pub(super) const DELETE_VALUES: &str = "$deleteFromPrimitiveList/";
const RETAIN_KEYS: &str = "$retainKeys";

/// Lists of a custom resource merge by their schema's keys, and are replaced where it has none.
///
/// # Errors
/// What is wrong with the patch, and where in it.
pub fn strategic_merge(target: &mut Value, patch: &Value, shape: &Shape) -> Result<(), String> {
    merge(target, patch, shape, &Trail::Root)
}

fn merge(
    target: &mut Value,
    patch: &Value,
    shape: &Shape,
    trail: &Trail<'_>,
) -> Result<(), String> {
    match patch {
        Value::Object(changes) => {
            let mut map = match target.take() {
                Value::Object(map) => map,
                _ => Map::new(),
            };
            match patch[DIRECTIVE].as_str() {
                None | Some("merge") => merge_map(&mut map, changes, shape, trail)?,
                Some("replace") => {
                    map.clear();
                    merge_map(&mut map, changes, shape, trail)?;
                }
                Some("delete") => map.clear(),
                Some(other) => {
                    let cause = format!("`{other}` is not `merge`, `replace` or `delete`");
                    return Err(fault(trail, &cause));
                }
            }
            *target = Value::Object(map);
        }
        Value::Array(changes) => {
            let has_directives = changes.iter().any(|change| !change[DIRECTIVE].is_null());
            let items = match target.take() {
                Value::Null if !has_directives => new_list(changes, shape, trail)?,
                Value::Array(existing) => merge_list(existing, changes, None, shape, trail)?,
                _ => merge_list(Vec::new(), changes, None, shape, trail)?,
            };
            *target = Value::Array(items);
        }
        scalar => target.clone_from(scalar),
    }
    Ok(())
}

/// With nothing to merge into, items that share a merge key all stay.
fn new_list(changes: &[Value], shape: &Shape, trail: &Trail<'_>) -> Result<Vec<Value>, String> {
    let keys = patch_keys(shape).unwrap_or_default();
    let mut items = Vec::with_capacity(changes.len());
    for (index, change) in changes.iter().enumerate() {
        let trail = trail.index(index);
        check_key(change, keys, &trail)?;
        let mut item = Value::Null;
        merge(&mut item, change, shape.item(), &trail)?;
        items.push(item);
    }
    Ok(items)
}

fn fault(trail: &Trail<'_>, cause: &str) -> String {
    let path = trail.path();
    if path.is_root() {
        cause.to_owned()
    } else {
        format!("{path}: {cause}")
    }
}

fn merge_map(map: &mut Map, changes: &Map, shape: &Shape, trail: &Trail<'_>) -> Result<(), String> {
    if let Some(retained) = changes.get(RETAIN_KEYS) {
        let kept: HashSet<&str> = retained.items().iter().filter_map(Value::as_str).collect();
        map.retain(|key, _| kept.contains(key.as_str()));
    }
    let mut removed = HashSet::default();
    for (key, change) in changes {
        if key == DIRECTIVE || key == RETAIN_KEYS {
            continue;
        }
        if let Some(list) = key.strip_prefix(DELETE_VALUES) {
            if let Some(Value::Array(items)) = map.get_mut(list) {
                let deleted: HashSet<&Value> = change.items().iter().collect();
                items.retain(|item| !deleted.contains(item));
            }
        } else if let Some(list) = key.strip_prefix(ORDER) {
            let existing = map.get(list).map_or(&[][..], Value::items).to_vec();
            let additions = changes.get(list).map_or(&[][..], Value::items);
            let order = Some(change.items());
            let trail = trail.key(list);
            let merged = merge_list(existing, additions, order, shape.child(list), &trail)?;
            if (map.contains_key(list) && !removed.contains(list)) || !merged.is_empty() {
                removed.remove(list);
                map.insert(list.to_owned(), merged.into());
            }
        } else if change.is_null() || is_deletion(change) {
            if let Some(value) = map.get_mut(key) {
                *value = Value::Null;
                removed.insert(key.as_str());
            }
        } else if change.is_array() && changes.contains_key(&format!("{ORDER}{key}")) {
            // This list is merged together with its order, above.
        } else {
            let child = map.entry(key).or_insert(Value::Null);
            if shape.field(key).is_some_and(|field| field.patch_replaces) {
                *child = Value::Null;
            }
            merge(child, change, shape.child(key), &trail.key(key))?;
        }
    }
    remove_keys(map, &removed);
    Ok(())
}

fn is_deletion(change: &Value) -> bool {
    change[DIRECTIVE] == "delete"
}

/// An item that holds nothing but this directive asks for its whole list to be replaced.
fn is_replace_marker(change: &Value) -> bool {
    change[DIRECTIVE] == "replace" && change.entries().count() == 1
}

/// The fields that identify an item in a patch: none for a list of scalars. `None` if the list is replaced whole.
pub(super) fn patch_keys(shape: &Shape) -> Option<&[String]> {
    let list = shape.list()?;
    let is_builtin = list.items.object().is_some_and(|item| item.is_builtin());
    match &list.kind {
        _ if list.patch_merges => Some(list.patch_key.as_slice()),
        ListKind::Map(keys) if !is_builtin => Some(keys),
        _ => None,
    }
}

pub(super) fn patch_identity(item: &Value, keys: &[String]) -> String {
    if keys.is_empty() {
        item.to_string()
    } else {
        keys.iter().map(|key| format!("{},", item[key])).collect()
    }
}

fn check_key(item: &Value, keys: &[String], trail: &Trail<'_>) -> Result<(), String> {
    match keys.first() {
        Some(key) if item[key].is_null() => {
            let cause = format!("this list merges by `{key}`, which the item lacks");
            Err(fault(trail, &cause))
        }
        _ => Ok(()),
    }
}

fn merge_list(
    mut items: Vec<Value>,
    changes: &[Value],
    order: Option<&[Value]>,
    shape: &Shape,
    trail: &Trail<'_>,
) -> Result<Vec<Value>, String> {
    let keys = match patch_keys(shape) {
        Some(keys) if !changes.iter().any(is_replace_marker) => keys,
        _ if changes.is_empty() && order.is_some() => return Ok(items),
        _ => return replacement_list(changes, trail),
    };
    let identity = |item: &Value| patch_identity(item, keys);
    let deletions = changes.iter().filter(|change| is_deletion(change));
    let deleted: HashSet<String> = deletions.map(identity).collect();
    items.retain(|item| !deleted.contains(&identity(item)));

    let existing = items.len();
    let mut positions: HashMap<String, usize> = HashMap::default();
    for (position, item) in items.iter().enumerate() {
        positions.entry(identity(item)).or_insert(position);
    }
    for (index, change) in changes.iter().enumerate() {
        let trail = trail.index(index);
        check_key(change, keys, &trail)?;
        if is_deletion(change) {
            continue;
        }
        let position = *positions.entry(identity(change)).or_insert(items.len());
        if position == items.len() {
            items.push(Value::Null);
        }
        merge(&mut items[position], change, shape.item(), &trail)?;
    }

    let mut named = Vec::new();
    for change in order.unwrap_or(changes) {
        if let Some(position) = positions.remove(&identity(change)) {
            named.push(position);
        }
    }
    Ok(arrange(items, existing, &named))
}

fn replacement_list(changes: &[Value], trail: &Trail<'_>) -> Result<Vec<Value>, String> {
    if changes.iter().any(is_deletion) {
        let cause =
            "this list has no merge key, so `$patch: delete` cannot name an item; use a JSON patch";
        return Err(fault(trail, cause));
    }
    let items = changes.iter().filter(|change| !is_replace_marker(change));
    Ok(items.cloned().collect())
}

/// The items at `named` come in that order. Each other one stays before the first of them that it stood before.
///
/// The first `existing` items were there before the patch, and only those stood anywhere.
fn arrange(mut items: Vec<Value>, existing: usize, named: &[usize]) -> Vec<Value> {
    let is_named: HashSet<usize> = named.iter().copied().collect();
    let mut others = (0..items.len())
        .filter(|position| !is_named.contains(position))
        .peekable();
    let mut arranged = Vec::with_capacity(items.len());
    for &position in named {
        while let Some(other) = others.next_if(|other| position < existing && *other < position) {
            arranged.push(items[other].take());
        }
        arranged.push(items[position].take());
    }
    for other in others {
        arranged.push(items[other].take());
    }
    arranged
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::schema::Release;

    fn patched(mut pod: Value, patch: Value) -> Result<Value, String> {
        let release = Release::default();
        strategic_merge(&mut pod, &patch, release.shape_named("core.v1.PodSpec"))?;
        Ok(pod)
    }

    #[test]
    fn items_merge_by_key_and_new_ones_come_first() {
        let pod = json!({"containers": [{"name": "a", "image": "1", "args": ["x"]}, {"name": "b"}, {"name": "c"}]});
        let patch = json!({"containers": [{"name": "new"}, {"name": "a", "args": ["y"]}, {"name": "c", "$patch": "delete"}]});
        let expected = json!({"containers": [{"name": "new"}, {"name": "a", "image": "1", "args": ["y"]}, {"name": "b"}]});
        assert_eq!(patched(pod, patch), Ok(expected));
    }

    #[test]
    fn directives_reorder_replace_and_retain() {
        let pod = json!({"containers": [{"name": "a"}, {"name": "b"}], "volumes": [{"name": "v", "emptyDir": {}}], "nodeSelector": {"a": "1"}});
        let patch = json!({
            "$setElementOrder/containers": [{"name": "b"}, {"name": "a"}],
            "volumes": [{"name": "v", "$retainKeys": ["name", "secret"], "secret": {}}],
            "nodeSelector": {"$patch": "replace", "b": "2"},
        });
        let expected = json!({"containers": [{"name": "b"}, {"name": "a"}], "volumes": [{"name": "v", "secret": {}}], "nodeSelector": {"b": "2"}});
        assert_eq!(patched(pod, patch), Ok(expected));
    }

    #[test]
    fn an_item_without_its_key_is_refused() {
        let problem = patched(json!({}), json!({"containers": [{"image": "1"}]})).unwrap_err();
        assert_eq!(
            problem,
            "containers[0]: this list merges by `name`, which the item lacks"
        );
    }
}
