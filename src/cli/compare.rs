//! The flags and inputs that `diff` and `plan` share.

use std::path::PathBuf;

use clap::ValueEnum;

use super::disk::Disk;
use super::flags::{Cluster, Target};
use super::input;
use super::render::{self, Desired};
use crate::config;
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::drift::{self, Comparison, Mode, Rule};
use crate::kube::selector::Selector;
use crate::object::{self, Object};

#[derive(clap::Args)]
#[group(id = "compare")]
pub struct Args {
    /// Manifests or dryrig/v1 Apps: files, folders, or - for standard input
    #[arg(default_value = input::STDIN)]
    desired: Vec<PathBuf>,
    /// Output of `kubectl get -o yaml --show-managed-fields`, or a folder of it; may be repeated
    #[arg(long, required = true, value_name = "DUMP")]
    live: Vec<PathBuf>,
    /// What counts as a change
    #[arg(long, value_enum, default_value_t)]
    mode: ModeFlag,
    /// The manager that deploys these objects; with none, the usual deployers are recognised [env: DRYRIG_FIELD_MANAGER]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    field_manager: Option<String>,
    /// The manifests deployed last, or the dumped Helm release Secret that holds them; may be repeated
    #[arg(long, value_name = "PATH")]
    previous: Vec<PathBuf>,
    /// Labels of the app's live objects; those that are no longer wanted are extra
    #[arg(short = 'l', long, value_parser = parse_selector)]
    selector: Option<Selector>,
    /// Leave the field at this JSON pointer as it is live; may be repeated
    #[arg(long, value_name = "[KIND[/NAME]:]POINTER", value_parser = Rule::for_pointer)]
    ignore: Vec<Rule>,
    /// Leave this field manager's fields as they are live; may be repeated
    #[arg(long, value_name = "[KIND[/NAME]:]MANAGER", value_parser = Rule::for_manager)]
    ignore_manager: Vec<Rule>,
    /// Ignore rules from a dryrig App, an Argo CD Application, a Flux object, or a file of just the rules; may be repeated
    #[arg(short, long, value_name = "FILE")]
    config: Vec<PathBuf>,
    /// Print the values of Secrets instead of masking them
    #[arg(long)]
    pub show_secrets: bool,
    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum ModeFlag {
    /// Also edits made by hand, but not what controllers own
    #[default]
    Drift,
    /// Exactly what a forced server-side apply would change
    Apply,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum ReportFormat {
    #[default]
    Text,
    /// For a pull request
    Markdown,
    Json,
}

/// Everything that the flags name, read.
pub struct Inputs {
    pub desired: Vec<Object>,
    pub cluster: Cluster,
    live: Vec<Object>,
    previous: Option<Vec<Object>>,
    mode: Mode,
    field_manager: Option<String>,
    selector: Option<Selector>,
    ignored: Vec<Rule>,
}

/// An empty variable in a script must not make every live object extra.
fn parse_selector(text: &str) -> Result<Selector, String> {
    text.parse().and_then(|selector: Selector| {
        if selector.is_empty() {
            Err("the selector is empty".into())
        } else {
            Ok(selector)
        }
    })
}

impl Args {
    pub fn read(self, disk: &Disk, diagnostics: &mut Diagnostics) -> Result<Inputs, Failed> {
        let mut cluster = self.target.resolve(disk, diagnostics)?;
        let dumps = disk.sources(&self.live, diagnostics)?;
        for dump in dumps
            .iter()
            .filter(|dump| dump.bytes().trim_ascii().is_empty())
        {
            let problem = Diagnostic::warning(
                Code::UNSORTED,
                "this dump is empty; if kubectl failed, objects will wrongly count as missing",
            );
            diagnostics.push(problem.in_file(dump.name()));
        }
        let live = object::read_all(dumps, diagnostics);
        let desired = render::desired_given(
            &self.desired,
            &cluster,
            live.as_deref().unwrap_or_default(),
            disk,
            diagnostics,
        );
        let (
            live,
            Desired {
                objects: desired,
                namespace,
                drift: mut settings,
                kube_version,
            },
        ) = (live?, desired?);
        cluster.namespace = cluster.namespace.or(namespace);
        cluster.kube_version = cluster.kube_version.or(kube_version);
        for source in disk.sources(&self.config, diagnostics)? {
            settings.extend(config::read_drift_settings(source, diagnostics)?);
        }
        let mut ignored = [self.ignore, self.ignore_manager].concat();
        ignored.extend(
            settings
                .iter()
                .flat_map(|(settings, written)| settings.rules(written, diagnostics)),
        );
        diagnostics.check()?;
        let configured = || {
            settings
                .into_iter()
                .find_map(|(settings, _)| settings.field_manager)
        };
        let previous = (!self.previous.is_empty())
            .then(|| drift::read_previous(disk.objects(&self.previous, diagnostics)?, diagnostics));
        Ok(Inputs {
            desired,
            cluster,
            live,
            previous: previous.transpose()?,
            mode: if matches!(self.mode, ModeFlag::Apply) {
                Mode::Apply
            } else {
                Mode::Drift
            },
            field_manager: self
                .field_manager
                .or_else(|| Some(disk.setting("FIELD_MANAGER")?.value))
                .or_else(configured),
            selector: self.selector,
            ignored,
        })
    }
}

impl Inputs {
    pub fn comparison(&self) -> Comparison<'_> {
        Comparison {
            desired: &self.desired,
            live: &self.live,
            previous: self.previous.as_deref(),
            crds: &self.cluster.crds,
            namespace: self.cluster.namespace.as_deref(),
            mode: self.mode,
            field_manager: self.field_manager.as_deref(),
            selector: self.selector.as_ref(),
            ignored: &self.ignored,
        }
    }
}
