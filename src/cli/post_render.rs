//! `dryrig post-render`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::destination::{self, Destination};
use super::disk::Disk;
use super::flags::{self, Cluster, ManifestFormat};
use super::input;
use super::output::Outcome;
use super::steps::{self, StepFlags};
use crate::config::StepSettings;
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::kube::syntax;
use crate::object::{self, Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::render;
use crate::transform::{self, Steps, krm, piecewise};
use crate::yaml::{self, Parsed, Source};

/// Helm 4 refuses empty output, even for a chart that renders nothing.
const NOTHING: &str = "# The input has no objects.\n";

const EXAMPLES: &str = "\
Example:
  helm template ./chart | dryrig post-render --label team=red --registry docker.io=m.example.com
  helm install shop ./chart --post-renderer dryrig --post-renderer-args=--config=transforms.yaml
  dryrig post-render manifests.yaml --kube-version 1.34 --out-dir clusters/prod

With no options it changes nothing, and it upgrades APIs only if it is given a Kubernetes version.
A ResourceList as input makes it a KRM function, for kustomize.";

/// Transform a stream of manifests, as a Helm post-renderer, a KRM function or a filter
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files or folders of manifests, or - for standard input
    #[arg(default_value = input::STDIN, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// File with the steps under `transforms` [env: DRYRIG_CONFIG]
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Also write warnings and errors here, as JSON if the name ends in .json [env: DRYRIG_REPORT]
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    target: flags::Target,
    #[command(flatten)]
    steps: StepFlags,
    #[command(flatten)]
    destination: Destination,
}

impl Args {
    /// The file that keeps this run's messages, whether it succeeds or not.
    pub fn report(&self, disk: &Disk) -> Option<PathBuf> {
        or_setting(self.report.clone(), "REPORT", disk)
    }
}

fn or_setting(flag: Option<PathBuf>, name: &str, disk: &Disk) -> Option<PathBuf> {
    flag.or_else(|| disk.setting(name).map(|setting| setting.value.into()))
}

pub fn run(args: Args, disk: &Disk, diagnostics: &mut Diagnostics) -> Result<Outcome, Failed> {
    let mut cluster = args.target.resolve(disk, diagnostics)?;
    let (format, mut sources) = (
        args.destination.format(),
        disk.sources(&args.inputs, diagnostics)?,
    );
    let may_cut = sources.len() == 1 && matches!(format, Some(ManifestFormat::Yaml));
    let long_stream = sources.pop_if(|source| may_cut && piecewise::suits(source));
    let Input {
        mut objects,
        is_krm,
        function_config,
    } = read(sources, diagnostics)?;
    let (app, function_config) = match function_config {
        Some(app) if app.is("dryrig", "App") => (Some(app), None),
        other => (None, other),
    };
    let mut configs = Vec::from_iter(
        function_config.map(|config| (config.body().clone(), config.origin().clone())),
    );
    if let Some(path) = or_setting(args.config, "CONFIG", disk) {
        configs.push(read_config(&path, disk, diagnostics)?);
    }
    let mut steps = configure(configs, &mut cluster, disk, diagnostics)?;
    if let Some(app) = app {
        steps.add(render_function_config(app, &cluster, disk, diagnostics)?);
    }
    args.steps
        .include_in(&mut steps, &cluster, disk, diagnostics);
    if let Some(source) = long_stream {
        if let Some(parts) = piecewise::run(&source, &steps, steps::context(&cluster, disk)) {
            return Ok(Outcome::success_in_parts(
                parts.into_iter().map(Into::into).collect(),
            ));
        }
        objects = read(vec![source], diagnostics)?.objects;
    }
    // Helm alone sends nothing on purpose. Under Argo CD it means that the command before this one failed.
    let may_stay_empty = objects.is_empty() && !steps.adds_objects() && !disk.is_under_argo_cd();
    if !may_stay_empty {
        steps.run(&mut objects, steps::context(&cluster, disk), diagnostics)?;
    }
    match format {
        None if is_krm => Err(diagnostics.fail(Diagnostic::error(
            Code::UNSORTED,
            "a KRM function answers on stdout, not in --out-dir",
        ))),
        Some(_) if objects.is_empty() && !may_stay_empty => {
            Err(diagnostics.fail(destination::no_objects()))
        }
        Some(ManifestFormat::Yaml) if is_krm => {
            Ok(Outcome::success(yaml::to_yaml(&krm::reply(objects))))
        }
        Some(ManifestFormat::Json) if is_krm => {
            Ok(Outcome::success(format!("{:#}\n", krm::reply(objects))))
        }
        Some(ManifestFormat::Yaml) if may_stay_empty => Ok(Outcome::success(NOTHING.into())),
        Some(format) if may_stay_empty => Ok(Outcome::success(format.print(&[]))),
        _ => args
            .destination
            .deliver(objects, cluster.namespace.as_deref(), disk, diagnostics),
    }
}

