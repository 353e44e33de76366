//! Finds each object's counterpart in another stream, whatever their order, even if names are random or repeated.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::HashMap;

use super::identity::identity;
use super::{order, variation};
use crate::object::Object;
use crate::schema::Release;

/// How many objects with one key are tried for a fit, which keeps thousands of namesakes from taking quadratic time.
const MOST_TRIED: usize = 100;

/// For each of `first`, its position in `second`. One command prints in one order, so that decides among the renamed.
pub fn of_two_runs(first: &[Object], second: &[Object]) -> Vec<Option<usize>> {
    let mut pairs = ObjectPairs::new(first, second);
    pairs.join(identity, |one, other| one.body() == other.body());
    pairs.join(identity, any_two);
    pairs.join(version_and_kind, any_two);
    pairs.counterparts
}

/// For each of `stored`, its position in `objects`. The surest matches are made first.
pub fn with_stored(stored: &[Object], objects: &[Object], release: &Release) -> Vec<Option<usize>> {
    let is_same_once_masked =
        |stored: &Object, object: &Object| is_same_once_masked(stored, object, release);
    let mut pairs = ObjectPairs::new(stored, objects);
    pairs.join(|object| (identity(object), order::text_of(object)), any_two);
    pairs.join(identity, is_same_once_masked);
    pairs.join(identity, any_two);
    pairs.join(version_and_kind, |stored, object| {
        is_named_alike(stored, object) && is_same_once_masked(stored, object)
    });
    pairs.join(version_and_kind, is_named_alike);
    pairs.counterparts
}

/// The objects whose positions are not among `counterparts`.
pub fn unpaired<'o>(
    objects: &'o [Object],
    counterparts: &[Option<usize>],
) -> impl Iterator<Item = &'o Object> {
    let mut is_paired = vec![false; objects.len()];
    for position in counterparts.iter().flatten() {
        is_paired[*position] = true;
    }
    let single = objects
        .iter()
        .zip(is_paired)
        .filter(|(_, is_paired)| !is_paired);
    single.map(|(object, _)| object)
}

fn version_and_kind(object: &Object) -> (String, String) {
    (object.api_version().to_owned(), object.kind().to_owned())
}

fn any_two(_: &Object, _: &Object) -> bool {
    true
}

fn is_named_alike(stored: &Object, object: &Object) -> bool {
    let stored_namespace = stored.namespace().unwrap_or_default();
    let namespace = object.namespace().unwrap_or_default();
    variation::name_fits(stored.name(), object.name())
        && variation::name_fits(stored_namespace, namespace)
}

fn is_same_once_masked(stored: &Object, object: &Object, release: &Release) -> bool {
    let mut masked = object.clone();
    variation::imitate(&mut masked, stored, release);
    masked.body() == stored.body()
}

struct ObjectPairs<'p> {
    left: &'p [Object],
    right: &'p [Object],
    /// For each object on the left, the position of its counterpart on the right.
    counterparts: Vec<Option<usize>>,
    /// For each object on the right, whether it has a counterpart.
    is_taken: Vec<bool>,
}

impl<'p> ObjectPairs<'p> {
    fn new(left: &'p [Object], right: &'p [Object]) -> Self {
        Self {
            left,
            right,
            counterparts: vec![None; left.len()],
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
        for (position, object) in self.right.iter().enumerate() {
            if !self.is_taken[position] {
                waiting.entry(key(object)).or_default().push_back(position);
            }
        }
        for (object, counterpart) in self.left.iter().zip(&mut self.counterparts) {
            if counterpart.is_some() {
                continue;
            }
            let Some(queue) = waiting.get_mut(&key(object)) else {
                continue;
            };
            let mut candidates = queue.iter().take(MOST_TRIED);
            if let Some(turn) = candidates.position(|position| fits(object, &self.right[*position]))
            {
                self.is_taken[queue[turn]] = true;
                *counterpart = queue.remove(turn);
            }
        }
    }
}
