//! `diff --base`: two revisions of the same inputs.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::apps::AppRendering;
use super::codes::{BASE_NOT_BUILT, NO_OBJECTS};
use super::coverage::Coverage;
use super::desired::Desired;
use super::request::Request;
use super::target::ClusterInputs;
use super::{steps, validate};
use crate::config::overlay::Overlays;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Location, Severity};
use crate::ecosystem::placement::Placement;
use crate::ecosystem::secret_texts::SecretTexts;
use crate::gitops::codes::NOT_EXPANDED;
use crate::gitops::deploys_folders;
use crate::object::{Loader, Object};
use crate::path::clean;
use crate::render::Checks;
use crate::review::{self, Review, RevisionUnit, Secrecy, Uncompared};

/// The older revision.
pub struct Base<'b> {
    /// Its target is not used: both revisions are meant for the newer one's.
    pub request: Request,
    pub loader: &'b dyn Loader,
    /// What the user has called it.
    pub name: &'b str,
    /// Each of its paths with the one that stands for it in the newer revision, the innermost first.
    pub counterparts: Vec<(PathBuf, PathBuf)>,
    /// The paths that differ in a way that no object shows, each with the reason.
    pub doubts: Vec<(String, String)>,
}

pub struct Reviewed {
    pub review: Review,
    pub base_name: String,
    /// That of the newer revision.
    pub coverage: Coverage,
}

pub fn review(
    mut request: Request,
    mut base: Base<'_>,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Reviewed, Failed> {
    let shows_secrets = request.compare.shows_secrets;
    let target = ClusterInputs::read(
        std::mem::take(&mut request.target),
        request.policy.clone(),
        diagnostics,
    )?;
    let new = load(request, &target, loader, diagnostics)?;
    if new.messages.has_errors() {
        diagnostics.extend(new.messages);
        return Err(Failed);
    }
    let mut base_messages = Diagnostics::default();
    let loaded = load(
        std::mem::take(&mut base.request),
        &target,
        base.loader,
        &mut base_messages,
    );
    let Ok(old) = loaded else {
        diagnostics.extend(
            base_messages
                .into_iter()
                .map(|message| base.relabelled(message)),
        );
        return Err(Failed);
    };
    if old.objects().chain(new.objects()).next().is_none() {
        let problem = Diagnostic::error(NO_OBJECTS, "neither revision has any objects");
        return Err(diagnostics
            .fail(problem.with_help("check the path, and the name that --cluster gives")));
    }
    base.report_failures(&old, diagnostics)?;

    let old_cluster = validate::cluster_for(&old, &target);
    let new_cluster = validate::cluster_for(&new, &target);
    let cluster = old_cluster
        .clone()
        .with_fallback_crds(&new.crds)
        .with_crds_of(new.objects());
    let placements = old
        .units
        .iter()
        .chain(&new.units)
        .filter_map(|unit| unit.placement.as_ref());
    let secrecy = (!shows_secrets).then(|| Secrecy(SecretTexts::of_units(placements)));
    let mut old_units = units_of(&old, &|name| base.counterpart(name));
    let mut new_units = units_of(&new, &|name| clean(Path::new(name)));
    drop_idle_folders(
        &mut new_units,
        old.absorbed.iter().map(|name| base.counterpart(name)),
        &old_units,
        |_| true,
    );
    // One with Flux or Argo CD objects of its own may have been applied by hand until now.
    drop_idle_folders(
        &mut old_units,
        new.absorbed.iter().map(|name| clean(Path::new(name))),
        &new_units,
        |unit| !unit.objects.iter().any(|object| deploys_folders(object)),
    );
    let mut review = review::compare(&old_units, &new_units, &cluster, secrecy.as_ref());

    let doubts = std::mem::take(&mut base.doubts).into_iter();
    review
        .uncompared
        .extend(doubts.map(|(unit, cause)| Uncompared {
            unit,
            cluster: None,
            cause,
            remedy: None,
            may_differ: true,
        }));

    let before = validate::judge(&old, &old_cluster, &mut Diagnostics::default());
    let after = validate::judge(&new, &new_cluster, diagnostics);
    target.check_schemas(diagnostics)?;
    let (gaps, problems): (Vec<Diagnostic>, Vec<Diagnostic>) = after
        .problems
        .into_iter()
        .partition(|problem| problem.is(NOT_EXPANDED));
    let is_of_note = |gap: &Diagnostic| {
        let unit = gap.subject().map(ToString::to_string);
        gap.severity() == Severity::Error
            || review
                .uncompared
                .iter()
                .any(|other| other.may_differ && Some(&other.unit) == unit.as_ref())
    };
    diagnostics.extend(gaps.into_iter().filter(is_of_note));
    (review.new_problems, review.mended_problems) = base.introduced(before.problems, problems);
    if old.coverage.failed > 0 {
        review.mended_problems = 0;
    }
    if let Some(secrecy) = &secrecy {
        secrecy.mask_names(&mut review);
    }
    Ok(Reviewed {
        review,
        base_name: base.name.to_owned(),
        coverage: after.coverage,
    })
}