fn render_function_config(
    mut app: Object,
    cluster: &Cluster,
    disk: &Disk,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    // kustomize needs these to run the function, and an App has no use for them.
    app.body_mut().take_at("metadata.annotations");
    let transform::Context {
        namespace,
        kube_version,
        crds,
        loader,
    } = steps::context(cluster, disk);
    let context = render::Context {
        namespace,
        kube_version,
        crds,
        live: &[],
        loader,
    };
    Ok(render::render(&[app], context, diagnostics)?.objects)
}

#[derive(Default)]
struct Input {
    objects: Vec<Object>,
    is_krm: bool,
    function_config: Option<Object>,
}

fn read(sources: Vec<Source>, diagnostics: &mut Diagnostics) -> Result<Input, Failed> {
    let documents: Vec<Parsed> = sources
        .into_iter()
        .flat_map(|source| yaml::read(source, diagnostics).unwrap_or_default())
        .collect();
    let (mut input, count) = (Input::default(), documents.len());
    for parsed in documents {
        let read = if !krm::is_resource_list(&parsed.value) {
            object::from_parsed(parsed)
        } else if count > 1 {
            Err(Origin::new(parsed.document).error(
                Code::UNSORTED,
                &FieldPath::of("kind"),
                "a ResourceList must be the only input",
            ))
        } else {
            krm::read(parsed).map(|krm::Call { items, config }| {
                (input.is_krm, input.function_config) = (true, config);
                items
            })
        };
        input.objects.extend(
            read.map_err(|problem| diagnostics.push(problem))
                .unwrap_or_default(),
        );
    }
    diagnostics.check().map(|()| input)
}

fn read_config(
    path: &Path,
    disk: &Disk,
    diagnostics: &mut Diagnostics,
) -> Result<(Value, Origin), Failed> {
    let source = disk
        .read_file(path)
        .map_err(|problem| diagnostics.fail(problem))?;
    match <[Parsed; 1]>::try_from(yaml::read(source, diagnostics)?) {
        Ok([Parsed { document, value }]) => Ok((value, Origin::new(document))),
        Err(documents) => {
            let message = format!(
                "a config is one YAML document, and this file has {}",
                documents.len()
            );
            Err(diagnostics.fail(
                Diagnostic::error(Code::UNSORTED, message).in_file(path.display().to_string()),
            ))
        }
    }
}

/// The steps of these configs, whose settings fill in what flags and the environment left open. Later configs win.
fn configure(
    configs: Vec<(Value, Origin)>,
    cluster: &mut Cluster,
    disk: &Disk,
    diagnostics: &mut Diagnostics,
) -> Result<Steps, Failed> {
    let configs = configs
        .iter()
        .map(|(value, written)| StepSettings::read(value, written, diagnostics));
    let configs: Vec<(StepSettings, Origin)> = configs.collect::<Result<_, _>>()?;
    for (
        StepSettings {
            namespace,
            kube_version,
            ..
        },
        written,
    ) in configs.iter().rev()
    {
        let mut refuse = |key: &str, cause: String| {
            diagnostics.fail(written.error(Code::UNSORTED, &FieldPath::of(key), cause))
        };
        let verdict = namespace.as_deref().map_or(Ok(()), syntax::dns_label);
        verdict.map_err(|rule| refuse("namespace", format!("a namespace {rule}")))?;
        let release = kube_version
            .as_deref()
            .map(str::parse)
            .transpose()
            .map_err(|cause| refuse("kubeVersion", cause))?;
        cluster.kube_version = cluster.kube_version.or(release);
        cluster.namespace = cluster.namespace.take().or_else(|| namespace.clone());
    }
    let mut steps = Steps::default();
    for (StepSettings { mut transforms, .. }, written) in configs {
        let file = written
            .document()
            .map_or("", |document| document.input().name());
        let folder = Path::new(file).parent().unwrap_or(Path::new(""));
        let added: Vec<PathBuf> = transforms
            .add
            .drain(..)
            .map(|path| folder.join(path))
            .collect();
        steps::add(&added, &mut steps, cluster, disk, diagnostics);
        steps.include(
            &transforms,
            &written.inside(&FieldPath::of("transforms")),
            disk,
            diagnostics,
        );
    }
    Ok(steps)
}
