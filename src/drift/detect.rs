//! Compares a set of desired objects with a cluster.

use rayon::prelude::*;

use super::comparison::Comparison;
use super::ignore::IgnoreRule;
use super::inventory::Inventory;
use super::predict::Predictor;
use super::verdict::{Drift, Entry};
use super::{codes, encrypted, extras, health, idle_rules, unmanaged};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::ecosystem::{managers, protections};
use crate::object::{self, Identity, Object};
use crate::server::Cluster;

/// Below this many objects, starting threads costs more than it saves.
const PARALLEL_OBJECTS: usize = 32;

pub fn diff<'o>(
    comparison: Comparison<'o>,
    cluster: &Cluster<'o>,
    diagnostics: &mut Diagnostics,
) -> Result<Drift<'o>, Failed> {
    let desired = comparison.desired;
    diagnostics.extend(desired.iter().filter_map(encrypted::unidentified));
    diagnostics.check()?;
    let cluster = cluster.with_crds_of(desired);
    let inventory = Inventory::of(comparison, &cluster, diagnostics)?;
    let identities: Vec<Identity> = desired
        .iter()
        .map(|object| inventory.identify(object))
        .collect();

    // A hook may share its name with an ordinary object.
    let identified = identities.iter().cloned().zip(desired);
    let lasting = identified.filter(|(_, object)| !protections::is_transient_hook(object));
    diagnostics.extend(object::find_duplicates(lasting));
    diagnostics.check()?;
    diagnostics.extend(manager_warning(comparison, cluster.live()));
    diagnostics.extend(selector_warning(comparison, cluster.live()));

    let predictor = Predictor::new(comparison, &cluster, &inventory);
    let judge = |(identity, object): (Identity, &'o Object)| predictor.judge(identity, object);
    let (mut entries, dropped): (Vec<Entry<'o>>, Vec<Vec<Diagnostic>>) =
        if desired.len() < PARALLEL_OBJECTS {
            identities.into_iter().zip(desired).map(judge).unzip()
        } else {
            identities.into_par_iter().zip(desired).map(judge).unzip()
        };
    diagnostics.extend(
        cluster
            .policy()
            .judge_findings(dropped.into_iter().flatten().collect()),
    );
    entries.extend(extras::find(comparison, &inventory, &entries));
    diagnostics.extend(idle_rules::warnings(
        comparison.ignored,
        &entries,
        &inventory,
    ));
    if comparison.finds_unmanaged {
        entries.extend(unmanaged::find(comparison, &inventory, &entries));
    }
    let operator_troubles = health::find(&entries, &inventory);
    let namespace = inventory.namespace;
    Ok(Drift {
        entries,
        operator_troubles,
        namespace,
        cluster,
        extras_checked: comparison.finds_extras(),
        unmanaged_checked: comparison.finds_unmanaged,
        lists_left_fields: false,
        unexpanded: 0,
        unsure: 0,
    })
}

/// A misspelt manager owns nothing, which would hide every removal; a dump without managers defeats rules that name one.
fn manager_warning(comparison: Comparison<'_>, live: &[Object]) -> Option<Diagnostic> {
    let names = || live.iter().flat_map(managers::names);
    if names().next().is_none() {
        if !comparison
            .ignored
            .all()
            .iter()
            .any(IgnoreRule::names_managers)
        {
            return None;
        }
        let message = "an ignore rule names a field manager, but the dump has no managedFields";
        let warning = Diagnostic::warning(codes::NO_MANAGED_FIELDS, message);
        return Some(warning.with_help("dump with kubectl get --show-managed-fields"));
    }
    let wanted = comparison.deployer.field_manager?;
    if names().any(|name| name == wanted) {
        return None;
    }
    let message = format!(
        "no live object has the field manager `{wanted}`, so no field counts as removed by it"
    );
    Some(Diagnostic::warning(codes::UNKNOWN_FIELD_MANAGER, message).suggesting(wanted, names()))
}

fn selector_warning(comparison: Comparison<'_>, live: &[Object]) -> Option<Diagnostic> {
    let selector = comparison.selector?;
    if live.is_empty()
        || live
            .iter()
            .any(|object| selector.matches(object.view().at("metadata.labels")))
    {
        return None;
    }
    Some(Diagnostic::warning(
        codes::SELECTOR_UNMATCHED,
        "the selector matches nothing in the dump",
    ))
}
