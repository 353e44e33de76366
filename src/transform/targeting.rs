//! Finds the objects of a batch that each of a step's rules is for, without trying every rule on every object.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::selection::{self, Selection};
use super::step::Batch;
use crate::kube::GroupKind;
use crate::object::Object;
use crate::select::index::RuleIndex;
use crate::server::Cluster;

/// Rules that run in their order, each on the objects as the earlier ones have left them.
pub struct Targeted<'s, R> {
    pub rules: &'s [R],
    selection_of: fn(&R) -> &Selection,
    index: RuleIndex,
}

impl<'s, R> Targeted<'s, R> {
    pub fn new(rules: &'s [R], selection_of: fn(&R) -> &Selection) -> Self {
        Self {
            rules,
            selection_of,
            index: RuleIndex::of(rules, |rule| selection_of(rule).clues()),
        }
    }

    pub fn selections(&self) -> impl Iterator<Item = &Selection> {
        self.rules.iter().map(self.selection_of)
    }

    /// Whether this object decides if others match: a CRD says whether its resources are in any namespace.
    pub fn consults(&self, object: &Object) -> bool {
        object.is_crd() && self.selections().any(Selection::names_namespace)
    }

    /// Starts to go through the rules on one batch.
    pub fn round<'r>(&'r self, batch: &Batch<'_>) -> Round<'r, R> {
        let mut round = Round {
            targeted: self,
            pending: BTreeMap::new(),
            crds: HashMap::default(),
            removed: BTreeSet::new(),
        };
        for position in 0..batch.objects.len() {
            round.file(position, 0, batch);
        }
        round
    }
}

/// One rule, with the positions of the objects that it matches, in order.
pub struct Turn<'r, R> {
    pub number: usize,
    pub rule: &'r R,
    pub found: Vec<usize>,
}

pub struct Round<'r, R> {
    targeted: &'r Targeted<'r, R>,
    /// For each rule that has not had its turn, the objects that it may match.
    pending: BTreeMap<usize, Vec<usize>>,
    /// The positions of the objects that are, or have been, the CRD of each kind.
    crds: HashMap<(String, String), BTreeSet<usize>>,
    /// These stay in the batch until the round ends, so that no position changes.
    removed: BTreeSet<usize>,
}

impl<'r, R> Round<'r, R> {
    /// The next rule that matches anything.
    pub fn next_turn(&mut self, batch: &Batch<'_>) -> Option<Turn<'r, R>> {
        loop {
            let (number, mut found) = self.pending.pop_first()?;
            let rule = &self.targeted.rules[number];
            let selection = (self.targeted.selection_of)(rule);
            found.sort_unstable();
            found.dedup();
            found.retain(|position| !self.removed.contains(position));
            self.keep_matching(&mut found, selection, batch);
            if !found.is_empty() {
                return Some(Turn {
                    number,
                    rule,
                    found,
                });
            }
        }
    }

    fn keep_matching(&self, positions: &mut Vec<usize>, selection: &Selection, batch: &Batch<'_>) {
        let keep = |positions: &mut Vec<usize>, cluster: &Cluster<'_>| {
            positions.retain(|position| selection.matches(&batch.objects[*position], cluster));
        };
        // A CRD says whether its resources are in any namespace.
        if selection.names_namespace() {
            let with_crds = self.cluster_for(positions, batch);
            keep(positions, &with_crds);
        } else {
            keep(positions, batch.cluster);
        }
    }

    /// The cluster with the batch's own CRDs for these objects.
    pub fn cluster_for<'b>(&self, positions: &[usize], batch: &'b Batch<'_>) -> Cluster<'b> {
        let crds = self.crds_for(positions, batch.objects);
        let cluster: &Cluster<'b> = batch.cluster;
        cluster.with_crds_of(
            crds.difference(&self.removed)
                .map(|position| &batch.objects[*position]),
        )
    }

    /// The positions of the CRDs of these objects' kinds.
    fn crds_for(&self, positions: &[usize], objects: &[Object]) -> BTreeSet<usize> {
        let mut found = BTreeSet::new();
        if self.crds.is_empty() {
            return found;
        }
        for position in positions {
            let kind = key_of(GroupKind::of(&objects[*position]));
            if let Some(crds) = self.crds.get(&kind) {
                found.extend(crds);
            }
        }
        found
    }

    /// Has the rules from `first_rule` on consider an object, as it is now.
    pub fn file(&mut self, position: usize, first_rule: usize, batch: &Batch<'_>) {
        let object = &batch.objects[position];
        if let Some(kind) = GroupKind::defined_by(object) {
            self.crds.entry(key_of(kind)).or_default().insert(position);
        }
        let namespace = batch.cluster.namespace().unwrap_or_default();
        for rule in self.targeted.index.candidates(object, &[namespace]) {
            if rule >= first_rule {
                let positions = self.pending.entry(rule).or_default();
                if positions.last() != Some(&position) {
                    positions.push(position);
                }
            }
        }
    }

    /// No later rule sees these objects.
    pub fn remove(&mut self, positions: Vec<usize>) {
        self.removed.extend(positions);
    }

    pub fn finish(self, batch: &mut Batch<'_>) {
        selection::remove(batch.objects, &self.removed);
    }
}

fn key_of(kind: GroupKind<'_>) -> (String, String) {
    (kind.group.to_owned(), kind.kind.to_owned())
}
