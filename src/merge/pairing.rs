//! Which item of one list is which of another.

use foldhash::HashMap;
use serde_json::Value;

use super::{Layout, item_key};
use crate::schema::Shape;

/// What tells a list's items apart: the schema's keys, or else a `name` that each has. `None` if nothing does.
pub fn item_names(items: &[Value], shape: &Shape) -> Option<Vec<String>> {
    let layout = match Layout::of(shape, &[]) {
        Layout::Atomic => Layout::Keyed(vec!["name".to_owned()].into()),
        keyed => keyed,
    };
    let mut seen: HashMap<String, usize> = HashMap::default();
    let name = |item: &Value| {
        let key = item_key(item, &layout, shape.item())?;
        let earlier = *seen
            .entry(key.clone())
            .and_modify(|count| *count += 1)
            .or_default();
        Some(if earlier == 0 {
            key
        } else {
            format!("{key}#{earlier}")
        })
    };
    items.iter().map(name).collect()
}

/// For each of `items`, the place of the same item in `others`: by name if they have one, else by position.
pub fn paired(items: &[Value], others: &[Value], shape: &Shape) -> Vec<Option<usize>> {
    let Some((names, other_names)) = item_names(items, shape).zip(item_names(others, shape)) else {
        return (0..items.len())
            .map(|at| (at < others.len()).then_some(at))
            .collect();
    };
    let places: HashMap<&String, usize> = other_names.iter().zip(0..).collect();
    names.iter().map(|name| places.get(name).copied()).collect()
}
