//! `--follow`: picks the inputs that nothing else deploys, sorts them by cluster, and adds what they point at.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::config;
use crate::diagnostic::{Diagnostic, Severity};
use crate::ecosystem::placement::{Placeholders, Placement};
use crate::gitops::codes::NOT_EXPANDED;
use crate::gitops::{self, Context, FollowSettings, Followed, FollowedUnit, PointerKind, Start};
use crate::kustomize::FILE_NAMES;
use crate::object::Object;
use crate::path::clean;
use crate::pipeline::codes::INVALID_OPTION;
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

/// The inputs of one folder: a built unit, or its loose files.
struct Root {
    /// Flux keeps its own objects in a subfolder of the cluster's, so that subfolder goes by its parent.
    folder: PathBuf,
    pieces: Vec<BuiltUnit>,
}

pub fn follow(inputs: &mut FolderInputs, request: &FollowRequest<'_>) {
    let recording = Recording::of(request.tree);
    let context = Context::new(
        request.settings,
        &recording,
        request.programs,
        request.reuse,
    );
    let mut roots = roots_of(inputs);
    let all_objects = roots.iter().flat_map(Root::objects);
    let sources: Vec<Object> = all_objects
        .filter(|object| gitops::is_flux_source(object))
        .cloned()
        .collect();
    let elsewhere = undisputed(&sources);

    let mut read = HashSet::default();
    if roots.len() > 1 {
        for index in likeliest_first(&roots) {
            follow_roots(&[&roots[index]], &elsewhere, &context);
            let own_reads = recording.take();
            for (_, other) in roots
                .iter_mut()
                .enumerate()
                .filter(|(other, _)| *other != index)
            {
                for piece in other
                    .pieces
                    .extract_if(.., |piece| is_among(piece, &own_reads))
                {
                    inputs.coverage.uncount(&piece);
                    inputs.absorbed.push(piece.name);
                }
            }
            read.extend(own_reads);
        }
        roots.retain(|root| !root.pieces.is_empty());
    }
    let undeployed = undeployed(&roots);

    for (label, cluster) in by_cluster(roots) {
        let followed = follow_roots(&cluster.iter().collect::<Vec<_>>(), &elsewhere, &context);
        add_cluster(
            inputs,
            label.as_deref(),
            cluster,
            followed,
            request.requires_all,
        );
    }
    for placement in inputs
        .units
        .iter_mut()
        .filter_map(|unit| unit.placement.as_mut())
    {
        placement.is_undeployed = undeployed.contains(&placement.root);
    }
    read.extend(recording.take());
    inputs
        .unused_components
        .retain(|folder| !has_read_folder(folder, &read));
    inputs.coverage.unused_components = inputs.unused_components.len();
}

/// Leaves only the units of one cluster. `relocated` gives a folder as this revision names it.
pub fn keep_cluster(
    inputs: &mut FolderInputs,
    wanted: &str,
    relocated: &dyn Fn(&Path) -> PathBuf,
) -> Result<(), Diagnostic> {
    let (destination, folder) =
        wanted.split_at(wanted.find(" of ").map_or(0, |at| at + " of ".len()));
    let by_folder = format!(
        "{destination}{}",
        clean(&relocated(Path::new(folder))).display()
    );
    let is_wanted = |name: &str| name == wanted || name == by_folder;
    let goes_there = |unit: &BuiltUnit| {
        let only_cluster = unit
            .placement
            .as_ref()
            .filter(|placement| placement.cluster.is_none());
        let destination = unit
            .placement
            .as_ref()
            .and_then(|placement| placement.destination.as_deref());
        is_wanted(unit.cluster())
            || destination == Some(wanted)
            || only_cluster.is_some_and(|placement| is_wanted(&placement.root))
    };
    let mut names: Vec<&str> = inputs.units.iter().map(BuiltUnit::cluster).collect();
    names.sort_unstable();
    names.dedup();
    let problem = Diagnostic::error(
        INVALID_OPTION,
        format!("--cluster: nothing goes to `{wanted}`"),
    );
    let problem = problem.with_help(format!("the clusters are {}", names.join(", ")));
    for unit in inputs.units.extract_if(.., |unit| !goes_there(unit)) {
        inputs.coverage.uncount(&unit);
    }
    if inputs.units.is_empty() {
        Err(problem)
    } else {
        Ok(())
    }
}

impl Root {
    fn objects(&self) -> impl Iterator<Item = &Object> {
        self.pieces.iter().flat_map(|piece| &piece.objects)
    }

    fn name(&self) -> String {
        match self.folder.as_os_str().is_empty() {
            true => ".".to_owned(),
            false => self.folder.display().to_string(),
        }
    }
}

