//! Narrows what `--follow` has found to the cluster of a dump, and to the objects that are known exactly.

use std::sync::Arc;

use foldhash::HashSet;
use indexmap::IndexMap;

use super::codes::{CLUSTER_CHOSEN, INVALID_OPTION};
use super::desired::{Desired, Unit};
use super::folder_inputs::cluster_name;
use super::overlaps;
use crate::config;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity};
use crate::drift::{IgnoreRule, Settings};
use crate::ecosystem::secret_texts::SecretTexts;
use crate::object::Identity;
use crate::server::Cluster;

/// What the units have to say about a comparison.
#[derive(Default)]
pub struct Narrowed {
    pub ignored: Vec<IgnoreRule>,
    pub secret_texts: SecretTexts,
    /// The units that lack objects.
    pub unexpanded: usize,
    /// The objects that were left out, since they rest on a variable that is not known.
    pub unsure: usize,
    /// The cluster that the dump has been taken to be of, if there are several.
    pub guessed_cluster: Option<String>,
}

pub fn narrow(
    desired: &mut Desired,
    cluster: &Cluster<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<Narrowed, Failed> {
    let mut narrowed = Narrowed::default();
    if desired.placements().next().is_none() {
        return Ok(narrowed);
    }
    overlaps::keep_deployed(&mut desired.units, diagnostics);
    narrowed.secret_texts = SecretTexts::of_units(desired.placements());
    narrowed.guessed_cluster =
        cluster_of_dump(&desired.units, cluster).map_err(|problem| diagnostics.fail(problem))?;
    if let Some(name) = &narrowed.guessed_cluster {
        desired
            .units
            .retain(|unit| cluster_name(unit.placement.as_ref()) == name);
        let message = format!(
            "going by its objects, the dump is of the cluster `{name}`; the others are left out"
        );
        diagnostics.push(Diagnostic::new(CLUSTER_CHOSEN, Severity::Note, message));
    }
    for unit in &mut desired.units {
        let Some(placement) = &unit.placement else {
            continue;
        };
        let objects = &mut unit.content.objects;
        narrowed.unsure += objects
            .extract_if(.., |object| !placement.is_sure_of(object))
            .count();
        narrowed.unexpanded += usize::from(placement.lacks_objects);
        if let Some((rules, written)) = &placement.ignored {
            let settings: Settings = config::decode(rules, written, diagnostics)?;
            let own = Arc::new(
                objects
                    .iter()
                    .map(|object| object.subject().to_string())
                    .collect(),
            );
            narrowed.ignored.extend(
                settings
                    .rules(written, diagnostics)
                    .into_iter()
                    .map(|rule| rule.only_for(Arc::clone(&own))),
            );
        }
    }
    Ok(narrowed)
}

/// The one cluster that accounts for each live object that any does, and for more. `None` if there is only one.
fn cluster_of_dump(units: &[Unit], cluster: &Cluster<'_>) -> Result<Option<String>, Diagnostic> {
    let live: HashSet<Identity> = cluster
        .live()
        .iter()
        .map(|object| cluster.identity(object))
        .collect();
    let mut found: IndexMap<&str, HashSet<Identity>> = IndexMap::new();
    for unit in units.iter().filter(|unit| !unit.content.objects.is_empty()) {
        let identities = unit
            .content
            .objects
            .iter()
            .map(|object| cluster.identity(object));
        found
            .entry(cluster_name(unit.placement.as_ref()))
            .or_default()
            .extend(identities.filter(|identity| live.contains(identity)));
    }
    if found.len() < 2 {
        return Ok(None);
    }
    for (name, own) in &found {
        if found.iter().all(|(other, theirs)| {
            other == name || (theirs.len() < own.len() && theirs.is_subset(own))
        }) {
            return Ok(Some((*name).to_owned()));
        }
    }
    let names: Vec<&str> = found.keys().copied().collect();
    let problem = Diagnostic::error(
        INVALID_OPTION,
        "the input is for several clusters, and the dump does not show which one it is of",
    );
    Err(problem.with_help(format!("give --cluster with one of {}", names.join(", "))))
}
