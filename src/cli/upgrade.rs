//! `dryrig upgrade`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::codes;
use super::disk::Disk;
use super::files::{Access, NewFile};
use super::flags::{TargetFlags, saved_objects};
use super::folder_flags::FolderFlags;
use super::folders::{PathReader, search_note};
use super::follow::FollowFlags;
use super::input;
use super::invocation::Invocation;
use super::output::Outcome;
use super::tree::DiskTree;
use super::writes::Writes;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, OrReport};
use crate::object;
use crate::pipeline::dump_record::{self, RECORD_FILE};
use crate::pipeline::gather::{Templates, stale_targets, unit_sources};
use crate::pipeline::upgrade_files::{self, Candidate, Provenance, Purpose};
use crate::pipeline::{self, Request, WhenEmpty};
use crate::report::upgrade::{self as report, Tense};
use crate::server::admission_codes::UNCHECKED_WITHOUT_OBJECT;
use crate::upgrade::Finding;

const EXAMPLE: &str = "Example:
  dryrig upgrade old.yaml | kubectl apply -f -
  dryrig upgrade --check --kube-version 1.25 manifests/
  dryrig upgrade --in-place chart/crds/";

/// Convert manifests whose APIs a Kubernetes release no longer serves
#[derive(clap::Args)]
#[command(after_help = EXAMPLE, mut_arg("follow", |flag| flag.requires("check")))]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(value_name = "INPUT", default_value = input::STDIN)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    folders: FolderFlags,
    #[command(flatten)]
    following: FollowFlags,
    /// List what needs converting, and exit 1 if anything does
    #[arg(long, conflicts_with = "in_place")]
    check: bool,
    /// Rewrite the input files and list what changed; if one file fails, none is changed
    #[arg(long, conflicts_with_all = ["exclude", "use_kustomize", "values", "set", "release"])]
    in_place: bool,
    /// Leave out kinds that have no successor, such as PodSecurityPolicy, instead of failing
    #[arg(long)]
    drop_removed: bool,
    /// Format of the output; json gives one List of the manifests, or a report with --check and --in-place
    #[arg(short, long, value_enum, value_name = "FORMAT", default_value_t)]
    output: UpgradeFormat,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum UpgradeFormat {
    #[default]
    #[value(alias = "text")]
    Yaml,
    Json,
}

pub fn run(
    args: Args,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    let disk = &invocation.disk;
    let mut request = Request {
        target: args.target.read(&[], invocation, diagnostics)?,
        drops_removed_kinds: args.drop_removed,
        when_empty: WhenEmpty::Accept,
        ..invocation.request()
    };
    if !args.check && !args.in_place {
        request.inputs = args
            .folders
            .reader(&request.target, invocation)
            .sources(&args.inputs, diagnostics)?;
        let objects = pipeline::upgrade(request, diagnostics)?;
        return Ok(Outcome::success(match args.output {
            UpgradeFormat::Yaml => object::to_yaml_stream(&objects),
            UpgradeFormat::Json => object::to_json_list(&objects),
        }));
    }
    if args.in_place && args.inputs.iter().any(|path| is_stdin(path)) {
        let message = "--in-place needs files or folders, not standard input";
        return Err(diagnostics.fail(Diagnostic::error(codes::STDIN_UNAVAILABLE, message)));
    }

    let mut paths = Vec::new();
    let mut candidates = Vec::new();
    let mut as_written = args.inputs.clone();
    let mut rendered_templates = Vec::new();
    // Only files as they are written can be rewritten.
    if args.check {
        for folder in &args.inputs {
            let gap = gap_in_dump(folder, disk).or_report(diagnostics)?;
            diagnostics.extend(gap);
        }
        let reader = args
            .folders
            .reader(&request.target, invocation)
            .following(&args.following);
        as_written = match args.following.follow {
            true => add_followed(&args.inputs, &reader, &mut candidates, diagnostics)
                .map(|()| Vec::new())?,
            false => add_built(&args.inputs, &reader, &mut candidates, diagnostics),
        };
        rendered_templates = templates_among(&args.inputs, &as_written, disk);
    }
    for path in each_file_once(&as_written, disk, diagnostics) {
        match read_candidate(&path, disk) {
            Ok(candidate) => {
                paths.push(path);
                candidates.push(candidate);
            }
            Err(problem) => diagnostics.push(problem),
        }
    }
    candidates.append(&mut rendered_templates);
    let purpose = if args.check {
        Purpose::Check
    } else {
        Purpose::Rewrite
    };
    let survey = upgrade_files::survey(request, candidates, purpose, diagnostics)?;
    if purpose == Purpose::Rewrite && !survey.findings.is_empty() {
        diagnostics.extend(targets_left_behind(&args.inputs, &survey.findings, disk));
    }
    let list = match (args.output, purpose) {
        (UpgradeFormat::Json, _) => report::json(&survey),
        (UpgradeFormat::Yaml, Purpose::Check) => report::text(&survey, Tense::ToDo),
        (UpgradeFormat::Yaml, Purpose::Rewrite) => report::text(&survey, Tense::Done),
    };
    Ok(match purpose {
        Purpose::Check => Outcome::of_check(
            list,
            !survey.findings.is_empty() || !survey.unserved.is_empty(),
        ),
        Purpose::Rewrite => Outcome::success(list).writing(writes(paths, survey.rewrites)),
    })
}

