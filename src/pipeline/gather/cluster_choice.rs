//! `--cluster`: leaves only the units of one cluster.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::diagnostic::Diagnostic;
use crate::path::clean;
use crate::pipeline::codes::INVALID_OPTION;
use crate::pipeline::folder_inputs::{BuiltUnit, FolderInputs};

/// `relocated` gives a folder as this revision names it. It is an error if no unit is left.
pub fn keep_cluster(
    inputs: &mut FolderInputs,
    wanted: &str,
    relocated: &dyn Fn(&Path) -> PathBuf,
) -> Result<(), Diagnostic> {
    let own_folder = |folder: &str| clean(&relocated(Path::new(folder))).display().to_string();
    let own_spelling = match wanted.split_once(" of ") {
        Some((destination, folder)) => format!("{destination} of {}", own_folder(folder)),
        None => own_folder(wanted),
    };
    let is_elsewhere =
        |unit: &mut BuiltUnit| !goes_to(unit, wanted) && !goes_to(unit, &own_spelling);
    let mut others = BTreeSet::new();
    for unit in inputs.units.extract_if(.., is_elsewhere) {
        inputs.coverage.uncount(&unit);
        others.insert(unit.cluster().to_owned());
    }
    if !inputs.units.is_empty() {
        return Ok(());
    }
    let problem = Diagnostic::error(
        INVALID_OPTION,
        format!("--cluster: nothing goes to `{wanted}`"),
    );
    Err(problem.with_help(format!(
        "the clusters are {}",
        Vec::from_iter(others).join(", ")
    )))
}

/// A destination's name will do, and so will the folder of a cluster that needs no name.
fn goes_to(unit: &BuiltUnit, name: &str) -> bool {
    let Some(placement) = &unit.placement else {
        return false;
    };
    unit.cluster() == name
        || placement.destination.as_deref() == Some(name)
        || (placement.cluster.is_none() && placement.root == name)
}
