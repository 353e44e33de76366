//! Puts live values back into a prediction, wherever a pattern or a field manager says to leave them.

use serde_json::Value;

use crate::merge::{FieldSet, Layout, item_key, paired};
use crate::object::{Map, ValueExt};
use crate::schema::Shape;
use crate::select::pattern::{Hop, Pattern};

/// Makes `predicted` equal to `live` at every field that the pattern matches on either side.
pub fn keep_live(pattern: &Pattern, predicted: &mut Value, live: &Value, shape: &Shape) {
    *predicted =
        restored(&pattern.0, Some(predicted.take()), Some(live), shape).unwrap_or_default();
}

fn restored(
    steps: &[Hop],
    predicted: Option<Value>,
    live: Option<&Value>,
    shape: &Shape,
) -> Option<Value> {
    let Some((step, rest)) = steps.split_first() else {
        return live.cloned();
    };
    if let Hop::Where(tests) = step {
        let holds = predicted
            .iter()
            .chain(live)
            .any(|value| tests.iter().all(|test| test.holds(value)));
        return if holds {
            restored(rest, predicted, live, shape)
        } else {
            predicted
        };
    }
    let (was_there, old) = (
        predicted
            .as_ref()
            .is_some_and(|value| live.is_some() || value.is_zero()),
        live.unwrap_or(&Value::Null),
    );
    let result: Value = match (predicted, old) {
        (Some(Value::Object(map)), _) => in_map(step, rest, map, old, shape).into(),
        (None, Value::Object(_)) => in_map(step, rest, Map::new(), old, shape).into(),
        (Some(Value::Array(items)), _) => in_list(step, rest, items, old.items(), shape).into(),
        (None, Value::Array(_)) => in_list(step, rest, Vec::new(), old.items(), shape).into(),
        (scalar, _) => return scalar,
    };
    // A map or list that held only ignored values, or that stayed empty, is no change of its own.
    (was_there || !result.is_zero()).then_some(result)
}

fn in_map(step: &Hop, rest: &[Hop], mut map: Map, live: &Value, shape: &Shape) -> Map {
    let keys: Vec<String> = match step {
        Hop::Key(key) => vec![key.clone()],
        _ => map
            .keys()
            .chain(
                live.entries()
                    .map(|(key, _)| key)
                    .filter(|key| !map.contains_key(*key)),
            )
            .cloned()
            .collect(),
    };
    for key in keys {
        match restored(
            rest,
            map.get_mut(&key).map(Value::take),
            live.get(&key),
            shape.child(&key),
        ) {
            Some(value) => map.insert(key, value),
            None => map.shift_remove(&key),
        };
    }
    map
}

fn in_list(
    step: &Hop,
    rest: &[Hop],
    items: Vec<Value>,
    live: &[Value],
    shape: &Shape,
) -> Vec<Value> {
    let is_meant = |index: usize| !matches!(step, Hop::Key(key) if key.parse() != Ok(index));
    let counterparts = paired(&items, live, shape);
    let mut is_unpaired = vec![true; live.len()];
    counterparts
        .iter()
        .flatten()
        .for_each(|at| is_unpaired[*at] = false);
    // An item that is on one side only is forgiven if it is matched itself, never for a field inside it.
    let matches_item = rest.iter().all(|step| matches!(step, Hop::Where(_)));
    let mut kept: Vec<Value> = (items.into_iter().zip(counterparts).enumerate())
        .filter_map(|(index, (item, counterpart))| match counterpart {
            Some(at) if is_meant(at) => restored(rest, Some(item), Some(&live[at]), shape.item()),
            None if is_meant(index) && matches_item => {
                restored(rest, Some(item), None, shape.item())
            }
            _ => Some(item),
        })
        .collect();
    for at in (0..live.len()).filter(|at| is_unpaired[*at] && is_meant(*at) && matches_item) {
        if let Some(item) = restored(rest, None, Some(&live[at]), shape.item()) {
            kept.insert(at.min(kept.len()), item);
        }
    }
    kept
}

/// Makes `predicted` equal to `live` at every field that a manager holds.
pub fn keep_held(predicted: &mut Value, live: &Value, held: &FieldSet<'_>, shape: &Shape) {
    if predicted.is_null() && !held.is_empty() {
        *predicted = if live.is_array() {
            Value::Array(Vec::new())
        } else {
            Value::Object(Map::new())
        };
    }
    match (&mut *predicted, live) {
        _ if held.is_empty() => {}
        _ if held.holds_whole() => predicted.clone_from(live),
        (Value::Object(map), Value::Object(old)) => {
            for (key, value, inner) in old
                .iter()
                .map(|(key, value)| (key, value, held.field(key)))
                .filter(|it| !it.2.is_empty())
            {
                keep_held(
                    map.entry(key).or_insert(Value::Null),
                    value,
                    &inner,
                    shape.child(key),
                );
                if map[key].is_zero() && map[key] != *value {
                    map.shift_remove(key);
                }
            }
        }
        (Value::Array(items), Value::Array(old)) => {
            let (layout, mut added) = (Layout::of(shape, &[held]), Vec::new());
            for (place, counterpart) in paired(old, items, shape).into_iter().enumerate() {
                let inner = item_key(&old[place], &layout, shape.item())
                    .map(|key| held.item(&key))
                    .unwrap_or_default();
                // An item that the manager added is kept whole; of any other, only its fields.
                match counterpart {
                    Some(at) if inner.holds_here() => items[at].clone_from(&old[place]),
                    Some(at) => keep_held(&mut items[at], &old[place], &inner, shape.item()),
                    None if inner.holds_here() => added.push(place),
                    None => {}
                }
            }
            let mut others = std::mem::take(items).into_iter();
            for place in added {
                items.extend(others.by_ref().take(place.saturating_sub(items.len())));
                items.push(old[place].clone());
            }
            items.extend(others);
        }
        _ => predicted.clone_from(live),
    }
}