/// The warning for a dump's folder that lacks some of what its cluster holds.
fn gap_in_dump(folder: &Path, disk: &Disk) -> Result<Option<Diagnostic>, Diagnostic> {
    let path = folder.join(RECORD_FILE);
    if !disk.is_file(&path) {
        return Ok(None);
    }
    let listing = dump_record::read(&disk.read_file(&path)?, &mut |file| {
        Ok(saved_objects(&folder.join(file), disk)?.is_some())
    })?;
    let kinds = listing.refused_kinds();
    let message = if kinds.contains(&"Secret") {
        "this dump does not list all Secrets, so the Helm releases in them were not checked"
            .to_owned()
    } else if !kinds.is_empty() {
        format!(
            "this dump does not list all objects of these kinds: {}",
            kinds.join(", ")
        )
    } else if !listing.is_of_all_kinds {
        "this dump holds only what some inputs need".to_owned()
    } else {
        return Ok(None);
    };
    let warning = Diagnostic::warning(UNCHECKED_WITHOUT_OBJECT, message)
        .in_file(folder.display().to_string());
    Ok(Some(warning.with_help(
        "take it with `dryrig script dump --all`, as someone who may list everything",
    )))
}

fn add_followed(
    inputs: &[PathBuf],
    reader: &PathReader<'_>,
    candidates: &mut Vec<Candidate>,
    diagnostics: &mut Diagnostics,
) -> Result<(), Failed> {
    let found = reader.inputs(inputs, Templates::Warn, diagnostics)?.folders;
    diagnostics.extend(search_note(&found.coverage));
    let sources = unit_sources(found, diagnostics)?;
    candidates.extend(sources.into_iter().map(|source| Candidate {
        source,
        provenance: Provenance::Piped,
    }));
    Ok(())
}

