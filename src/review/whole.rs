//! Compares all units of two revisions.

use foldhash::HashSet;
use rayon::prelude::*;
use serde_json::Value;

use super::matching::{self, Pair};
use super::revision::{Placed, RevisionUnit, UnitKey};
use super::secrets::Secrecy;
use super::uncertain::{self, Units};
use super::verdict::{Concern, ObjectChange, ObjectState, Review};
use super::{concerns, fields, versions};
use crate::ecosystem::sops;
use crate::merge::Change;
use crate::object::{Object, ValueExt};
use crate::server::Cluster;

struct Comparison<'u> {
    old_units: Units<'u>,
    new_units: Units<'u>,
    one_sided: HashSet<UnitKey<'u>>,
    /// It is `None` if the values of Secrets are to be shown.
    secrecy: Option<&'u Secrecy>,
}

pub fn compare<'u>(
    old: &'u [RevisionUnit<'u>],
    new: &'u [RevisionUnit<'u>],
    cluster: &Cluster<'_>,
    secrecy: Option<&'u Secrecy>,
) -> Review {
    let [old_units, new_units] = [old, new].map(|side| {
        side.iter()
            .map(|unit| (unit.key(), unit))
            .collect::<Units<'u>>()
    });
    let comparison = Comparison {
        one_sided: uncertain::one_sided([old, new], &old_units),
        old_units,
        new_units,
        secrecy,
    };
    let pairs = matching::pairs(old, new, cluster);
    let changes_of = |pair: &Pair<'_>| match (&pair.old, &pair.new) {
        (Some(old), Some(new)) => fields::changes(old.object, new.object, cluster),
        _ => Vec::new(),
    };
    let all_changes: Vec<Vec<Change>> = pairs.par_iter().map(changes_of).collect();

    let mut review = Review::default();
    for (pair, changes) in pairs.iter().zip(all_changes) {
        comparison.add(&mut review, pair, changes);
    }
    let mut seen = HashSet::default();
    let identities = review.objects.iter().map(|object| &object.identity);
    review.shared_identities = identities
        .filter(|identity| !seen.insert(*identity))
        .cloned()
        .collect();
    comparison.add_resolved_charts(&mut review, new);
    review.uncompared = uncertain::uncompared(old, new, &comparison.old_units);
    let mut pinned = uncertain::pinned(new, &review.objects);
    pinned.retain(|unit| {
        review
            .uncompared
            .iter()
            .all(|other| (&other.unit, &other.cluster) != (&unit.unit, &unit.cluster))
    });
    review.uncompared.append(&mut pinned);
    review
}

impl Comparison<'_> {
    fn is_certain(&self, placed: &Placed<'_>) -> bool {
        !self.one_sided.contains(&placed.unit.key())
    }

    /// The unit that an object has left. Among the files of one folder, a move is only tidying.
    fn former_unit(&self, pair: &Pair<'_>) -> Option<String> {
        let (old, new) = pair
            .old
            .as_ref()
            .zip(pair.new.as_ref())
            .filter(|(old, new)| self.is_certain(old) && self.is_certain(new))?;
        let ((old_root, old_name), (new_root, new_name)) = (old.unit.key(), new.unit.key());
        let is_followed = old.unit.is_followed() || new.unit.is_followed();
        match old_name == new_name {
            true => (old_root != new_root).then(|| old_root.to_owned()),
            false => (is_followed || old_root != new_root).then(|| old_name.to_owned()),
        }
    }

    fn add(&self, review: &mut Review, pair: &Pair<'_>, mut changes: Vec<Change>) {
        let Some(latest) = pair.new.as_ref().or(pair.old.as_ref()) else {
            return;
        };
        let former_unit = self.former_unit(pair);
        let former_name = pair
            .old
            .as_ref()
            .map(|old| old.identity.name.clone())
            .filter(|name| *name != latest.identity.name);
        let state = match (&pair.old, &pair.new) {
            (None, _) | (_, None) if !self.is_certain(latest) => return,
            (None, _) => ObjectState::Added,
            (_, None) => ObjectState::Removed,
            _ if !changes.is_empty() || former_name.is_some() => ObjectState::Changed,
            _ if former_unit.is_some() => ObjectState::Moved,
            _ => {
                review.unchanged += 1;
                return;
            }
        };
        // The units that this object points at, in either revision.
        let name = latest.object.subject().to_string();
        let [old_own, new_own] = [&self.old_units, &self.new_units]
            .map(|units| units.get(&(latest.unit.key().0, name.as_str())).copied());
        let mut content = (state == ObjectState::Added && !latest.object.is_crd())
            .then(|| content_of(latest.object));
        if let Some(secrecy) = self.secrecy {
            let rendered = old_own
                .into_iter()
                .chain(new_own)
                .flat_map(|unit| unit.objects.iter().copied());
            secrecy.mask(pair, rendered, &mut changes, content.as_mut());
        }
        let facts = concerns::Facts {
            is_expanded: old_own.is_some_and(|unit| !unit.placement.lacks_objects),
            is_unit_gone: pair
                .old
                .as_ref()
                .is_some_and(|old| !self.new_units.contains_key(&old.unit.key())),
            has_moved: former_unit.is_some(),
        };
        for (kind, cause) in concerns::of_pair(pair, &changes, facts) {
            review.concerns.push(Concern {
                kind,
                object: review.objects.len(),
                cause,
            });
        }
        if let Some(old) = &pair.old {
            versions::add_images(&mut review.images, old, &changes);
        }
        versions::add_charts(&mut review.charts, pair);
        review.objects.push(ObjectChange {
            identity: latest.identity.clone(),
            api_version: latest.object.api_version().to_owned(),
            unit: latest.unit.name.clone(),
            cluster: latest.unit.placement.cluster.clone(),
            state,
            changes,
            content: content.map(without_heading),
            former_name,
            former_unit,
        });
    }

    /// The versions that releases have been rendered with, which a range or a chart in the repository does not show.
    fn add_resolved_charts(&self, review: &mut Review, new: &[RevisionUnit<'_>]) {
        for unit in new {
            let before = self
                .old_units
                .get(&unit.key())
                .and_then(|old| old.placement.chart.as_ref());
            if let (Some(before), Some(after)) = (before, &unit.placement.chart) {
                versions::add(
                    &mut review.charts,
                    [&after.name, &before.version, &after.version],
                    unit.name.clone(),
                );
            }
        }
    }
}

fn content_of(object: &Object) -> Value {
    let mut content = object.view().value().into_owned();
    if sops::is_encrypted(object) {
        content.take_at(sops::BLOCK);
    }
    content
}

fn without_heading(mut content: Value) -> Value {
    for shown_in_heading in ["kind", "metadata.name", "metadata.namespace"] {
        content.take_at(shown_in_heading);
    }
    if content["metadata"].is_zero() {
        content.take_at("metadata");
    }
    content
}