fn load(
    request: Request,
    target: &ClusterInputs,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Desired, Failed> {
    let overlays = Overlays::new(request.environment).watching(request.watch);
    let rendering = AppRendering {
        overlays: &overlays,
        further_steps: &steps::on_rendered(&request.steps, &overlays, loader),
        loader,
        checks: Checks::ReportedByCaller,
    };
    let desired = Desired::load(
        request.inputs,
        request.folders,
        &rendering,
        &target.cluster(),
        diagnostics,
    )?;
    if desired.objects().next().is_some() {
        overlays.finish(diagnostics)?;
    }
    Ok(desired)
}

/// Leaves out the folders that a deployer leads to only in the other revision, since here nothing deploys them.
fn drop_idle_folders(
    units: &mut Vec<RevisionUnit<'_>>,
    absorbed: impl Iterator<Item = PathBuf>,
    others: &[RevisionUnit<'_>],
    may_be_idle: fn(&RevisionUnit<'_>) -> bool,
) {
    let absorbed: HashSet<PathBuf> = absorbed.collect();
    let other_roots: HashSet<&str> = others.iter().map(|unit| unit.key().0).collect();
    let mut idle: HashSet<(String, String)> = HashSet::default();
    units.retain(|unit| {
        let root = &unit.placement.root;
        let is_idle = match &unit.placement.parent {
            Some(parent) => idle.contains(&(root.clone(), parent.clone())),
            None => {
                may_be_idle(unit)
                    && absorbed.contains(Path::new(&unit.name))
                    && (unit.placement.is_undeployed || !other_roots.contains(root.as_str()))
            }
        };
        if is_idle {
            idle.insert((root.clone(), unit.name.clone()));
        }
        !is_idle
    });
}

/// Manifests that are in no unit go by their folders. `usual` gives a path as the newer revision has it.
fn units_of<'o>(desired: &'o Desired, usual: &dyn Fn(&str) -> PathBuf) -> Vec<RevisionUnit<'o>> {
    let shown = |path: PathBuf| {
        if path.as_os_str().is_empty() {
            ".".to_owned()
        } else {
            path.display().to_string()
        }
    };
    let mut units = Vec::new();
    for unit in &desired.units {
        let mut by_name: IndexMap<String, Vec<&Object>> = IndexMap::new();
        match &unit.name {
            Some(name) => {
                drop(by_name.insert(shown(usual(name)), unit.content.objects.iter().collect()))
            }
            None => {
                for object in &unit.content.objects {
                    let file = object
                        .origin()
                        .document()
                        .map_or("", |document| document.input().name());
                    by_name
                        .entry(shown(clean(&usual(file).with_file_name(""))))
                        .or_default()
                        .push(object);
                }
            }
        }
        for (name, objects) in by_name {
            let mut placement = unit.placement.clone().unwrap_or_else(|| Placement {
                root: name.clone(),
                ..Placement::default()
            });
            if unit.placement.is_some() {
                let root = shown(usual(&placement.root));
                placement.cluster = placement
                    .cluster
                    .map(|cluster| cluster.replace(&placement.root, &root));
                placement.root = root;
                placement.parent = placement.parent.map(|parent| shown(usual(&parent)));
            }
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

impl Base<'_> {
    fn counterpart(&self, name: &str) -> PathBuf {
        let path = clean(Path::new(name));
        let moved = self
            .counterparts
            .iter()
            .find_map(|(old, new)| Some(new.join(path.strip_prefix(clean(old)).ok()?)));
        clean(&moved.unwrap_or(path))
    }

    /// A file that has been taken from git is named as git names it, and not by where its copy lies.
    fn relabelled(&self, message: Diagnostic) -> Diagnostic {
        let Some(location) = message
            .location()
            .filter(|location| !location.file.starts_with(self.name))
            .cloned()
        else {
            return message;
        };
        let file = format!(
            "{}:{}",
            self.name,
            self.counterpart(&location.file).display()
        );
        message.at(Location { file, ..location })
    }

    /// A change may well mend what was broken, so a unit that fails in the base is only left out.
    fn report_failures(&self, old: &Desired, diagnostics: &mut Diagnostics) -> Result<(), Failed> {
        for problem in old
            .messages
            .as_slice()
            .iter()
            .filter(|message| message.severity() == Severity::Error)
        {
            let problem = self.relabelled(problem.clone());
            if problem.is(NOT_EXPANDED) {
                diagnostics.push(problem);
                continue;
            }
            let mut cause = problem.headline();
            for (old, new) in &self.counterparts {
                cause = cause.replace(&old.display().to_string(), &new.display().to_string());
            }
            let warning = Diagnostic::warning(
                BASE_NOT_BUILT,
                format!("this fails in {}: {cause}", self.name),
            );
            diagnostics.push(
                problem
                    .location()
                    .cloned()
                    .into_iter()
                    .fold(warning, Diagnostic::at),
            );
        }
        diagnostics.check()
    }

    /// The problems that only the newer revision has, and how many only the older one has.
    fn introduced(
        &self,
        before: Vec<Diagnostic>,
        mut after: Vec<Diagnostic>,
    ) -> (Vec<Diagnostic>, usize) {
        // That a kind went unchecked is said of its first object, which any change can make another.
        let is_problem = |problem: &Diagnostic| {
            !problem.is(NOT_EXPANDED)
                && (!problem.code().starts_with("unchecked-")
                    || problem.severity() == Severity::Error)
        };
        let mut standing: HashMap<String, usize> = HashMap::default();
        for problem in before.iter().filter(|problem| is_problem(problem)) {
            *standing.entry(self.identity_of(problem)).or_default() += 1;
        }
        after.retain(|problem| {
            let count = standing
                .get_mut(&self.identity_of(problem))
                .filter(|count| **count > 0);
            let was_there = count.map(|count| *count -= 1).is_some();
            is_problem(problem) && !was_there
        });
        (after, standing.into_values().sum())
    }

    /// What stays the same while lines and list items move. A message that names another place cannot be part of it.
    fn identity_of(&self, problem: &Diagnostic) -> String {
        let about = match problem.subject() {
            Some(subject) => subject.to_string(),
            None => self
                .counterpart(problem.file().unwrap_or_default())
                .display()
                .to_string(),
        };
        let keys: Vec<&str> = problem
            .path()
            .segments()
            .iter()
            .filter_map(|segment| segment.as_key())
            .collect();
        let names_place = [".yaml", ".yml", ".json"]
            .iter()
            .any(|ending| problem.message().contains(ending))
            || problem.subject().is_none();
        let message = if names_place { "" } else { problem.message() };
        format!("{} {about} {keys:?} {message}", problem.code())
    }
}
