//! `dryrig diff`.

use clap::{ArgGroup, ValueEnum};

use super::compare::{CompareFlags, Reach, SizeFlag};
use super::invocation::Invocation;
use super::output::{self, Outcome};
use super::review::review;
use crate::diagnostic::{Diagnostics, Failed};
use crate::pipeline;
use crate::report::drift::{self, PatchType};
use crate::report::{self, html, json_text, markdown, terminal};

const EXAMPLE: &str = "Example:
  dryrig diff . --base main --follow
  dryrig script dump overlays/prod | sh
  dryrig diff overlays/prod --live .live

Exit status: 0 if nothing differs, 1 if something does or may, 2 for any error.";

/// These say how to compare with a cluster.
const LIVE_FLAGS: [&str; 10] = [
    "unmanaged",
    "show_controller_fields",
    "mode",
    "field_manager",
    "previous",
    "selector",
    "ignore",
    "ignore_manager",
    "config",
    "patch_type",
];
const WHOLE_REPORT: &str = "`-o html` gives all of it.";

/// Compare manifests with a git revision, or with a dump of a cluster
#[derive(clap::Args)]
#[command(
    after_help = EXAMPLE,
    mut_arg("live", |flag| flag.required(false)),
    group = ArgGroup::new("other_side").args(["base", "live"]).required(true),
)]
pub struct Args {
    /// What to compare with: a git revision, or an older copy of the input. `main...` is where this branch left main
    #[arg(long, value_name = "REV_OR_PATH", conflicts_with_all = LIVE_FLAGS, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    base: Option<String>,
    #[command(flatten)]
    pub inputs: CompareFlags,
    #[command(flatten)]
    reach: Reach,
    /// Format of the report
    #[arg(short, long, value_enum, value_name = "FORMAT", default_value_t)]
    output: DiffFormat,
    #[command(flatten)]
    size: SizeFlag,
    /// Format of the patches in the JSON report
    #[arg(long, value_enum, value_name = "TYPE", default_value_t)]
    patch_type: PatchFlag,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum DiffFormat {
    #[default]
    Text,
    /// For a comment on a pull request
    Markdown,
    /// One page with the whole report
    Html,
    Json,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum PatchFlag {
    /// RFC 7386
    #[default]
    Merge,
    /// RFC 6902
    Json,
    /// A strategic merge patch; custom resources get a merge patch
    Strategic,
}

pub fn run(
    args: Args,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    let colour = output::stdout_takes_colour();
    let max_size = args.size.max_size;
    if let Some(base) = &args.base {
        let reviewed = review(args.inputs, base, invocation, diagnostics)?;
        let outline = || report::review::outline(&reviewed);
        let text = match args.output {
            DiffFormat::Text => terminal::text(&outline(), colour),
            DiffFormat::Markdown => markdown::fitted(&outline(), max_size, WHOLE_REPORT),
            DiffFormat::Html => html::page(&outline()),
            DiffFormat::Json => json_text(&report::review::json(&reviewed)),
        };
        return Ok(Outcome::of_check(
            text,
            reviewed.review.differs() || reviewed.review.may_differ(),
        ));
    }
    let inputs = args.inputs.load(args.reach, invocation, diagnostics)?;
    let found = pipeline::diff(inputs, diagnostics)?;
    let patch_type = match args.patch_type {
        PatchFlag::Merge => PatchType::Merge,
        PatchFlag::Json => PatchType::Json,
        PatchFlag::Strategic => PatchType::Strategic,
    };
    let text = match args.output {
        DiffFormat::Text => drift::text(&found, colour),
        DiffFormat::Markdown => markdown::fitted(&drift::outline(&found), max_size, WHOLE_REPORT),
        DiffFormat::Html => html::page(&drift::outline(&found)),
        DiffFormat::Json => json_text(&drift::json(&found, patch_type)),
    };
    Ok(Outcome::of_check(text, found.found()))
}