/// Adds what the folders among the inputs give. Returns the paths that are left to be read as they are written.
fn add_built(
    inputs: &[PathBuf],
    reader: &PathReader<'_>,
    candidates: &mut Vec<Candidate>,
    diagnostics: &mut Diagnostics,
) -> Vec<PathBuf> {
    let mut left = Vec::new();
    for input in inputs {
        match reader.folder(input, diagnostics) {
            Ok(None) => left.push(input.clone()),
            Ok(Some(mut gathered)) => {
                // A template may name a removed API, which the check then says.
                let files = [
                    &mut gathered.loose,
                    &mut gathered.templates,
                    &mut gathered.others,
                ];
                let mut paths: Vec<PathBuf> = files
                    .into_iter()
                    .flat_map(std::mem::take)
                    .map(|file| file.name().into())
                    .collect();
                paths.sort();
                left.extend(paths);
                diagnostics.extend(search_note(&gathered.coverage));
                let built = gathered.into_sources(diagnostics).unwrap_or_default();
                candidates.extend(built.into_iter().map(|source| Candidate {
                    source,
                    provenance: Provenance::Piped,
                }));
            }
            Err(Failed) => {}
        }
    }
    left
}

/// The templates of the charts that Helm has rendered, which are those that are not left to be read as written.
fn templates_among(inputs: &[PathBuf], as_written: &[PathBuf], disk: &Disk) -> Vec<Candidate> {
    let folders = inputs
        .iter()
        .filter(|input| disk.is_folder(input) && !as_written.contains(input));
    let files = folders.flat_map(|folder| disk.files(folder).unwrap_or_default());
    let templates =
        files.filter(|file| is_chart_template(file, disk) && !as_written.contains(file));
    let sources = templates.filter_map(|file| disk.read_file(&file).ok());
    sources
        .map(|source| Candidate {
            source,
            provenance: Provenance::RenderedChart,
        })
        .collect()
}

fn targets_left_behind(inputs: &[PathBuf], converted: &[Finding], disk: &Disk) -> Diagnostics {
    let mut warnings = Diagnostics::default();
    for input in inputs {
        let mut folders = input.ancestors().chain([Path::new(".")]);
        let folder = folders.find(|folder| disk.is_folder(folder));
        if let Some(Ok(tree)) = folder.map(|folder| DiskTree::at(folder, disk)) {
            warnings.extend(stale_targets(tree.root(), converted, &tree));
        }
    }
    warnings.distinct()
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new(input::STDIN)
}

/// An input that cannot be listed leaves an error in `diagnostics`.
fn each_file_once(inputs: &[PathBuf], disk: &Disk, diagnostics: &mut Diagnostics) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for input in inputs {
        if is_stdin(input) {
            paths.push(input.clone());
            continue;
        }
        match disk.files(input) {
            Ok(found) => paths.extend(found),
            Err(problem) => diagnostics.push(problem),
        }
    }
    let mut seen = HashSet::new();
    let mut distinct = Vec::new();
    for path in paths {
        let real_path = path.canonicalize().unwrap_or_else(|_| path.clone());
        if seen.insert(real_path) {
            distinct.push(path);
        }
    }
    distinct
}

fn read_candidate(path: &Path, disk: &Disk) -> Result<Candidate, Diagnostic> {
    if is_stdin(path) {
        return Ok(Candidate {
            source: disk.read_stdin()?,
            provenance: Provenance::Piped,
        });
    }
    let source = disk.read_file(path)?;
    let provenance = if is_chart_template(path, disk) {
        Provenance::ChartTemplates
    } else {
        Provenance::Elsewhere
    };
    Ok(Candidate { source, provenance })
}

fn is_chart_template(path: &Path, disk: &Disk) -> bool {
    let is_templates = |folder: &Path| {
        folder.ends_with("templates") && disk.is_file(&folder.with_file_name("Chart.yaml"))
    };
    path.canonicalize()
        .is_ok_and(|path| path.ancestors().any(is_templates))
}

fn writes(paths: Vec<PathBuf>, rewrites: Vec<Option<Vec<u8>>>) -> Writes {
    let mut changed = Vec::new();
    let mut current = Vec::new();
    for (path, rewrite) in paths.into_iter().zip(rewrites) {
        match rewrite {
            Some(content) => changed.push(NewFile {
                path,
                content,
                access: Access::Unchanged,
            }),
            None => current.push(path),
        }
    }
    Writes::Files { changed, current }
}
