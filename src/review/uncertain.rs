//! The units whose objects are not known in full, and whether anything shows that they differ.

use foldhash::{HashMap, HashSet};

use super::revision::{RevisionUnit, UnitKey};
use super::verdict::{ObjectChange, Uncompared};
use crate::ecosystem::placement::{Placeholders, Placement};

pub type Units<'u> = HashMap<UnitKey<'u>, &'u RevisionUnit<'u>>;

/// The units that lack objects in only one revision, and all below them. What they have in the other would seem added or removed.
pub fn one_sided<'u>(
    sides: [&'u [RevisionUnit<'u>]; 2],
    old_units: &Units<'u>,
) -> HashSet<UnitKey<'u>> {
    let is_one_sided = |unit: &&RevisionUnit<'_>| {
        old_units
            .get(&unit.key())
            .is_some_and(|old| old.placement.lacks_objects != unit.placement.lacks_objects)
    };
    let mut keys: HashSet<UnitKey<'u>> = sides[1]
        .iter()
        .filter(is_one_sided)
        .map(RevisionUnit::key)
        .collect();
    // A unit comes after its parent.
    for unit in sides.into_iter().flatten() {
        if unit
            .placement
            .parent
            .as_deref()
            .is_some_and(|parent| keys.contains(&(unit.key().0, parent)))
        {
            keys.insert(unit.key());
        }
    }
    keys
}

pub fn uncompared(
    old: &[RevisionUnit<'_>],
    new: &[RevisionUnit<'_>],
    old_units: &Units<'_>,
) -> Vec<Uncompared> {
    let lasting: HashSet<UnitKey<'_>> = new.iter().map(RevisionUnit::key).collect();
    let removed = old
        .iter()
        .filter(|unit| !lasting.contains(&unit.key()))
        .map(|unit| (unit, None));
    let others = new
        .iter()
        .map(|unit| (unit, old_units.get(&unit.key()).map(|old| &old.placement)));
    let mut units = Vec::new();
    for (unit, before) in others.chain(removed) {
        let placement = &unit.placement;
        if let Some((cause, may_differ)) = doubt_about(placement, before) {
            let remedy = placement
                .shortfall
                .as_ref()
                .or(before.and_then(|before| before.shortfall.as_ref()));
            units.push(Uncompared {
                unit: unit.name.clone(),
                cluster: placement.cluster.clone(),
                cause,
                remedy: remedy.map(|shortfall| shortfall.remedy.clone()),
                may_differ,
            });
        }
    }
    units
}

/// Why a unit's comparison is not complete, and whether something shows that its objects may differ.
fn doubt_about(unit: &Placement, before: Option<&Placement>) -> Option<(String, bool)> {
    let cause_of = |placement: &Placement| {
        placement
            .shortfall
            .as_ref()
            .map(|shortfall| shortfall.cause.clone())
    };
    if let Some(before) = before {
        if before.lacks_objects && !unit.lacks_objects {
            return Some((
                format!(
                    "in the base, {}",
                    cause_of(before).unwrap_or("it cannot be built".to_owned())
                ),
                true,
            ));
        }
        if !unit.lacks_objects && before.revisions != unit.revisions && before.chart == unit.chart {
            let [old, new] = [before, unit].map(|side| {
                if side.revisions.is_empty() {
                    "the default".to_owned()
                } else {
                    side.revisions.join(", ")
                }
            });
            return Some((
                format!("it asks for {new} in place of {old}, and the same files stand for both"),
                true,
            ));
        }
    }
    let may_differ = match unit.lacks_objects {
        true => before.is_none_or(|before| !before.lacks_objects || before.inputs != unit.inputs),
        false => before
            .is_some_and(|before| unit.shortfall.is_some() && cause_of(before) != cause_of(unit)),
    };
    let is_unsure = unit.placeholders != Placeholders::None;
    let cause = cause_of(unit)
        .or(is_unsure
            .then(|| "it rests on a stand-in, or on a variable that is not known".to_owned()));
    cause.map(|cause| (cause, may_differ))
}

/// The units that have changes here, and that stay at a tag or a branch which may not get them.
pub fn pinned(new: &[RevisionUnit<'_>], objects: &[ObjectChange]) -> Vec<Uncompared> {
    let changed: HashSet<_> = objects
        .iter()
        .map(|object| (&object.unit, &object.cluster))
        .collect();
    let mut units = Vec::new();
    for unit in new
        .iter()
        .filter(|unit| changed.contains(&(&unit.name, &unit.placement.cluster)))
    {
        if let Some(revision) = unit
            .placement
            .pinned_revision()
            .filter(|_| unit.placement.chart.is_none())
        {
            units.push(Uncompared {
                unit: unit.name.clone(),
                cluster: unit.placement.cluster.clone(),
                cause: format!(
                    "it asks for {revision}, and gets these changes only once that has them"
                ),
                remedy: None,
                may_differ: false,
            });
        }
    }
    units
}
