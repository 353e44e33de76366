//! The flags and inputs that `diff` and `plan` share.

use std::path::PathBuf;

use clap::ValueEnum;

use super::flags::{EnvironmentFlag, TargetFlags, WatchFlag};
use super::folder_flags::FolderFlags;
use super::folders::search_note;
use super::follow::FollowFlags;
use super::invocation::Invocation;
use super::steps::StepFlags;
use super::{input, output};
use crate::diagnostic::{Diagnostics, Failed};
use crate::drift::{IgnoreRule, Mode};
use crate::kube::selector::Selector;
use crate::path::FieldPath;
use crate::pipeline::gather::Templates;
use crate::pipeline::{CompareInputs, CompareRequest, Request};
use crate::report::markdown;

#[derive(clap::Args)]
#[group(id = "compare")]
pub struct CompareFlags {
    /// Manifests, Apps, kustomizations or charts: files, folders, or - for standard input
    #[arg(default_value = input::STDIN)]
    pub desired: Vec<PathBuf>,
    /// A folder from `dryrig script dump`, or output of `kubectl get -o yaml --show-managed-fields`; may be repeated
    #[arg(long, required = true, value_name = "DUMP")]
    live: Vec<PathBuf>,
    /// What counts as a change
    #[arg(long, value_enum, default_value_t)]
    mode: ModeFlag,
    /// The field manager that applies these objects; by default, the usual deploy tools are recognised [env: DRYRIG_FIELD_MANAGER]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    field_manager: Option<String>,
    /// The manifests that were deployed last, or a dump of the Secret in which Helm keeps them; may be repeated
    #[arg(long, value_name = "PATH")]
    previous: Vec<PathBuf>,
    /// A label selector for the app's live objects; a match that the input lacks is reported as extra
    #[arg(short = 'l', long, value_parser = Selector::parse_narrowing)]
    selector: Option<Selector>,
    /// Accept the live value of the field at this JSON pointer, such as /spec/replicas; may be repeated
    #[arg(long, value_name = "[KIND[/NAME]:]POINTER", value_parser = IgnoreRule::for_pointer)]
    ignore: Vec<IgnoreRule>,
    /// Accept the live values of the fields that this field manager has set; may be repeated
    #[arg(long, value_name = "[KIND[/NAME]:]MANAGER", value_parser = IgnoreRule::for_manager)]
    ignore_manager: Vec<IgnoreRule>,
    /// Read ignore rules from this file, which may also be an App, an Argo CD Application or a Flux object; may be repeated
    #[arg(short, long, value_name = "FILE")]
    config: Vec<PathBuf>,
    /// Print the values of Secrets instead of masking them
    #[arg(long)]
    pub show_secrets: bool,
    #[command(flatten)]
    pub environment: EnvironmentFlag,
    #[command(flatten)]
    pub watch: WatchFlag,
    #[command(flatten)]
    pub target: TargetFlags,
    #[command(flatten)]
    pub folders: FolderFlags,
    #[command(flatten)]
    pub following: FollowFlags,
}

/// What a diff reports beyond the input's own objects.
#[derive(Clone, Copy, Default, clap::Args)]
pub struct Reach {
    /// Also list the live objects that nothing in the input accounts for
    #[arg(long)]
    unmanaged: bool,
    /// List the fields that are not compared because a controller owns them, instead of counting them
    #[arg(long)]
    show_controller_fields: bool,
}

#[derive(clap::Args)]
pub struct SizeFlag {
    /// Size limit of a Markdown report, at least 2000; objects that do not fit are only named
    #[arg(long, value_name = "CHARACTERS", default_value_t = markdown::USUAL_SIZE, value_parser = parse_size)]
    pub max_size: usize,
}

fn parse_size(text: &str) -> Result<usize, String> {
    let size = text
        .parse()
        .ok()
        .filter(|size| *size >= markdown::SMALLEST_SIZE);
    size.ok_or_else(|| format!("expected a number of at least {}", markdown::SMALLEST_SIZE))
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum ModeFlag {
    /// What an apply would change, and also edits made by hand, but not fields that controllers own
    #[default]
    Drift,
    /// Exactly what a forced server-side apply would change
    Apply,
}

impl CompareFlags {
    /// The inputs stay until the process ends, since freeing a large dump would take longer than comparing it.
    pub fn load(
        self,
        reach: Reach,
        invocation: &Invocation,
        diagnostics: &mut Diagnostics,
    ) -> Result<&'static CompareInputs, Failed> {
        let disk = &invocation.disk;
        let from_environment = || disk.setting("FIELD_MANAGER").map(|setting| setting.value);
        let target = self.target.read(&self.live, invocation, diagnostics)?;
        let reader = self
            .folders
            .reader(&target, invocation)
            .following(&self.following);
        let desired = reader.inputs(&self.desired, Templates::Refuse, diagnostics)?;
        let previous = reader.further_sources(&self.previous, diagnostics)?;
        diagnostics.extend(search_note(&desired.folders.coverage));
        let repository = &invocation.repository;
        let request = Request {
            environment: self.environment.read(disk, diagnostics)?,
            watch: self.watch.choice,
            target,
            inputs: desired.named,
            folders: desired.folders,
            steps: StepFlags::of_environment(disk, diagnostics)?,
            compare: CompareRequest {
                mode: match self.mode {
                    ModeFlag::Drift => Mode::Drift,
                    ModeFlag::Apply => Mode::Apply,
                },
                field_manager: self.field_manager.or_else(from_environment),
                previous,
                usual_settings: Some((
                    repository.settings.drift.clone(),
                    repository.origin.inside(&FieldPath::of("drift")),
                )),
                selector: self.selector,
                ignored: [self.ignore, self.ignore_manager].concat(),
                settings: disk.sources(&self.config, diagnostics)?,
                shows_secrets: self.show_secrets,
                finds_unmanaged: reach.unmanaged,
                lists_left_fields: reach.show_controller_fields,
            },
            ..invocation.request()
        };
        Ok(output::never_freed(CompareInputs::load(
            request,
            disk,
            diagnostics,
        )?))
    }
}
