//! Units that define one kind in different ways, while a third unit relies on whichever comes first.

use foldhash::{HashMap, HashSet};

use super::codes::RIVAL_CRDS;
use super::desired::Desired;
use crate::diagnostic::Diagnostic;
use crate::kube::GroupKind;
use crate::object::Object;
use crate::path::FieldPath;

pub fn warnings(desired: &Desired) -> Vec<Diagnostic> {
    let mut borrowed: HashSet<GroupKind<'_>> = HashSet::default();
    for unit in &desired.units {
        let objects = &unit.content.objects;
        let own: HashSet<GroupKind<'_>> =
            objects.iter().filter_map(GroupKind::defined_by).collect();
        let kinds = objects.iter().map(GroupKind::of);
        borrowed.extend(kinds.filter(|kind| !own.contains(kind)));
    }
    let mut used: HashMap<GroupKind<'_>, &Object> = HashMap::default();
    let mut warnings = Vec::new();
    let in_units = desired.units.iter().flat_map(|unit| &unit.content.objects);
    for crd in in_units.chain(&desired.crds) {
        let Some(kind) = GroupKind::defined_by(crd).filter(|kind| borrowed.contains(kind)) else {
            continue;
        };
        let first = *used.entry(kind).or_insert(crd);
        if std::ptr::eq(first, crd)
            || first.view().at("spec.versions").value() == crd.view().at("spec.versions").value()
        {
            continue;
        }
        borrowed.remove(&kind);
        let place = first.origin().locate(&FieldPath::root());
        let place = place.map_or("an earlier one".to_owned(), |place| place.to_string());
        let message = format!(
            "this CRD differs from {place}, against which units with none of their own are checked"
        );
        let warning = crd.warning(RIVAL_CRDS, &FieldPath::of("spec.versions"), message);
        warnings.push(warning.with_help("check each cluster's folders in a run of their own"));
    }
    warnings
}