/// Apps among the loose files stay where they are, to be rendered.
fn roots_of(inputs: &mut FolderInputs) -> Vec<Root> {
    let mut roots = Vec::new();
    for unit in std::mem::take(&mut inputs.units) {
        let mut folder = clean(Path::new(&unit.name));
        if folder.ends_with("flux-system") {
            folder.pop();
        }
        roots.push(Root {
            folder,
            pieces: vec![unit],
        });
    }
    let mut by_folder: IndexMap<PathBuf, Vec<BuiltUnit>> = IndexMap::new();
    for file in inputs
        .loose
        .extract_if(.., |file| !file.objects.iter().any(config::is_app))
    {
        by_folder
            .entry(clean(&Path::new(&file.name).with_file_name("")))
            .or_default()
            .push(file);
    }
    roots.extend(
        by_folder
            .into_iter()
            .map(|(folder, pieces)| Root { folder, pieces }),
    );
    roots
}

fn identity_of(object: &Object) -> (&str, &str, Option<&str>, &str) {
    (
        object.group(),
        object.kind(),
        object.namespace(),
        object.name(),
    )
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

/// The roots that a search has found beside a deployer's, and that hold no object which deploys a folder.
fn undeployed(roots: &[Root]) -> HashSet<String> {
    let (leading, others): (Vec<&Root>, Vec<&Root>) = roots
        .iter()
        .partition(|root| root.objects().any(gitops::deploys_folders));
    let is_apart = |root: &Root| {
        let holds_it = |leader: &&Root| {
            root.folder == leader.folder
                || (root.folder.starts_with(&leader.folder) && leader.folder.parent().is_some())
        };
        !leading.is_empty()
            && !leading.iter().any(holds_it)
            && root.pieces.iter().all(|piece| piece.found_at.is_some())
    };
    let named: HashSet<String> = others
        .iter()
        .filter(|root| !is_apart(root))
        .map(|root| root.name())
        .collect();
    others
        .into_iter()
        .map(Root::name)
        .filter(|name| !named.contains(name))
        .collect()
}

/// The roots that point at anything. Those that lead to most others come first, which saves following the others.
fn likeliest_first(roots: &[Root]) -> Vec<usize> {
    let points = |root: &Root| {
        root.objects()
            .any(|object| PointerKind::of(object).is_some())
    };
    let mut order: Vec<usize> = (0..roots.len())
        .filter(|index| points(&roots[*index]))
        .collect();
    order.sort_by_key(|index| {
        let Root { folder, pieces } = &roots[*index];
        let is_bootstrap = pieces
            .iter()
            .any(|piece| piece.name.ends_with("flux-system"));
        let is_loose = pieces.iter().all(|piece| piece.kind == UnitKind::File);
        (!is_bootstrap, !is_loose, folder.components().count())
    });
    order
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

fn follow_roots(roots: &[&Root], elsewhere: &[&Object], context: &Context<'_>) -> Followed {
    let names: Vec<String> = roots.iter().map(|root| root.name()).collect();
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

/// All roots are for one cluster, unless two define the same Flux or Argo CD object. Then each outermost folder is one.
fn by_cluster(mut roots: Vec<Root>) -> Vec<(Option<String>, Vec<Root>)> {
    let mut folders = HashMap::default();
    let mut has_clash = false;
    for root in &roots {
        for object in root
            .objects()
            .filter(|object| PointerKind::of(object).is_some())
        {
            has_clash |=
                *folders.entry(identity_of(object)).or_insert(&root.folder) != &root.folder;
        }
    }
    if !has_clash {
        return vec![(None, roots)];
    }
    // A folder with no such object says nothing about clusters, and so takes in none below it.
    let leads = |root: &Root| {
        root.objects()
            .any(|object| PointerKind::of(object).is_some())
    };
    roots.sort_by(|one, other| (&one.folder, !leads(one)).cmp(&(&other.folder, !leads(other))));
    let mut clusters: Vec<(Option<String>, Vec<Root>)> = Vec::new();
    for root in roots {
        let is_home = |members: &[Root]| {
            let taken: HashSet<_> = members
                .iter()
                .flat_map(Root::objects)
                .filter(|object| PointerKind::of(object).is_some())
                .map(identity_of)
                .collect();
            leads(&members[0])
                && root.folder.starts_with(&members[0].folder)
                && !root
                    .objects()
                    .any(|object| taken.contains(&identity_of(object)))
        };
        match clusters.iter().rposition(|(_, members)| is_home(members)) {
            Some(index) => clusters[index].1.push(root),
            None => clusters.push((Some(root.name()), vec![root])),
        }
    }
    clusters
}

fn add_cluster(
    inputs: &mut FolderInputs,
    label: Option<&str>,
    roots: Vec<Root>,
    followed: Followed,
    requires_all: bool,
) {
    let at_home = followed
        .units
        .iter()
        .filter(|unit| unit.placement.destination.is_none());
    let deployed: HashSet<_> = at_home
        .flat_map(|unit| &unit.objects)
        .map(identity_of)
        .collect();
    for root in roots {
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
