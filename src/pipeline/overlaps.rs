//! What followed units deploy twice, and what nothing deploys.

use foldhash::HashMap;

use super::codes::NOT_DEPLOYED;
use super::desired::Unit;
use super::folder_inputs::cluster_name;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::object::Object;
use crate::object::codes::DUPLICATE_OBJECT;
use crate::path::FieldPath;

#[derive(Default)]
pub struct Overlaps {
    /// The positions of a unit and of its object, for each that equals an earlier one.
    pub repeats: Vec<(usize, usize)>,
    /// One for each that differs from an earlier one.
    pub warnings: Vec<Diagnostic>,
}

pub fn find(units: &[Unit]) -> Overlaps {
    let mut first: HashMap<(&str, &str, String), (&Object, usize)> = HashMap::default();
    let mut overlaps = Overlaps::default();
    let is_deployed = |unit: &Unit| {
        unit.placement
            .as_ref()
            .is_some_and(|placement| !placement.is_undeployed)
    };
    for (number, unit) in units
        .iter()
        .enumerate()
        .filter(|(_, unit)| is_deployed(unit))
    {
        for (index, object) in unit
            .content
            .objects
            .iter()
            .enumerate()
            .filter(|(_, object)| !object.name().is_empty())
        {
            let key = (
                cluster_name(unit.placement.as_ref()),
                object.group(),
                object.subject().to_string(),
            );
            let (earlier, earlier_unit) = *first.entry(key).or_insert((object, number));
            if earlier_unit == number {
                continue;
            }
            if earlier.has_same_body(object) {
                overlaps.repeats.push((number, index));
                continue;
            }
            let names =
                [earlier_unit, number].map(|unit| units[unit].name.as_deref().unwrap_or_default());
            let message = format!("{} define this object differently", names.join(" and "));
            overlaps.warnings.push(object.warning(
                DUPLICATE_OBJECT,
                &FieldPath::of("metadata.name"),
                message,
            ));
        }
    }
    overlaps
}

/// Leaves what would reach a cluster, with equal objects once.
pub fn keep_deployed(units: &mut Vec<Unit>, diagnostics: &mut Diagnostics) {
    for unit in units.extract_if(.., |unit| {
        unit.placement
            .as_ref()
            .is_some_and(|placement| placement.is_undeployed)
    }) {
        if unit
            .placement
            .is_some_and(|placement| placement.parent.is_none())
            && !unit.content.objects.is_empty()
        {
            let warning = Diagnostic::warning(
                NOT_DEPLOYED,
                "no Flux or Argo CD object leads here, so this is left out",
            );
            diagnostics.push(
                warning
                    .with_help("if something else deploys it, name it as an input")
                    .in_file(unit.name.unwrap_or_default()),
            );
        }
    }
    let overlaps = find(units);
    diagnostics.extend(overlaps.warnings);
    for (number, index) in overlaps.repeats.into_iter().rev() {
        units[number].content.objects.remove(index);
    }
}
