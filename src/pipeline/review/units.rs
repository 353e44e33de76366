//! The units of both revisions, under the names that they have in the newer one.

use std::path::Path;

use foldhash::HashSet;
use indexmap::IndexMap;

use super::base::{Naming, own_path};
use crate::ecosystem::placement::Placement;
use crate::gitops::deploys_folders;
use crate::object::Object;
use crate::path::clean;
use crate::pipeline::desired::{Desired, Unit};
use crate::review::RevisionUnit;

/// The older revision's, and the newer one's.
pub fn of_both<'o>(
    old: &'o Desired,
    base_naming: Naming<'_>,
    new: &'o Desired,
) -> [Vec<RevisionUnit<'o>>; 2] {
    let mut old_units = units_of(old, base_naming);
    let mut new_units = units_of(new, &own_path);
    let deployed_before: HashSet<String> = old
        .absorbed
        .iter()
        .map(|name| shown(&base_naming(name)))
        .collect();
    drop_idle_folders(&mut new_units, &old_units, |unit| {
        deployed_before.contains(&unit.name)
    });
    // A folder with Flux or Argo CD objects of its own may have been applied by hand until now.
    let deployed_now: HashSet<String> = new
        .absorbed
        .iter()
        .map(|name| shown(&own_path(name)))
        .collect();
    let was_idle = |unit: &RevisionUnit<'_>| {
        deployed_now.contains(&unit.name) && !unit.objects.iter().copied().any(deploys_folders)
    };
    drop_idle_folders(&mut old_units, &new_units, was_idle);
    [old_units, new_units]
}

fn shown(path: &Path) -> String {
    if path.as_os_str().is_empty() {
        ".".to_owned()
    } else {
        path.display().to_string()
    }
}

fn units_of<'o>(desired: &'o Desired, naming: Naming<'_>) -> Vec<RevisionUnit<'o>> {
    // A followed unit is named after an object, and any other after its path.
    let is_followed = |unit: &&Unit| {
        unit.placement
            .as_ref()
            .is_some_and(|placement| placement.parent.is_some())
    };
    let followed: HashSet<&str> = desired
        .units
        .iter()
        .filter(is_followed)
        .filter_map(|unit| unit.name.as_deref())
        .collect();
    let renamed = |name: &str| {
        if followed.contains(name) {
            name.to_owned()
        } else {
            shown(&naming(name))
        }
    };
    let mut units = Vec::new();
    for unit in &desired.units {
        let parts = match &unit.name {
            Some(name) => IndexMap::from([(renamed(name), unit.content.objects.iter().collect())]),
            None => by_folder(&unit.content.objects, naming),
        };
        for (name, objects) in parts {
            let mut placement = match &unit.placement {
                Some(placement) => with_names(placement, &renamed),
                None => Placement {
                    root: name.clone(),
                    ..Placement::default()
                },
            };
            placement.lacks_objects |= unit.has_failed;
            units.push(RevisionUnit {
                name,
                placement,
                objects,
                namespace: unit.content.namespace.as_deref(),
            });
        }
    }
    units
}

fn by_folder<'o>(objects: &'o [Object], naming: Naming<'_>) -> IndexMap<String, Vec<&'o Object>> {
    let mut folders: IndexMap<String, Vec<&Object>> = IndexMap::new();
    for object in objects {
        let document = object.origin().document();
        let file = naming(document.map_or("", |document| document.input().name()));
        folders
            .entry(shown(&clean(&file.with_file_name(""))))
            .or_default()
            .push(object);
    }
    folders
}

fn with_names(placement: &Placement, renamed: &dyn Fn(&str) -> String) -> Placement {
    let cluster = placement.cluster.as_deref().map(|cluster| {
        match (&placement.destination, cluster.rsplit_once(" of ")) {
            (Some(destination), Some((_, folder))) => {
                format!("{destination} of {}", renamed(folder))
            }
            (Some(_), None) => cluster.to_owned(),
            (None, _) => renamed(cluster),
        }
    });
    Placement {
        root: renamed(&placement.root),
        parent: placement.parent.as_deref().map(renamed),
        cluster,
        ..placement.clone()
    }
}

/// Leaves out the folders that a deployer leads to only in the other revision, and all that they point at.
fn drop_idle_folders(
    units: &mut Vec<RevisionUnit<'_>>,
    others: &[RevisionUnit<'_>],
    is_deployed_there: impl Fn(&RevisionUnit<'_>) -> bool,
) {
    let other_roots: HashSet<&String> = others.iter().map(|unit| &unit.placement.root).collect();
    let mut idle: HashSet<(String, String)> = HashSet::default();
    units.retain(|unit| {
        let root = &unit.placement.root;
        let is_in_cluster_folder = other_roots.contains(root) && !unit.placement.is_undeployed;
        let is_idle = match &unit.placement.parent {
            Some(parent) => idle.contains(&(root.clone(), parent.clone())),
            None => is_deployed_there(unit) && !is_in_cluster_folder,
        };
        if is_idle {
            idle.insert((root.clone(), unit.name.clone()));
        }
        !is_idle
    });
}
