//! Which item of one list is which of another.

use foldhash::HashMap;
use serde_json::Value;

use super::fields::{Layout, item_key};
use crate::schema::Shape;

/// What tells a list's items apart: the schema's keys, or else a `name` that each has. `None` if nothing does.
pub fn item_names(items: &[Value], shape: &Shape) -> Option<Vec<String>> {
    let layout = match Layout::of(shape, &[]) {
        Layout::Atomic => Layout::Keyed(vec!["name".to_owned()].into()),
        keyed => keyed,
    };
    let mut counts: HashMap<String, usize> = HashMap::default();
    let mut names = Vec::with_capacity(items.len());
    for item in items {
        let key = item_key(item, &layout, shape.item())?;
        let earlier = counts.entry(key.clone()).or_default();
        // Items that share a key are numbered from the second on.
        names.push(match *earlier {
            0 => key,
            number => format!("{key}#{number}"),
        });
        *earlier += 1;
    }
    Some(names)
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
