//! Which object of one revision is which of the other.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use super::revision::{Placed, RevisionUnit};
use crate::object::Object;
use crate::server::Cluster;

/// The letters and digits of kustomize's hashes, which have ten of them.
const HASH_SIGNS: &str = "bcdfghkmt2456789";

pub struct Pair<'u> {
    pub old: Option<Placed<'u>>,
    pub new: Option<Placed<'u>>,
}

/// The newer revision's objects in their order, and then those that only the older one has.
pub fn pairs<'u>(
    old: &'u [RevisionUnit<'u>],
    new: &'u [RevisionUnit<'u>],
    cluster: &Cluster<'_>,
) -> Vec<Pair<'u>> {
    let [old_roots, new_roots] = [old, new].map(|side| {
        side.iter()
            .map(|unit| unit.key().0)
            .collect::<HashSet<&str>>()
    });
    let [old, new] = [old, new].map(|side| side.iter().flat_map(|unit| unit.placed(cluster)));
    let is_lasting = |root: &str| old_roots.contains(root) && new_roots.contains(root);
    let mut matching = Matching {
        left: old.map(Some).collect(),
        pairs: new
            .map(|new| Pair {
                old: None,
                new: Some(new),
            })
            .collect(),
    };
    let whole = |placed: &Placed<'u>| {
        (
            placed.unit.placement.destination.clone(),
            placed.identity.clone(),
        )
    };
    matching.match_by(|placed| Some((placed.unit.key(), whole(placed))));
    matching.match_by(|placed| Some((placed.unit.key().0, whole(placed))));
    // A folder may have been renamed. Between two that both revisions have, an object has gone to another cluster.
    matching.match_by(|placed| (!is_lasting(placed.unit.key().0)).then(|| whole(placed)));
    matching.match_by(|placed| {
        let (destination, mut identity) = whole(placed);
        identity.name = generated_stem(placed)?.to_owned();
        Some((placed.unit.key(), destination, identity))
    });
    let removed = matching.left.into_iter().flatten().map(|old| Pair {
        old: Some(old),
        new: None,
    });
    matching.pairs.into_iter().chain(removed).collect()
}

/// Each object of the newer revision that the older one has too, with that older one.
pub fn successions<'u>(
    old: &'u [RevisionUnit<'u>],
    new: &'u [RevisionUnit<'u>],
    cluster: &Cluster<'_>,
) -> Vec<(&'u Object, &'u Object)> {
    let all = pairs(old, new, cluster).into_iter();
    all.filter_map(|pair| Some((pair.new?.object, pair.old?.object)))
        .collect()
}

struct Matching<'u> {
    left: Vec<Option<Placed<'u>>>,
    pairs: Vec<Pair<'u>>,
}

impl<'u> Matching<'u> {
    /// Of the objects that are still unmatched, those with one key are paired in their order.
    fn match_by<K: Hash + Eq>(&mut self, key_of: impl Fn(&Placed<'u>) -> Option<K>) {
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::default();
        for (index, old) in self.left.iter().enumerate() {
            if let Some(key) = old.as_ref().and_then(&key_of) {
                waiting.entry(key).or_default().push_back(index);
            }
        }
        for pair in self.pairs.iter_mut().filter(|pair| pair.old.is_none()) {
            let key = pair.new.as_ref().and_then(&key_of);
            if let Some(index) = key.and_then(|key| waiting.get_mut(&key)?.pop_front()) {
                pair.old = self.left[index].take();
            }
        }
    }
}

fn generated_stem<'p>(placed: &'p Placed<'_>) -> Option<&'p str> {
    let (stem, hash) = placed.identity.name.rsplit_once('-')?;
    let is_hash = hash.len() == 10 && hash.chars().all(|sign| HASH_SIGNS.contains(sign));
    (is_hash && (placed.object.is("", "ConfigMap") || placed.object.is("", "Secret")))
        .then_some(stem)
}
