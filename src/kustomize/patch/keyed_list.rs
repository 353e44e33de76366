//! How kustomize finds, replaces and orders the items of a list that merges by key.
//!
//! It does so by comparing texts, where an absent key is an empty text and an empty text can match anything. That is
//! why items get lost when one lacks a key. Items are named by their position in a pool, since one can be in two lists.

use crate::kustomize::tree::{Node, Outcome, Shape};

/// The value of each key of an item. A list of scalars has the one key "".
pub type KeyValues = Vec<String>;

/// Some keys, and the values that an item should have for them.
#[derive(Default)]
pub struct Wanted<'k> {
    pub keys: Vec<&'k str>,
    pub values: KeyValues,
}

/// Each distinct set of key values among these items, in their order.
pub fn key_values<'n>(items: impl Iterator<Item = &'n Node>, keys: &[&str]) -> Vec<KeyValues> {
    let value_of = |item: &Node, key: &str| match key {
        "" => item.text().to_owned(),
        _ => item.value_of(key).to_owned(),
    };
    let all = items.map(|item| keys.iter().map(|key| value_of(item, key)).collect());
    let distinct: indexmap::IndexSet<KeyValues> = all.collect();
    let mut distinct: Vec<KeyValues> = distinct.into_iter().collect();
    if keys.len() > 1 {
        complete_partial(&mut distinct);
    }
    distinct
}

/// Gives two sets that differ only where one is empty the values of both, as for a port with and without `protocol`.
fn complete_partial(sets: &mut [KeyValues]) {
    for first in 0..sets.len() {
        let own = sets[first].clone();
        for second in 0..sets.len() {
            let pairs = || own.iter().zip(&sets[second]);
            let agree =
                pairs().all(|(one, other)| one == other || one.is_empty() || other.is_empty());
            if agree && pairs().any(|(one, other)| one == other) {
                let joined: KeyValues =
                    pairs().map(|(one, other)| one.max(other).clone()).collect();
                sets[first] = joined.clone();
                sets[second] = joined;
            }
        }
    }
}

impl<'k> Wanted<'k> {
    /// Without the keys that none of `sets` has a value for, unless that is all of them.
    pub fn narrowed(keys: &[&'k str], values: &[String], sets: &[KeyValues]) -> Self {
        let is_used = |position: &usize| sets.iter().any(|set| !set[*position].is_empty());
        let mut used: Vec<usize> = (0..keys.len()).filter(is_used).collect();
        if used.is_empty() {
            used = (0..keys.len()).collect();
        }
        Self {
            keys: used.iter().map(|position| keys[*position]).collect(),
            values: used
                .iter()
                .map(|position| values[*position].clone())
                .collect(),
        }
    }

    /// The first item of a list that has exactly the values which are not empty.
    pub fn find(&self, list: &[usize], pool: &[Node]) -> Option<usize> {
        let own = Self::narrowed(&self.keys, &self.values, std::slice::from_ref(&self.values));
        let has_value = |item: &Node, key: &str, value: &str| match key {
            "" => item.text() == value,
            _ => item.get(key).is_some_and(|field| field.text() == value),
        };
        let is_it = |item: &Node| {
            own.keys
                .iter()
                .zip(&own.values)
                .all(|(key, value)| has_value(item, key, value))
        };
        list.iter().copied().find(|item| is_it(&pool[*item]))
    }

    /// Puts `new` in place of every item that matches, or at the end. Without `new`, removes them.
    pub fn set(&self, list: &mut Vec<usize>, new: Option<usize>, pool: &[Node]) -> Outcome<()> {
        let mut result = Vec::with_capacity(list.len() + 1);
        let mut has_matched = false;
        for position in list.iter().copied() {
            let item = &pool[position];
            // With no value to compare, kustomize keeps no item at all.
            if is_void(item) || self.values.is_empty() {
                continue;
            }
            if self.loosely_matches(item)? {
                has_matched = true;
                result.extend(new);
            } else {
                result.push(position);
            }
        }
        if !has_matched {
            result.extend(new.filter(|new| !pool[*new].is_null()));
        }
        *list = result;
        Ok(())
    }

    fn loosely_matches(&self, item: &Node) -> Outcome<bool> {
        let first_is_set = !self.keys[0].is_empty() && !self.values[0].is_empty();
        if first_is_set && item.shape() != Shape::Map {
            return Ok(false);
        }
        for (key, value) in self.keys.iter().zip(&self.values) {
            let matches = if key.is_empty() {
                item.expect(Shape::Scalar)?;
                item.value() == value
            } else {
                item.expect(Shape::Map)?;
                item.get(key)
                    .is_some_and(|field| value.is_empty() || field.text() == value)
            };
            if !matches {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Null or `{}`, which a keyed list drops.
pub fn is_void(item: &Node) -> bool {
    item.is_empty() && item.shape() != Shape::List
}

/// Sets each of the target's items in the list of merged ones, which so keeps the patch's order.
pub fn add_target_items(
    merged: &mut Vec<usize>,
    target: &[usize],
    keys: &[&str],
    pool: &[Node],
) -> Outcome<()> {
    for position in target.iter().copied() {
        let item = &pool[position];
        let mut wanted = Wanted {
            keys: keys.to_vec(),
            values: Vec::new(),
        };
        for key in keys {
            if key.is_empty() {
                wanted.values.push(item.text().to_owned());
                continue;
            }
            item.expect(Shape::Map)?;
            match item.get(key) {
                Some(field) => wanted.values.push(field.text().to_owned()),
                None => merged.push(position),
            }
        }
        if keys.len() > 1 {
            wanted.set(merged, None, pool)?;
        }
        wanted.set(merged, Some(position), pool)?;
    }
    Ok(())
}
