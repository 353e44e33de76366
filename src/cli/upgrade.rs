//! `dryrig upgrade`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::disk::Disk;
use super::files::{Access, NewFile};
use super::flags::{Cluster, ManifestFormat, Target};
use super::input;
use super::output::Outcome;
use super::writes::Writes;
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::kube::KubeVersion;
use crate::report::upgrade::{self as report, Finding, Tense};
use crate::schema::Catalog;
use crate::upgrade::{self, Change, File, Foreign, Removed, Upgraded};

const EXAMPLE: &str = "Example:
  dryrig upgrade old.yaml | kubectl apply -f -
  dryrig upgrade --check --kube-version 1.25 manifests/
  dryrig upgrade --in-place chart/crds/";

/// Convert manifests whose APIs a Kubernetes release no longer serves
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(value_name = "INPUT", default_value = input::STDIN)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    target: Target,
    /// List what needs converting, and exit 1 if anything does
    #[arg(long, conflicts_with = "in_place")]
    check: bool,
    /// Rewrite the files, all or none, and list what changed
    #[arg(long)]
    in_place: bool,
    /// Leave out kinds that have no successor, such as PodSecurityPolicy, instead of failing
    #[arg(long)]
    drop_removed: bool,
    /// Print manifests as one JSON List, or the list of --check and --in-place as a JSON report
    #[arg(short, long, value_enum, value_name = "FORMAT", default_value_t)]
    output: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    #[value(alias = "text")]
    Yaml,
    Json,
}

pub fn run(args: Args, disk: &Disk, diagnostics: &mut Diagnostics) -> Result<Outcome, Failed> {
    let cluster = args.target.resolve(disk, diagnostics)?;
    let target = cluster.kube_version.unwrap_or_default();
    let removed = if args.drop_removed {
        Removed::Drop
    } else {
        Removed::Refuse {
            way_out: "`--drop-removed` leaves the object out",
        }
    };
    if target > KubeVersion::CATALOG {
        let message = format!(
            "this dryrig knows the APIs removed up to Kubernetes {}",
            KubeVersion::CATALOG
        );
        diagnostics.push(Diagnostic::warning(Code::UNSORTED, message));
    }
    if !args.check && !args.in_place {
        let format = if matches!(args.output, Format::Json) {
            ManifestFormat::Json
        } else {
            ManifestFormat::Yaml
        };
        return print(&args.inputs, target, removed, format, disk, diagnostics);
    }
    if args.in_place
        && args
            .inputs
            .iter()
            .any(|path| path == Path::new(input::STDIN))
    {
        return Err(diagnostics.fail(Diagnostic::error(
            Code::UNSORTED,
            "--in-place needs files or folders, not standard input",
        )));
    }
    let files = manifests(&args.inputs, target, disk, diagnostics);
    let findings = findings(&files, &cluster, target);
    let writes = if args.in_place {
        rewrite(files, target, removed, diagnostics)?
    } else {
        Writes::Nothing
    };
    let list = match args.output {
        Format::Json => report::json(&findings, target),
        Format::Yaml => report::text(
            &findings,
            target,
            if args.check { Tense::ToDo } else { Tense::Done },
        ),
    };
    Ok(Outcome::of_check(list, args.check && !findings.is_empty()).writing(writes))
}

/// Skips nothing: whoever applies the stream would take a missing object for one to delete.
fn print(
    inputs: &[PathBuf],
    target: KubeVersion,
    removed: Removed,
    format: ManifestFormat,
    disk: &Disk,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    let mut objects = Vec::new();
    for source in disk.sources(inputs, diagnostics)? {
        let upgraded = File::read(source, Foreign::Refuse, diagnostics)
            .and_then(|file| file.upgrade(target, removed, diagnostics));
        objects.extend(upgraded.into_iter().flat_map(|upgraded| upgraded.objects));
    }
    diagnostics
        .check()
        .map(|()| Outcome::success(format.print(&objects)))
}

/// The manifests among the inputs, each once. Those that cannot be read leave an error in `diagnostics`.
fn manifests(
    inputs: &[PathBuf],
    target: KubeVersion,
    disk: &Disk,
    diagnostics: &mut Diagnostics,
) -> Vec<(PathBuf, File)> {
    let (mut paths, mut seen) = (Vec::new(), HashSet::new());
    for path in inputs {
        match if path == Path::new(input::STDIN) {
            Ok(vec![path.clone()])
        } else {
            disk.files(path)
        } {
            Ok(found) => paths.extend(found),
            Err(problem) => diagnostics.push(problem),
        }
    }
    paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    let read = |path: PathBuf| {
        let source = disk
            .read_input(&path)
            .map_err(|problem| diagnostics.fail(problem))
            .ok()?
            .pop()?;
        // What is piped in is meant to be manifests, so anything else there must not pass a check.
        let file = match path == Path::new(input::STDIN) {
            true => File::read(source, Foreign::Refuse, diagnostics).ok()?,
            false => {
                upgrade::read_or_skip(source, is_chart_template(&path, disk), target, diagnostics)
                    .ok()??
            }
        };
        Some((path, file))
    };
    paths.into_iter().filter_map(read).collect()
}

fn is_chart_template(path: &Path, disk: &Disk) -> bool {
    let is_templates = |folder: &Path| {
        folder.ends_with("templates") && disk.is_file(&folder.with_file_name("Chart.yaml"))
    };
    path.canonicalize()
        .is_ok_and(|path| path.ancestors().any(is_templates))
}

fn findings(files: &[(PathBuf, File)], cluster: &Cluster, target: KubeVersion) -> Vec<Finding> {
    let objects = || files.iter().flat_map(|(_, file)| file.objects());
    let catalog = Catalog::new(objects().chain(&cluster.crds));
    let outdated = objects().flat_map(|object| {
        upgrade::outdated(object, target)
            .into_iter()
            .map(move |it| (object, it))
    });
    let namespace = |object| {
        catalog
            .identity(object, cluster.namespace.as_deref())
            .namespace
    };
    outdated
        .map(|(object, outdated)| Finding::new(object, namespace(object), outdated))
        .collect()
}

fn rewrite(
    files: Vec<(PathBuf, File)>,
    target: KubeVersion,
    removed: Removed,
    diagnostics: &mut Diagnostics,
) -> Result<Writes, Failed> {
    let mut changed = Vec::new();
    let mut current = Vec::new();
    for (path, file) in files {
        match file.upgrade(target, removed, diagnostics) {
            Ok(Upgraded {
                change: Change::Bytes(content),
                ..
            }) => changed.push(NewFile {
                path,
                content,
                access: Access::Unchanged,
            }),
            Ok(Upgraded {
                change: Change::Lossy,
                ..
            }) => {
                let problem = Diagnostic::error(
                    Code::UNSORTED,
                    "rewriting this file would lose the bytes that were not read as manifests",
                );
                diagnostics.push(
                    problem
                        .with_help("save the manifests alone, as UTF-8")
                        .in_file(path.display().to_string()),
                );
            }
            Ok(_) => current.push(path),
            Err(Failed) => {}
        }
    }
    diagnostics.check()?;
    Ok(Writes::Files { changed, current })
}
