//! Applies a strategic merge patch, with its directives and its ordering of list items.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use crate::object::{Map, ValueExt};
use crate::path::Trail;
use crate::schema::{ListKind, Shape};

pub(super) const DIRECTIVE: &str = "$patch";
pub(super) const ORDER: &str = "$setElementOrder/";
const DELETE_VALUES: &str = "$deleteFromPrimitiveList/";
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
            let (mut map, directive) = (as_map(target.take()), patch[DIRECTIVE].as_str());
            match directive {
                None | Some("merge") => merge_map(&mut map, changes, shape, trail)?,
                Some("replace") => {
                    map.clear();
                    merge_map(&mut map, changes, shape, trail)?;
                }
                Some("delete") => map.clear(),
                Some(other) => {
                    return Err(fault(
                        trail,
                        &format!("`{other}` is not `merge`, `replace` or `delete`"),
                    ));
                }
            }
            *target = Value::Object(map);
        }
        // With nothing to merge into, items that share a merge key all stay.
        Value::Array(changes)
            if target.is_null() && changes.iter().all(|change| change[DIRECTIVE].is_null()) =>
        {
            let keys = patch_keys(shape).unwrap_or_default();
            let item = |(index, change): (usize, &Value)| {
                let mut item = Value::Null;
                check_key(change, keys, &trail.index(index))?;
                merge(&mut item, change, shape.item(), &trail.index(index)).map(|()| item)
            };
            *target = changes
                .iter()
                .enumerate()
                .map(item)
                .collect::<Result<_, _>>()?;
        }
        Value::Array(changes) => {
            let existing = if let Value::Array(items) = target.take() {
                items
            } else {
                Vec::new()
            };
            *target = Value::Array(merge_list(existing, changes, None, shape, trail)?);
        }
        scalar => target.clone_from(scalar),
    }
    Ok(())
}

fn as_map(value: Value) -> Map {
    if let Value::Object(map) = value {
        map
    } else {
        Map::new()
    }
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
        map.retain(|key, _| retained.items().iter().any(|kept| kept == key));
    }
    for (key, change) in changes
        .iter()
        .filter(|(key, _)| !matches!(key.as_str(), DIRECTIVE | RETAIN_KEYS))
    {
        if let Some(list) = key.strip_prefix(DELETE_VALUES) {
            if let Some(Value::Array(items)) = map.get_mut(list) {
                items.retain(|item| !change.items().contains(item));
            }
        } else if let Some(list) = key.strip_prefix(ORDER) {
            let existing = map
                .get(list)
                .map(|items| items.items().to_vec())
                .unwrap_or_default();
            let additions = changes.get(list).map_or(&[][..], Value::items);
            let merged = merge_list(
                existing,
                additions,
                Some(change.items()),
                shape.child(list),
                &trail.key(list),
            )?;
            if map.contains_key(list) || !merged.is_empty() {
                map.insert(list.to_owned(), merged.into());
            }
        } else if change.is_null() || change[DIRECTIVE] == "delete" {
            map.shift_remove(key);
        } else if !(change.is_array() && changes.contains_key(&format!("{ORDER}{key}"))) {
            let child = map.entry(key).or_insert(Value::Null);
            if shape
                .object()
                .and_then(|object| object.fields.get(key))
                .is_some_and(|field| field.patch_replaces)
            {
                *child = Value::Null;
            }
            merge(child, change, shape.child(key), &trail.key(key))?;
        }
    }
    Ok(())
}

/// The fields that identify an item in a patch: none for a list of scalars. `None` if the list is replaced whole.
pub(super) fn patch_keys(shape: &Shape) -> Option<&[String]> {
    let list = shape.list()?;
    let is_builtin = list
        .items
        .object()
        .is_some_and(|item| !item.name.is_empty());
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
    let missing = keys.first().filter(|key| item[key].is_null());
    missing.map_or(Ok(()), |key| {
        Err(fault(
            trail,
            &format!("this list merges by `{key}`, which the item lacks"),
        ))
    })
}

fn merge_list(
    mut items: Vec<Value>,
    changes: &[Value],
    order: Option<&[Value]>,
    shape: &Shape,
    trail: &Trail<'_>,
) -> Result<Vec<Value>, String> {
    let is_replace_marker =
        |change: &Value| change[DIRECTIVE] == "replace" && change.entries().count() == 1;
    let Some(keys) = patch_keys(shape).filter(|_| !changes.iter().any(is_replace_marker)) else {
        if changes.iter().any(|change| change[DIRECTIVE] == "delete") {
            return Err(fault(
                trail,
                "this list has no merge key, so `$patch: delete` cannot name an item; use a JSON patch",
            ));
        }
        let kept = changes
            .iter()
            .filter(|change| !is_replace_marker(change))
            .cloned();
        return Ok(if changes.is_empty() && order.is_some() {
            items
        } else {
            kept.collect()
        });
    };
    let identity = |item: &Value| patch_identity(item, keys);
    let deleted: HashSet<String> = changes
        .iter()
        .filter(|change| change[DIRECTIVE] == "delete")
        .map(identity)
        .collect();
    items.retain(|item| !deleted.contains(&identity(item)));
    let existing = items.len();
    let mut places: HashMap<String, usize> = items
        .iter()
        .enumerate()
        .rev()
        .map(|(at, item)| (identity(item), at))
        .collect();
    for (index, change) in changes.iter().enumerate() {
        check_key(change, keys, &trail.index(index))?;
        if change[DIRECTIVE] != "delete" {
            let place = *places.entry(identity(change)).or_insert_with(|| {
                items.push(Value::Null);
                items.len() - 1
            });
            merge(&mut items[place], change, shape.item(), &trail.index(index))?;
        }
    }
    let named = order
        .unwrap_or(changes)
        .iter()
        .filter_map(|change| places.remove(&identity(change)))
        .collect();
    Ok(arrange(items, existing, named))
}

/// The items at `named` come in that order. Each other one stays before the first of them that it stood before.
fn arrange(mut items: Vec<Value>, existing: usize, named: Vec<usize>) -> Vec<Value> {
    let is_named: HashSet<usize> = named.iter().copied().collect();
    let mut others = (0..items.len())
        .filter(|place| !is_named.contains(place))
        .peekable();
    let mut order = Vec::with_capacity(items.len());
    for place in named {
        order.extend(std::iter::from_fn(|| {
            others.next_if(|other| place < existing && *other < place)
        }));
        order.push(place);
    }
    order
        .into_iter()
        .chain(others)
        .map(|place| items[place].take())
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::schema::shape_named;

    fn patched(mut pod: Value, patch: Value) -> Result<Value, String> {
        strategic_merge(&mut pod, &patch, &shape_named("core.v1.PodSpec")).map(|()| pod)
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
