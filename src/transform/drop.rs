//! Leaves objects out, and upgrades the removed APIs of the others.

use std::collections::BTreeSet;

use super::selection::{self, Selection};
use super::step::{Batch, Reach, Tally, TransformStep};
use crate::diagnostic::Diagnostics;
use crate::object::Object;
use crate::server::Cluster;
use crate::upgrade::{self, Removed};

const WAY_OUT: &str = "`--drop KIND`, or a rule under `transforms.drop`, leaves the object out";

/// The two are one step because the rules run on both sides of the upgrade: dropping is the way out for a kind that
/// has no successor, and a target may also name the upgraded API.
pub struct DropAndUpgrade<'s> {
    pub rules: &'s [Selection],
}

impl TransformStep for DropAndUpgrade<'_> {
    fn reach(&self) -> Reach {
        Reach::OneObject
    }

    fn consults(&self, object: &Object) -> bool {
        self.rules.iter().any(|rule| rule.consults(object))
    }

    fn apply(&self, batch: &mut Batch<'_>, tally: &mut Tally, diagnostics: &mut Diagnostics) {
        let mut match_counts = vec![0; self.rules.len()];
        self.drop_matches(batch, &mut match_counts);
        if batch.cluster.known_version().is_some() {
            let removed = Removed::Refuse { way_out: WAY_OUT };
            upgrade::upgrade(batch.objects, batch.cluster.release(), removed, diagnostics);
            self.drop_matches(batch, &mut match_counts);
        }
        for (rule, match_count) in self.rules.iter().zip(match_counts) {
            tally.searches.push(rule.search(match_count, batch.objects));
        }
    }

    fn conclude(&self, tally: Tally, cluster: &Cluster<'_>, diagnostics: &mut Diagnostics) {
        for (rule, search) in self.rules.iter().zip(&tally.searches) {
            diagnostics.extend(rule.unmatched("object", search, cluster));
        }
    }
}

impl DropAndUpgrade<'_> {
    /// Every rule sees all of the objects, so two may overlap.
    fn drop_matches(&self, batch: &mut Batch<'_>, match_counts: &mut [usize]) {
        let mut dropped = BTreeSet::new();
        for (rule, match_count) in self.rules.iter().zip(match_counts) {
            let found = rule.find(batch.objects, batch.cluster);
            *match_count += found.len();
            dropped.extend(found);
        }
        selection::remove(batch.objects, &dropped);
    }
}
