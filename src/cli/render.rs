//! `dryrig render`.

use std::path::{Path, PathBuf};

use super::destination::Destination;
use super::disk::Disk;
use super::flags::{Cluster, Target};
use super::output::Outcome;
use super::steps::StepFlags;
use crate::config;
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed, Severity};
use crate::object::Object;
use crate::render::{self, Draft, Rendered};

const DEFAULT_CONFIG: &str = "dryrig.yaml";

/// Render App configs to manifests, in install order
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  dryrig render dryrig.yaml --namespace staging | kubectl apply -f -"
)]
pub struct Args {
    /// Config file, folder with a dryrig.yaml or of configs, or - for standard input
    #[arg(default_value = DEFAULT_CONFIG, value_name = "CONFIG")]
    configs: Vec<PathBuf>,
    /// Dump of existing objects, which supplies CRDs and answers what Juju would ask the cluster; may be repeated
    #[arg(long, value_name = "DUMP")]
    live: Vec<PathBuf>,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    steps: StepFlags,
    #[command(flatten)]
    destination: Destination,
}

pub fn run(args: Args, disk: &Disk, diagnostics: &mut Diagnostics) -> Result<Outcome, Failed> {
    let cluster = args.target.resolve(disk, diagnostics)?;
    let apps = disk.objects(&with_configs_for_folders(&args.configs, disk), diagnostics);
    let (live, apps) = (disk.objects(&args.live, diagnostics)?, apps?);
    if apps.is_empty() {
        return Err(diagnostics.fail(Diagnostic::error(
            Code::UNSORTED,
            format!("the input holds no {} App", config::API_VERSION),
        )));
    }
    let mut draft = Draft::of(&apps, context(&cluster, &live, disk), diagnostics);
    args.steps.run_on(&mut draft, disk, diagnostics);
    let Rendered {
        objects, namespace, ..
    } = draft.validated(diagnostics)?;
    args.destination
        .deliver(objects, namespace.as_deref(), disk, diagnostics)
}

/// A folder with a `dryrig.yaml` stands for that file, since the others in it are what the config includes.
fn with_configs_for_folders(paths: &[PathBuf], disk: &Disk) -> Vec<PathBuf> {
    let config_in =
        |path: &Path| Some(path.join(DEFAULT_CONFIG)).filter(|config| disk.is_file(config));
    paths
        .iter()
        .map(|path| config_in(path).unwrap_or_else(|| path.clone()))
        .collect()
}

/// Objects to compare or check, and the namespace and drift settings that go with them.
pub type Desired = Rendered;

/// The objects in these inputs, followed by what `render` would print for the Apps among them.
pub fn desired_given(
    paths: &[PathBuf],
    cluster: &Cluster,
    live: &[Object],
    disk: &Disk,
    diagnostics: &mut Diagnostics,
) -> Result<Desired, Failed> {
    read(
        paths,
        context(cluster, live, disk),
        Some(&StepFlags::default()),
        disk,
        diagnostics,
    )
}

/// The objects that `--add` names. The environment's steps run later, on the stream that they join.
pub fn added(
    path: &Path,
    cluster: &Cluster,
    disk: &Disk,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    Ok(read(
        &[path.to_owned()],
        context(cluster, &[], disk),
        None,
        disk,
        diagnostics,
    )?
    .objects)
}

fn read(
    paths: &[PathBuf],
    context: render::Context<'_>,
    steps: Option<&StepFlags>,
    disk: &Disk,
    diagnostics: &mut Diagnostics,
) -> Result<Desired, Failed> {
    let files = with_configs_for_folders(paths, disk);
    for (file, _) in files.iter().zip(paths).filter(|(file, path)| file != path) {
        let message = "this config stands for its folder; files that it does not name are not read";
        diagnostics.push(
            Diagnostic::new(Code::UNSORTED, Severity::Note, message)
                .in_file(file.display().to_string()),
        );
    }
    let mut objects = disk.objects(&files, diagnostics)?;
    let apps: Vec<Object> = objects
        .extract_if(.., |object| config::is_app(object))
        .collect();
    if apps.is_empty() {
        return Ok(Desired {
            objects,
            namespace: context.namespace.map(str::to_owned),
            ..Desired::default()
        });
    }
    let crds: Vec<Object> = objects
        .iter()
        .filter(|object| object.is_crd())
        .chain(context.crds)
        .cloned()
        .collect();
    let mut draft = Draft::of(
        &apps,
        render::Context {
            crds: &crds,
            ..context
        },
        diagnostics,
    );
    if let Some(steps) = steps {
        steps.run_on(&mut draft, disk, diagnostics);
    }
    let rendered = draft.unvalidated(diagnostics)?;
    objects.extend(rendered.objects);
    Ok(Desired {
        objects,
        ..rendered
    })
}

fn context<'c>(cluster: &'c Cluster, live: &'c [Object], disk: &'c Disk) -> render::Context<'c> {
    let Cluster {
        namespace,
        kube_version,
        crds,
    } = cluster;
    render::Context {
        namespace: namespace.as_deref(),
        kube_version: *kube_version,
        crds,
        live,
        loader: disk,
    }
}
