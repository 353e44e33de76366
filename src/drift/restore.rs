//! Puts live values back into a prediction, wherever a pattern or a field manager says to leave them.

use foldhash::HashSet;
use serde_json::Value;

use crate::merge::{FieldSet, Layout, item_key, paired};
use crate::object::{Map, ValueExt, remove_keys};
use crate::schema::Shape;
use crate::select::pattern::{Hop, Pattern};

/// Makes `predicted` equal to `live` at every field that the pattern matches on either side.
pub fn keep_live(pattern: &Pattern, predicted: &mut Value, live: &Value, shape: &Shape) {
    *predicted =
        restored(pattern.hops(), Some(predicted.take()), Some(live), shape).unwrap_or_default();
}

/// What becomes of one predicted value. `None` stands for a field that is absent.
fn restored(
    hops: &[Hop],
    predicted: Option<Value>,
    live: Option<&Value>,
    shape: &Shape,
) -> Option<Value> {
    let Some((hop, rest)) = hops.split_first() else {
        return live.cloned();
    };
    if let Hop::Where(tests) = hop {
        let mut sides = predicted.iter().chain(live);
        let is_matched = sides.any(|side| tests.iter().all(|test| test.holds(side)));
        return if is_matched {
            restored(rest, predicted, live, shape)
        } else {
            predicted
        };
    }
    // A map or list that held only ignored values, or that stays empty, is no change of its own.
    let stays_if_empty = predicted
        .as_ref()
        .is_some_and(|value| live.is_some() || value.is_zero());
    let live = live.unwrap_or(&Value::Null);
    let result: Value = match (predicted, live) {
        (Some(Value::Object(map)), _) => restored_map(hop, rest, map, live, shape).into(),
        (None, Value::Object(_)) => restored_map(hop, rest, Map::new(), live, shape).into(),
        (Some(Value::Array(items)), _) => {
            restored_list(hop, rest, items, live.items(), shape).into()
        }
        (None, Value::Array(_)) => restored_list(hop, rest, Vec::new(), live.items(), shape).into(),
        (scalar, _) => return scalar,
    };
    (stays_if_empty || !result.is_zero()).then_some(result)
}

fn restored_map(hop: &Hop, rest: &[Hop], mut map: Map, live: &Value, shape: &Shape) -> Map {
    let keys: Vec<String> = if let Hop::Key(key) = hop {
        vec![key.clone()]
    } else {
        let only_live = live
            .entries()
            .map(|(key, _)| key)
            .filter(|key| !map.contains_key(*key));
        map.keys().chain(only_live).cloned().collect()
    };
    let mut absent = HashSet::default();
    for key in keys {
        let predicted = map.get_mut(&key).map(Value::take);
        if let Some(value) = restored(rest, predicted, live.get(&key), shape.child(&key)) {
            map.insert(key, value);
        } else {
            absent.insert(key);
        }
    }
    remove_keys(&mut map, &absent);
    map
}

fn restored_list(
    hop: &Hop,
    rest: &[Hop],
    items: Vec<Value>,
    live: &[Value],
    shape: &Shape,
) -> Vec<Value> {
    let is_meant = |index: usize| match hop {
        Hop::Key(key) => key.parse() == Ok(index),
        _ => true,
    };
    // An item that is on one side only is forgiven if it is matched itself, never for a field inside it.
    let matches_whole_items = rest.iter().all(|hop| matches!(hop, Hop::Where(_)));
    let counterparts = paired(&items, live, shape);
    let mut is_only_live = vec![true; live.len()];
    let mut kept = Vec::new();
    for (index, item) in items.into_iter().enumerate() {
        if let Some(position) = counterparts[index] {
            is_only_live[position] = false;
        }
        let outcome = match counterparts[index] {
            Some(position) if is_meant(position) => {
                restored(rest, Some(item), Some(&live[position]), shape.item())
            }
            None if is_meant(index) && matches_whole_items => {
                restored(rest, Some(item), None, shape.item())
            }
            _ => Some(item),
        };
        kept.extend(outcome);
    }
    for (position, live_item) in live.iter().enumerate() {
        if is_only_live[position]
            && is_meant(position)
            && matches_whole_items
            && let Some(item) = restored(rest, None, Some(live_item), shape.item())
        {
            kept.insert(position.min(kept.len()), item);
        }
    }
    kept
}

/// Makes `predicted` equal to `live` at every field that a manager holds.
pub fn keep_held(predicted: &mut Value, live: &Value, held: &FieldSet<'_>, shape: &Shape) {
    if held.is_empty() {
        return;
    }
    if held.holds_whole() {
        return predicted.clone_from(live);
    }
    if predicted.is_null() {
        *predicted = if live.is_array() {
            Value::Array(Vec::new())
        } else {
            Value::Object(Map::new())
        };
    }
    match (&mut *predicted, live) {
        (Value::Object(map), Value::Object(live_map)) => {
            keep_held_entries(map, live_map, held, shape)
        }
        (Value::Array(items), Value::Array(live_items)) => {
            keep_held_items(items, live_items, held, shape)
        }
        _ => predicted.clone_from(live),
    }
}

fn keep_held_entries(map: &mut Map, live: &Map, held: &FieldSet<'_>, shape: &Shape) {
    let mut emptied = HashSet::default();
    for (key, live_value) in live {
        let inner = held.field(key);
        if inner.is_empty() {
            continue;
        }
        let value = map.entry(key).or_insert(Value::Null);
        keep_held(value, live_value, &inner, shape.child(key));
        if value.is_zero() && value != live_value {
            emptied.insert(key.as_str());
        }
    }
    remove_keys(map, &emptied);
}

/// An item that the manager added is kept whole; of any other, only the manager's fields.
fn keep_held_items(items: &mut Vec<Value>, live: &[Value], held: &FieldSet<'_>, shape: &Shape) {
    let layout = Layout::of(shape, &[held]);
    let mut dropped_positions = Vec::new();
    for (position, counterpart) in paired(live, items, shape).into_iter().enumerate() {
        let live_item = &live[position];
        let Some(key) = item_key(live_item, &layout, shape.item()) else {
            continue;
        };
        let inner = held.item(&key);
        match counterpart {
            Some(index) if inner.holds_here() => items[index].clone_from(live_item),
            Some(index) => keep_held(&mut items[index], live_item, &inner, shape.item()),
            None if inner.holds_here() => dropped_positions.push(position),
            None => {}
        }
    }
    // Each dropped item comes back at its live position, or at the end of a list that has grown too short for that.
    let mut others = std::mem::take(items).into_iter();
    for position in dropped_positions {
        let gap = position.saturating_sub(items.len());
        items.extend(others.by_ref().take(gap));
        items.push(live[position].clone());
    }
    items.extend(others);
}
