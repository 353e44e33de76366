//! Compares all units of two revisions.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::matching::{self, Pair};
use super::revision::{Placed, RevisionUnit};
use super::verdict::{Concern, ObjectChange, ObjectState, Review, Uncompared};
use super::{concerns, fields, secrets, versions};
use crate::ecosystem::placement::Placeholders;
use crate::ecosystem::sops;
use crate::merge::Change;
use crate::object::{Object, ValueExt};
use crate::server::Cluster;

type UnitKey<'u> = (&'u str, &'u str);
type Units<'u> = HashMap<UnitKey<'u>, &'u RevisionUnit<'u>>;

/// `secret_texts` is `None` if the values of Secrets are to be shown.
pub fn compare<'u>(
    old: &'u [RevisionUnit<'u>],
    new: &'u [RevisionUnit<'u>],
    cluster: &Cluster<'_>,
    secret_texts: Option<&[&str]>,
) -> Review {
    let by_key = |side: &'u [RevisionUnit<'u>]| {
        side.iter()
            .map(|unit| (unit.key(), unit))
            .collect::<Units<'u>>()
    };
    let (old_units, new_units) = (by_key(old), by_key(new));
    let one_sided = one_sided(&old_units, &new_units);
    let pairs = matching::pairs(
        comparable(old, &one_sided, cluster),
        comparable(new, &one_sided, cluster),
    );
    let changes_of = |pair: &Pair<'_>| match (&pair.old, &pair.new) {
        (Some(old), Some(new)) => fields::changes(old.object, new.object, cluster),
        _ => Vec::new(),
    };
    let all_changes: Vec<Vec<Change>> = pairs.par_iter().map(changes_of).collect();

    let mut review = Review::default();
    for (pair, mut changes) in pairs.iter().zip(all_changes) {
        if let Some(texts) = secret_texts {
            mask(&mut changes, pair, texts);
        }
        add_pair(&mut review, pair, changes, &old_units, secret_texts);
    }
    let mut seen = HashSet::default();
    let identities = review.objects.iter().map(|object| &object.identity);
    review.shared_identities = identities
        .filter(|identity| !seen.insert(*identity))
        .cloned()
        .collect();
    add_resolved_charts(&mut review, new, &old_units);
    review.uncompared = uncompared(old, new, &one_sided, &review);
    review
}

/// The units that lack objects in only one of the revisions. What they have in the other would seem added or removed.
fn one_sided<'u>(old: &Units<'u>, new: &Units<'u>) -> HashSet<UnitKey<'u>> {
    let differs = |(key, unit): (&UnitKey<'u>, &&RevisionUnit<'_>)| {
        let other = old.get(key)?;
        (other.placement.lacks_objects != unit.placement.lacks_objects).then_some(*key)
    };
    new.iter().filter_map(differs).collect()
}

/// A unit comes after its parent, so one pass leaves out all that is below a one-sided unit.
fn comparable<'u>(
    units: &'u [RevisionUnit<'u>],
    one_sided: &HashSet<UnitKey<'u>>,
    cluster: &Cluster<'_>,
) -> Vec<Placed<'u>> {
    let mut left_out = one_sided.clone();
    let mut placed = Vec::new();
    for unit in units {
        let parent = unit
            .placement
            .parent
            .as_deref()
            .map(|parent| (unit.key().0, parent));
        if left_out.contains(&unit.key()) || parent.is_some_and(|parent| left_out.contains(&parent))
        {
            left_out.insert(unit.key());
        } else {
            placed.extend(unit.placed(cluster));
        }
    }
    placed
}

fn mask(changes: &mut [Change], pair: &Pair<'_>, secret_texts: &[&str]) {
    if let (Some(old), Some(new)) = (&pair.old, &pair.new) {
        secrets::mask_changes(changes, old.object, new.object);
    }
    for side in changes
        .iter_mut()
        .flat_map(|change| change.live.iter_mut().chain(&mut change.desired))
    {
        secrets::hide_texts(side, secret_texts);
    }
}

