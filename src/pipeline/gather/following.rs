//! `--follow`: picks the inputs that nothing else deploys, and adds what they point at.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::roots::{self, ClusterRoots, Root, identity_of};
use crate::diagnostic::Severity;
use crate::ecosystem::placement::{Placeholders, Placement};
use crate::gitops::codes::NOT_EXPANDED;
use crate::gitops::{self, Context, FollowSettings, Followed, FollowedUnit, Start};
use crate::kustomize::FILE_NAMES;
use crate::object::Object;
use crate::pipeline::folder_inputs::{BuiltUnit, FolderInputs, OWN_CLUSTER, UnitKind};
use crate::sources::{FileTree, Programs, Recording, Reuse};

pub struct FollowRequest<'r> {
    pub settings: &'r FollowSettings,
    pub tree: &'r dyn FileTree,
    pub programs: &'r dyn Programs,
    pub reuse: &'r Reuse,
    /// Whether a unit that cannot be expanded counts as one that has failed.
    pub requires_all: bool,
}

pub fn follow(inputs: &mut FolderInputs, request: &FollowRequest<'_>) {
    let recording = Recording::of(request.tree);
    let context = Context::new(
        request.settings,
        &recording,
        request.programs,
        request.reuse,
    );
    let mut roots = Root::take_all(inputs);
    let all_objects = roots.iter().flat_map(Root::objects);
    let sources: Vec<Object> = all_objects
        .filter(|object| gitops::is_flux_source(object))
        .cloned()
        .collect();
    let elsewhere = undisputed(&sources);

    let files_read_from = |root: &Root| {
        follow_roots(std::slice::from_ref(root), &elsewhere, &context);
        recording.take()
    };
    for piece in take_absorbed(&mut roots, files_read_from) {
        inputs.coverage.uncount(&piece);
        inputs.absorbed.push(piece.name);
    }
    let undeployed = roots::undeployed(&roots);
    for cluster in roots::by_cluster(roots) {
        let followed = follow_roots(&cluster.roots, &elsewhere, &context);
        add_cluster(inputs, cluster, followed, request.requires_all);
    }
    for unit in &mut inputs.units {
        if let Some(placement) = &mut unit.placement {
            placement.is_undeployed = undeployed.contains(&placement.root);
        }
    }
    let read = recording.take();
    inputs
        .unused_components
        .retain(|folder| !has_read_folder(folder, &read));
    inputs.coverage.unused_components = inputs.unused_components.len();
}

/// Follows each root by itself, and takes out the pieces of others that it leads to.
fn take_absorbed(
    roots: &mut Vec<Root>,
    files_read_from: impl Fn(&Root) -> HashSet<PathBuf>,
) -> Vec<BuiltUnit> {
    let mut absorbed = Vec::new();
    if roots.len() < 2 {
        return absorbed;
    }
    let mut order: Vec<usize> = (0..roots.len()).collect();
    order.sort_by_key(|index| roots[*index].rank());
    for leader in order {
        if !roots[leader].has_pointers() {
            continue;
        }
        let read = files_read_from(&roots[leader]);
        for (index, root) in roots.iter_mut().enumerate() {
            if index != leader {
                absorbed.extend(root.pieces.extract_if(.., |piece| is_among(piece, &read)));
            }
        }
    }
    roots.retain(|root| !root.pieces.is_empty());
    absorbed
}

/// Where two clusters define one source differently, neither can stand for a third's.
fn undisputed(sources: &[Object]) -> Vec<&Object> {
    let mut agreed = HashMap::default();
    for source in sources {
        let (first, is_agreed) = agreed.entry(identity_of(source)).or_insert((source, true));
        *is_agreed &= first.body()["spec"] == source.body()["spec"];
    }
    sources
        .iter()
        .filter(|source| agreed[&identity_of(source)].1)
        .collect()
}

fn has_read_folder(folder: &Path, read: &HashSet<PathBuf>) -> bool {
    FILE_NAMES
        .iter()
        .chain(&["Chart.yaml"])
        .any(|name| read.contains(&folder.join(name)))
}

fn is_among(piece: &BuiltUnit, read: &HashSet<PathBuf>) -> bool {
    piece
        .found_at
        .as_ref()
        .is_some_and(|path| read.contains(path) || has_read_folder(path, read))
}

fn follow_roots(roots: &[Root], elsewhere: &[&Object], context: &Context<'_>) -> Followed {
    let names: Vec<String> = roots.iter().map(Root::name).collect();
    let mut starts = Vec::new();
    for (root, name) in roots.iter().zip(&names) {
        starts.extend(root.pieces.iter().map(|piece| Start {
            name: &piece.name,
            root: name,
            objects: &piece.objects,
        }));
    }
    gitops::follow(&starts, elsewhere, context)
}

fn add_cluster(
    inputs: &mut FolderInputs,
    cluster: ClusterRoots,
    followed: Followed,
    requires_all: bool,
) {
    let label = cluster.label.as_deref();
    let at_home = followed
        .units
        .iter()
        .filter(|unit| unit.placement.destination.is_none());
    let deployed: HashSet<_> = at_home
        .flat_map(|unit| &unit.objects)
        .map(identity_of)
        .collect();
    for root in cluster.roots {
        let placement = Placement {
            root: root.name(),
            cluster: label.map(str::to_owned),
            ..Placement::default()
        };
        for mut piece in root.pieces {
            // The deployer's copy is the one that reaches the cluster.
            piece
                .objects
                .retain(|object| !deployed.contains(&identity_of(object)));
            piece.placement = Some(placement.clone());
            inputs.units.push(piece);
        }
    }
    inputs.coverage.failed += usize::from(followed.messages.has_errors());
    inputs.messages.extend(followed.messages);
    for mut unit in followed.units {
        inputs.missing_charts.append(&mut unit.missing_charts);
        let unit = as_built(unit, label, requires_all);
        inputs.coverage.count(&unit);
        inputs.units.push(unit);
    }
}

fn as_built(unit: FollowedUnit, label: Option<&str>, requires_all: bool) -> BuiltUnit {
    let mut placement = unit.placement;
    placement.cluster = match (label, placement.destination.as_deref()) {
        (Some(label), Some(destination)) => Some(format!("{destination} of {label}")),
        (label, destination) => label
            .or(destination)
            .filter(|name| *name != OWN_CLUSTER)
            .map(str::to_owned),
    };
    let mut built = BuiltUnit::new(unit.name, UnitKind::Followed, unit.objects);
    built.has_failed = unit.has_failed;
    for message in unit.messages {
        let is_refused = requires_all && message.is(NOT_EXPANDED);
        built.has_failed |= is_refused;
        built.messages.push(if is_refused {
            message.with_severity(Severity::Error)
        } else {
            message
        });
    }
    built.is_partial = placement.lacks_objects || placement.placeholders != Placeholders::None;
    built.placement = Some(placement);
    built
}
