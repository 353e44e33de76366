//! Remembers which fields a patch wrote, so that a later message about one points at the patch.

use foldhash::HashMap;
use serde_json::Value;

use crate::object::{Origin, ValueExt};
use crate::path::FieldPath;

/// One field of an object, before and after a patch.
struct PatchedField<'v> {
    before: &'v Value,
    after: &'v Value,
    /// A patch may move a list's items, so the field's path may have changed.
    path_before: FieldPath,
    path_after: FieldPath,
    /// The nearest part of the patch that is known to be about the field, and its path in the patch.
    patch: &'v Value,
    path_in_patch: FieldPath,
}

/// The origin of an object whose body a patch has changed. `patch` is its partial object, or null if it has none.
pub fn after_patch(
    origin: &Origin,
    before: &Value,
    after: &Value,
    patch: &Value,
    written: &Origin,
) -> Origin {
    let mut tracer = Tracer {
        before: origin,
        after: origin.clone(),
        written,
    };
    tracer.trace(&PatchedField {
        before,
        after,
        path_before: FieldPath::root(),
        path_after: FieldPath::root(),
        patch,
        path_in_patch: FieldPath::root(),
    });
    tracer.after
}

struct Tracer<'t> {
    before: &'t Origin,
    after: Origin,
    /// Where the patch is.
    written: &'t Origin,
}

impl Tracer<'_> {
    fn trace(&mut self, field: &PatchedField<'_>) {
        match (field.before, field.after) {
            (before, after) if before == after => {}
            (Value::Object(_), Value::Object(_)) => self.trace_map(field),
            (Value::Array(_), Value::Array(_)) => self.trace_list(field),
            _ => self.record(&field.path_after, self.written.inside(&field.path_in_patch)),
        }
    }

    fn trace_map(&mut self, map: &PatchedField<'_>) {
        for (key, after) in map.after.entries() {
            if map.before[key] == *after {
                continue;
            }
            let path_in_patch = match map.patch.get(key) {
                Some(_) => map.path_in_patch.key(key),
                None => map.path_in_patch.clone(),
            };
            self.trace(&PatchedField {
                before: &map.before[key],
                after,
                path_before: map.path_before.key(key),
                path_after: map.path_after.key(key),
                patch: &map.patch[key],
                path_in_patch,
            });
        }
    }

    /// Items are paired by name where they have one, and otherwise by position.
    fn trace_list(&mut self, list: &PatchedField<'_>) {
        let named_before = positions_by_name(list.before);
        let named_in_patch = positions_by_name(list.patch);
        for (index, after) in list.after.items().iter().enumerate() {
            let name = after["name"].as_str();
            let position_among = |named: &HashMap<&str, usize>| match name {
                Some(name) => named.get(name).copied(),
                None => Some(index),
            };
            let mut item = PatchedField {
                before: &Value::Null,
                after,
                path_before: list.path_before.clone(),
                path_after: list.path_after.index(index),
                patch: &Value::Null,
                path_in_patch: list.path_in_patch.clone(),
            };
            if let Some(position) = position_among(&named_in_patch)
                && let Some(patch) = list.patch.get(position)
            {
                item.patch = patch;
                item.path_in_patch = list.path_in_patch.index(position);
            }
            if let Some(position) = position_among(&named_before) {
                item.before = &list.before[position];
                item.path_before = list.path_before.index(position);
                if position != index {
                    self.record(&item.path_after, self.before.inside(&item.path_before));
                }
            }
            self.trace(&item);
        }
    }

    fn record(&mut self, field: &FieldPath, written: Origin) {
        self.after = std::mem::take(&mut self.after).borrowing(field.clone(), written);
    }
}

fn positions_by_name(list: &Value) -> HashMap<&str, usize> {
    let mut positions = HashMap::default();
    for (position, item) in list.items().iter().enumerate() {
        if let Some(name) = item["name"].as_str() {
            positions.entry(name).or_insert(position);
        }
    }
    positions
}
