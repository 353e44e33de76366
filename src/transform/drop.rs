//! Leaves objects out, and upgrades the removed APIs of the others.

use std::collections::BTreeSet;

use super::selection::{self, Selection};
use super::step::{Batch, Reach, Tally, TransformStep};
use super::targeting::Targeted;
use crate::diagnostic::Diagnostics;
use crate::object::Object;
use crate::server::Cluster;
use crate::upgrade::{self, Removed};

const WAY_OUT: &str = "`--drop KIND`, or a rule under `transforms.drop`, leaves the object out";

/// The two are one step because the rules run on both sides of the upgrade: dropping is the way out for a kind that
/// has no successor, and a target may also name the upgraded API.
pub struct DropAndUpgrade<'s> {
    pub rules: Targeted<'s, Selection>,
}

impl TransformStep for DropAndUpgrade<'_> {
    fn reach(&self) -> Reach {
        Reach::OneObject
    }

    fn consults(&self, object: &Object) -> bool {
        self.rules.consults(object)
    }

    fn apply(&self, batch: &mut Batch<'_>, tally: &mut Tally, diagnostics: &mut Diagnostics) {
        self.drop_matches(batch, tally);
        if batch.cluster.known_version().is_some() {
            let removed = Removed::Refuse { way_out: WAY_OUT };
            upgrade::upgrade(batch.objects, batch.cluster.release(), removed, diagnostics);
            self.drop_matches(batch, tally);
        }
        if !self.rules.rules.is_empty() {
            tally.search.note_present(batch.objects);
        }
    }

    fn conclude(&self, tally: Tally, cluster: &Cluster<'_>, diagnostics: &mut Diagnostics) {
        tally
            .search
            .conclude(self.rules.selections(), "object", cluster, diagnostics);
    }
}

impl DropAndUpgrade<'_> {
    /// Every rule sees all of the objects, so two may overlap.
    fn drop_matches(&self, batch: &mut Batch<'_>, tally: &mut Tally) {
        let mut dropped = BTreeSet::new();
        let mut round = self.rules.round(batch);
        while let Some(turn) = round.next_turn(batch) {
            tally.search.matched.insert(turn.number);
            dropped.extend(turn.found);
        }
        selection::remove(batch.objects, &dropped);
    }
}
