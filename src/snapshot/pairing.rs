//! Finds each object's counterpart in another stream, whatever their order, even if names are random or repeated.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::HashMap;

use super::{identity, mask};
use crate::object::Object;

/// How many objects with one key are tried for a fit, which keeps thousands of namesakes from taking quadratic time.
const MOST_TRIED: usize = 100;

/// For each of `first`, its place in `second`. One command prints in one order, so that decides among the renamed.
pub fn of_two_runs(first: &[Object], second: &[Object]) -> Vec<Option<usize>> {
    let mut pairs = Pairs::new(first, second);
    pairs.join(identity, |one, other| one.body() == other.body());
    pairs.join(identity, |_, _| true);
    pairs.join(kind, |_, _| true);
    pairs.places
}

/// For each of `stored`, its place in `objects`, which is then masked wherever the stored one is.
pub fn with_stored(stored: &[Object], objects: &mut [Object]) -> Vec<Option<usize>> {
    let is_named_alike = |stored: &Object, object: &Object| {
        mask::name_fits(stored.name(), object.name())
            && mask::name_fits(
                stored.namespace().unwrap_or_default(),
                object.namespace().unwrap_or_default(),
            )
    };
    let is_same = |stored: &Object, object: &Object| {
        let mut object = object.clone();
        mask::imitate(&mut object, stored);
        object.body() == stored.body()
    };
    let mut pairs = Pairs::new(stored, objects);
    pairs.join(
        |object| (identity(object), super::file::text_of(object)),
        |_, _| true,
    );
    pairs.join(identity, is_same);
    pairs.join(identity, |_, _| true);
    pairs.join(kind, |stored, object| {
        is_named_alike(stored, object) && is_same(stored, object)
    });
    pairs.join(kind, is_named_alike);
    let places = pairs.places;
    for (stored, place) in stored.iter().zip(&places) {
        place
            .iter()
            .for_each(|place| mask::imitate(&mut objects[*place], stored));
    }
    places
}

fn kind(object: &Object) -> (String, String) {
    (object.api_version().to_owned(), object.kind().to_owned())
}

struct Pairs<'p> {
    left: &'p [Object],
    right: &'p [Object],
    places: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl<'p> Pairs<'p> {
    fn new(left: &'p [Object], right: &'p [Object]) -> Self {
        Self {
            left,
            right,
            places: vec![None; left.len()],
            is_taken: vec![false; right.len()],
        }
    }

    /// Pairs the objects that are still single, have equal keys and fit.
    fn join<K: Hash + Eq>(
        &mut self,
        key: impl Fn(&Object) -> K,
        fits: impl Fn(&Object, &Object) -> bool,
    ) {
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::default();
        for (at, object) in self
            .right
            .iter()
            .enumerate()
            .filter(|(at, _)| !self.is_taken[*at])
        {
            waiting.entry(key(object)).or_default().push_back(at);
        }
        for (object, place) in self
            .left
            .iter()
            .zip(&mut self.places)
            .filter(|(_, place)| place.is_none())
        {
            let Some(queue) = waiting.get_mut(&key(object)) else {
                continue;
            };
            let found = queue
                .iter()
                .take(MOST_TRIED)
                .position(|at| fits(object, &self.right[*at]));
            *place = found.and_then(|found| queue.remove(found));
            place.iter().for_each(|at| self.is_taken[*at] = true);
        }
    }
}
