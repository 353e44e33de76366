//! How a stream differs from a snapshot.

use super::identity::{identity, shape};
use super::mask::Masking;
use super::secrets::{SecretMarkers, hide_as_in};
use super::take::Snapshot;
use super::{pairing, variation};
use crate::merge::{self, Change};
use crate::object::{Identity, Object};
use crate::schema::Release;

pub enum Difference {
    Added(Identity),
    Removed(Identity),
    Changed(Identity, Vec<Change>),
}

pub struct SnapshotComparison {
    pub differences: Vec<Difference>,
    pub unchanged: usize,
}

impl Snapshot {
    /// How `objects` differ from the stored ones. `masking` adds masks, and says whether Secrets' changes may be shown.
    pub fn compare(
        &self,
        mut objects: Vec<Object>,
        masking: &Masking,
        release: &Release,
    ) -> SnapshotComparison {
        let both = Masking {
            shows_secrets: self.masking.shows_secrets,
            ..masking.including(&self.masking)
        };
        // The stored objects are masked again, since this run may mask more than the one that wrote them.
        let secrets = SecretMarkers::keeping_keys_of(&self.objects);
        let mut stored = self.objects.clone();
        if !both.shows_secrets {
            secrets.hide_in_stored_copies(&mut stored, &objects);
        }
        both.apply(&mut stored, &secrets);
        both.apply(&mut objects, &secrets);
        let counterparts = pairing::with_stored(&stored, &objects, release);
        variation::imitate_all(&mut objects, &stored, &counterparts, release);

        let mut differences = Vec::new();
        let mut unchanged = 0;
        for (old, counterpart) in stored.iter().zip(&counterparts) {
            let Some(position) = counterpart else {
                differences.push(Difference::Removed(identity(old)));
                continue;
            };
            hide_as_in(objects[*position].body_mut(), old.body());
            let changes = self.changes(old, &objects[*position], masking, release);
            if changes.is_empty() {
                unchanged += 1;
            } else {
                differences.push(Difference::Changed(identity(old), changes));
            }
        }
        let mut added: Vec<Identity> = pairing::unpaired(&objects, &counterparts)
            .map(identity)
            .collect();
        added.sort();
        differences.extend(added.into_iter().map(Difference::Added));
        SnapshotComparison {
            differences,
            unchanged,
        }
    }

    fn changes(
        &self,
        old: &Object,
        new: &Object,
        masking: &Masking,
        release: &Release,
    ) -> Vec<Change> {
        let mut changes = merge::compare_values(old.body(), new.body(), shape(old, release));
        if self.masking.shows_secrets && !masking.shows_secrets {
            for change in &mut changes {
                SecretMarkers::default().hide_in_change(change, old, new);
            }
        }
        changes
    }
}
