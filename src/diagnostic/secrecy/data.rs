//! Applies the rule to data, for snapshots and diffs.

use serde_json::{Map, Value};

use super::withheld::HIDDEN;
use super::zone::Zone;
use crate::path::{FieldPath, Segment};

/// Says what takes the place of whatever may not be shown.
pub trait Markers {
    /// Stands for a value. `counterpart` is what the other side of a comparison has in its place, or null.
    fn for_value(&self, value: &Value, counterpart: &Value) -> Value;

    /// Stands for the `number`th hidden key of its map, or is `None` if the key is no secret after all.
    fn for_key(&self, key: &str, number: usize, counterpart: &Value) -> Option<String>;
}

/// Replaces whatever may not be shown of a value in this zone.
pub fn conceal(value: &mut Value, counterpart: &Value, zone: Zone, markers: &impl Markers) {
    match value {
        Value::Object(map) if zone != Zone::Hidden => conceal_map(map, counterpart, zone, markers),
        Value::Array(items) if !zone.hides_all_values() => {
            for (index, item) in items.iter_mut().enumerate() {
                let inner = zone.of_item(item);
                conceal(item, &counterpart[index], inner, markers);
            }
        }
        _ if zone.shows(value) => {}
        _ => *value = markers.for_value(value, counterpart),
    }
}

fn conceal_map(
    map: &mut Map<String, Value>,
    counterpart: &Value,
    zone: Zone,
    markers: &impl Markers,
) {
    let mut hidden_keys = Vec::new();
    for (key, child) in map.iter_mut() {
        if !zone.shows_key(key, child) {
            hidden_keys.push(key.clone());
        }
        let inner = zone.of_field(key, child);
        conceal(child, &counterpart[key], inner, markers);
    }
    let mut number = 1;
    for key in hidden_keys {
        if let Some(marker) = markers.for_key(&key, number, &counterpart[&key])
            && let Some(child) = map.swap_remove(&key)
        {
            map.insert(marker, child);
            number += 1;
        }
    }
}

/// Whether all of a value in this zone may be shown.
pub fn shows_all(value: &Value, zone: Zone) -> bool {
    match value {
        _ if zone.hides_all_values() => false,
        Value::Object(map) => map
            .iter()
            .all(|(key, child)| shows_all(child, zone.of_field(key, child))),
        Value::Array(items) => items.iter().all(|item| shows_all(item, zone.of_item(item))),
        scalar => zone.shows(scalar),
    }
}

/// Adds each key, at any depth, that may not be shown of a value in this zone.
pub fn find_hidden_keys<'v>(value: &'v Value, zone: Zone, found: &mut Vec<&'v str>) {
    match value {
        Value::Object(map) if zone != Zone::Hidden => {
            for (key, child) in map {
                if !zone.shows_key(key, child) {
                    found.push(key);
                }
                find_hidden_keys(child, zone.of_field(key, child), found);
            }
        }
        Value::Array(items) => {
            for item in items {
                find_hidden_keys(item, zone.of_item(item), found);
            }
        }
        _ => {}
    }
}

/// How the rule sees one field of an object.
pub struct FieldView {
    pub zone: Zone,
    /// The field's path, without the keys that may not be shown.
    #[cfg(feature = "cli")]
    pub path: FieldPath,
}

impl FieldView {
    /// `top` is the zone of the object, which need not have the field.
    pub fn of(object: &Value, top: Zone, path: &FieldPath) -> Self {
        // What the object lacks is judged as if it had some value.
        let absent = Value::Bool(true);
        let mut zone = top;
        let mut value = object;
        let mut shown = Vec::new();
        for segment in path.segments() {
            let is_shown;
            match segment {
                Segment::Key(key) => {
                    value = value.get(key).unwrap_or(&absent);
                    is_shown = zone.shows_key(key, value);
                    zone = zone.of_field(key, value);
                }
                Segment::Index(index) | Segment::Item { index, .. } => {
                    value = value.get(index).unwrap_or(&absent);
                    // An item's label is made of its values.
                    is_shown = !zone.hides_all_values();
                    zone = zone.of_item(value);
                }
            }
            shown.push(match segment.as_index() {
                _ if is_shown => segment.clone(),
                Some(index) => Segment::Index(index),
                None => Segment::Key(HIDDEN.to_owned()),
            });
        }
        Self {
            zone,
            #[cfg(feature = "cli")]
            path: shown.into_iter().collect(),
        }
    }
}