fn add_pair(
    review: &mut Review,
    pair: &Pair<'_>,
    changes: Vec<Change>,
    old_units: &Units<'_>,
    secret_texts: Option<&[&str]>,
) {
    let Some(latest) = pair.new.as_ref().or(pair.old.as_ref()) else {
        return;
    };
    let both = pair.old.as_ref().zip(pair.new.as_ref());
    // Among the files of one folder, a move is only tidying.
    let moved = both.filter(|(old, new)| {
        old.unit.key() != new.unit.key()
            && (old.unit.is_followed()
                || new.unit.is_followed()
                || old.unit.key().0 != new.unit.key().0)
    });
    let renamed = both.filter(|(old, new)| old.identity.name != new.identity.name);
    let state = match (&pair.old, &pair.new) {
        (None, _) => ObjectState::Added,
        (_, None) => ObjectState::Removed,
        _ if !changes.is_empty() || renamed.is_some() => ObjectState::Changed,
        _ if moved.is_some() => ObjectState::Moved,
        _ => return review.unchanged += 1,
    };
    let own_unit = old_units
        .get(&(
            latest.unit.key().0,
            latest.object.subject().to_string().as_str(),
        ))
        .map(|unit| unit.placement.lacks_objects);
    for (kind, cause) in concerns::of_pair(pair, &changes, own_unit == Some(false)) {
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
        content: (state == ObjectState::Added && !latest.object.is_crd())
            .then(|| content_of(latest.object, secret_texts)),
        former_name: renamed.map(|(old, _)| old.identity.name.clone()),
        former_unit: moved.map(|(old, _)| old.unit.name.clone()),
    });
}

fn content_of(object: &Object, secret_texts: Option<&[&str]>) -> serde_json::Value {
    let mut content = object.body().clone();
    if sops::is_encrypted(object) {
        content.take_at(sops::BLOCK);
    }
    if let Some(texts) = secret_texts {
        secrets::mask_content(&mut content, object);
        secrets::hide_texts(&mut content, texts);
    }
    for shown_in_heading in ["kind", "metadata.name", "metadata.namespace"] {
        content.take_at(shown_in_heading);
    }
    if content["metadata"].is_zero() {
        content.take_at("metadata");
    }
    content
}

/// The versions that releases have been rendered with, which a range or a chart in the repository does not show.
fn add_resolved_charts(review: &mut Review, new: &[RevisionUnit<'_>], old_units: &Units<'_>) {
    for unit in new {
        let before = old_units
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

fn uncompared(
    old: &[RevisionUnit<'_>],
    new: &[RevisionUnit<'_>],
    one_sided: &HashSet<UnitKey<'_>>,
    review: &Review,
) -> Vec<Uncompared> {
    let differing: HashSet<String> = review
        .objects
        .iter()
        .map(|object| object.identity.to_string())
        .collect();
    let lasting: HashSet<UnitKey<'_>> = new.iter().map(RevisionUnit::key).collect();
    let removed = old.iter().filter(|unit| !lasting.contains(&unit.key()));
    let mut units = Vec::new();
    for unit in new.iter().chain(removed) {
        let placement = &unit.placement;
        let is_one_sided = one_sided.contains(&unit.key());
        let cause = match (is_one_sided, placement.lacks_objects) {
            (true, true) => "it can be built only in the base",
            (true, false) => "it cannot be built in the base",
            (false, true) => "a chart, a repository or another input is not at hand",
            (false, false) if placement.placeholders != Placeholders::None => {
                "some variables are not known, and stay as they are written"
            }
            (false, false) => continue,
        };
        let may_differ = is_one_sided
            || (placement.lacks_objects
                && (differing.contains(&unit.name) || !lasting.contains(&unit.key())));
        units.push(Uncompared {
            unit: unit.name.clone(),
            cluster: placement.cluster.clone(),
            cause,
            may_differ,
        });
    }
    units
}
