//! Changes to a map that leave its other keys in their order. As in Go, a null counts as absent.

use serde_json::Value;

use crate::object::Map;

pub trait MapExt {
    /// The value of a key, or null.
    fn field(&self, key: &str) -> &Value;
    fn has(&self, key: &str) -> bool;
    fn take(&mut self, key: &str) -> Option<Value>;
    /// Sets a key that is absent, at the end.
    fn fill(&mut self, key: &str, value: impl Into<Value>);
    /// Sets a key; a new one goes after `anchor`, or last if there is none.
    fn set_after(&mut self, anchor: &str, key: &str, value: impl Into<Value>);
    /// Sets a key; a new one goes before `anchor`, or last if there is none.
    fn set_before(&mut self, anchor: &str, key: &str, value: impl Into<Value>);
    /// Moves a value to another key, or to a dotted path below this map. A new first key takes the old key's place.
    fn rename(&mut self, old: &str, path: &str);
}

impl MapExt for Map {
    fn field(&self, key: &str) -> &Value {
        self.get(key).unwrap_or(&Value::Null)
    }

    fn has(&self, key: &str) -> bool {
        !self.field(key).is_null()
    }

    fn take(&mut self, key: &str) -> Option<Value> {
        self.shift_remove(key).filter(|value| !value.is_null())
    }

    fn fill(&mut self, key: &str, value: impl Into<Value>) {
        if !self.has(key) {
            self.insert(key.into(), value.into());
        }
    }

    fn set_after(&mut self, anchor: &str, key: &str, value: impl Into<Value>) {
        let after_anchor = position(self, anchor).map(|at| at + 1);
        set_at(self, after_anchor, key, value.into());
    }

    fn set_before(&mut self, anchor: &str, key: &str, value: impl Into<Value>) {
        set_at(self, position(self, anchor), key, value.into());
    }

    fn rename(&mut self, old: &str, path: &str) {
        let place = position(self, old);
        let Some(value) = self.take(old) else { return };
        let Some((outer, inner)) = path.split_once('.') else {
            return set_at(self, place, path, value);
        };
        if !self.field(outer).is_object() {
            set_at(self, place, outer, Map::new().into());
        }
        let mut slot = &mut self[outer];
        for key in inner.split('.') {
            if !slot.is_object() {
                *slot = Map::new().into();
            }
            slot = &mut slot[key];
        }
        *slot = value;
    }
}

fn position(map: &Map, key: &str) -> Option<usize> {
    map.keys().position(|candidate| candidate == key)
}

/// A key that the map already has stays where it is.
fn set_at(map: &mut Map, place: Option<usize>, key: &str, value: Value) {
    match place {
        Some(place) if !map.contains_key(key) => map.shift_insert(place, key.into(), value),
        _ => map.insert(key.into(), value),
    };
}

/// The maps in a list, each with its index; nothing if there is no list.
pub fn maps_in(list: Option<&mut Value>) -> impl Iterator<Item = (usize, &mut Map)> {
    let items = list.and_then(Value::as_array_mut).into_iter().flatten();
    items
        .enumerate()
        .filter_map(|(index, item)| Some((index, item.as_object_mut()?)))
}

/// The map under a key, if there is one.
pub fn map_in<'m>(map: &'m mut Map, key: &str) -> Option<&'m mut Map> {
    map.get_mut(key)?.as_object_mut()
}

/// The map at a dotted path, if there is one. Nothing is made on the way.
pub fn map_below<'m>(map: &'m mut Map, path: &str) -> Option<&'m mut Map> {
    path.split('.').try_fold(map, map_in)
}
