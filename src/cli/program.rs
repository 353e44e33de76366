//! The program's arguments, and its way from them to an exit status.

use std::panic;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use super::disk::Disk;
use super::input::STDIN;
use super::invocation::Invocation;
use super::output::{self, Outcome};
use super::repository::Repository;
use super::{
    build, check_chart, codes, diff, explain, huge_pages, import, init, man, overview, plan,
    post_render, render, script, snapshot, upgrade, validate,
};
use crate::config::{self, RepositorySettings};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, OrReport, Policy};

/// Validate, compare, build and render Kubernetes manifests with no cluster.
#[derive(Parser)]
#[command(name = "dryrig", version, max_term_width = 120, after_help = CLOSING_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// For untrusted input: use no file outside this folder, and hide environment variables from configs [env: DRYRIG_CONFINE]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Confinement")]
    confine: Option<PathBuf>,
    #[command(flatten)]
    problems: ProblemFlags,
}

// These may stand both before and after the command. As global flags, the later ones would replace the earlier.
#[derive(clap::Args)]
struct ProblemFlags {
    /// Do not report the problems with this code; may be repeated [env: DRYRIG_ALLOW]
    #[arg(
        long,
        value_name = "CODE",
        value_delimiter = ',',
        help_heading = "Problems"
    )]
    allow: Vec<String>,
    /// Make the problems with this code errors; may be repeated [env: DRYRIG_DENY]
    #[arg(
        long,
        value_name = "CODE",
        value_delimiter = ',',
        help_heading = "Problems"
    )]
    deny: Vec<String>,
}

const CLOSING_HELP: &str = "Example:
  dryrig validate .
  dryrig diff . --base main
  dryrig init --image registry.example.com/shop:1.0 --port 8080

Exit status: 0 for success, 1 when a check finds something, 2 for any error.";

#[derive(Subcommand)]
enum Command {
    Build(Box<build::Args>),
    Render(Box<render::Args>),
    Init(Box<init::Args>),
    Import(Box<import::Args>),
    PostRender(Box<post_render::Args>),
    Upgrade(Box<upgrade::Args>),
    Diff(Box<diff::Args>),
    Validate(Box<validate::Args>),
    Plan(Box<plan::Args>),
    Snapshot(Box<snapshot::Args>),
    Script(Box<script::Args>),
    CheckChart(Box<check_chart::Args>),
    Explain(explain::Args),
    /// Print the JSON Schema of dryrig.yaml, for completion in editors
    #[command(after_help = "Example:\n  dryrig schema > dryrig.schema.json")]
    Schema {
        /// Print the schema of a repository's settings file, .dryrig.yaml, instead
        #[arg(long)]
        settings: bool,
    },
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  dryrig completions bash > dryrig.bash")]
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
    Man(man::Args),
}

/// Runs the command line. Not part of the library's API.
pub fn main() -> ExitCode {
    huge_pages::allow(false);
    let cli = parse_arguments().unwrap_or_else(|error| error.exit());
    huge_pages::allow(cli.command.has_large_heap());
    panic::set_hook(Box::new(report_panic));
    let disk = match Disk::new(cli.confine) {
        Ok(disk) => disk,
        Err(problem) => {
            output::print_messages(&[problem]);
            return ExitCode::from(output::EXIT_ERROR);
        }
    };
    let report = match &cli.command {
        Command::PostRender(args) => args.report(&disk),
        _ => None,
    };
    let mut diagnostics = Diagnostics::default();
    let invocation = match shared_settings(&cli.command, cli.problems, &disk, &mut diagnostics) {
        Ok((policy, repository)) => Invocation {
            disk,
            policy,
            repository,
        },
        Err(Failed) => return output::finish(Err(Failed), report.as_deref(), &disk, diagnostics),
    };
    let attempt = panic::AssertUnwindSafe(|| run(cli.command, &invocation, &mut diagnostics));
    let outcome = panic::catch_unwind(attempt).unwrap_or(Err(Failed));
    diagnostics.extend(invocation.disk.take_notes());
    invocation.policy.judge_messages(&mut diagnostics);
    output::finish(outcome, report.as_deref(), &invocation.disk, diagnostics)
}

fn grammar() -> clap::Command {
    Cli::command().mut_subcommands(ProblemFlags::augment_args)
}

fn parse_arguments() -> Result<Cli, clap::Error> {
    // The grouped help takes time to lay out, so only a run that ends in help or an error gets it.
    let matches = grammar()
        .try_get_matches()
        .or_else(|_| overview::with_groups(grammar()).try_get_matches())?;
    let mut cli = Cli::from_arg_matches(&matches)?;
    if let Some((_, after_command)) = matches.subcommand() {
        let later = ProblemFlags::from_arg_matches(after_command)?;
        cli.problems.allow.extend(later.allow);
        cli.problems.deny.extend(later.deny);
    }
    Ok(cli)
}

impl Command {
    fn has_large_heap(&self) -> bool {
        !matches!(self, Self::Build(_) | Self::PostRender(_))
    }

    /// The path whose repository's settings apply, if the command takes any.
    fn first_input(&self) -> Option<&Path> {
        let paths = match self {
            Self::Build(args) => &args.paths,
            Self::Render(args) => &args.configs,
            Self::Import(args) => &args.inputs,
            Self::Upgrade(args) => &args.inputs,
            Self::Validate(args) => &args.inputs,
            Self::Snapshot(args) => &args.inputs,
            Self::Script(args) => args.paths(),
            Self::Diff(args) => &args.inputs.desired,
            Self::Plan(args) => &args.inputs.desired,
            // As a filter it runs wherever Helm happens to be started, which says nothing about the stream.
            Self::PostRender(args) if args.inputs != [Path::new(STDIN)] => &args.inputs,
            _ => return None,
        };
        paths.first().map(PathBuf::as_path)
    }
}

fn shared_settings(
    command: &Command,
    flags: ProblemFlags,
    disk: &Disk,
    diagnostics: &mut Diagnostics,
) -> Result<(Policy, Repository), Failed> {
    let repository = match command.first_input() {
        Some(path) => Repository::around(path, disk, diagnostics)?,
        None => Repository::default(),
    };
    let policy = policy(flags, &repository.settings, disk).or_report(diagnostics)?;
    Ok((policy, repository))
}

/// Where they disagree about a code, a flag wins over a variable, and that over the repository's settings.
fn policy(
    flags: ProblemFlags,
    settings: &RepositorySettings,
    disk: &Disk,
) -> Result<Policy, Diagnostic> {
    let mut allowed = settings.allow.clone();
    let mut denied = settings.deny.clone();
    let variables = ProblemFlags {
        allow: disk.listed_setting("ALLOW"),
        deny: disk.listed_setting("DENY"),
    };
    for stronger in [variables, flags] {
        allowed.retain(|code| !stronger.deny.contains(code));
        denied.retain(|code| !stronger.allow.contains(code));
        allowed.extend(stronger.allow);
        denied.extend(stronger.deny);
    }
    if allowed.is_empty() && denied.is_empty() {
        return Ok(Policy::default());
    }
    explain::code_book().policy(&allowed, &denied)
}

fn report_panic(info: &panic::PanicHookInfo<'_>) {
    let message = format!("internal error, please report it: {info}");
    output::print_messages(&[Diagnostic::error(codes::INTERNAL_ERROR, message)]);
}

fn run(
    command: Command,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    match command {
        Command::Build(args) => build::run(*args, invocation, diagnostics),
        Command::Render(args) => render::run(*args, invocation, diagnostics),
        Command::PostRender(args) => post_render::run(*args, invocation, diagnostics),
        Command::Init(args) => init::run(*args, invocation, diagnostics),
        Command::Import(args) => import::run(*args, invocation, diagnostics),
        Command::Upgrade(args) => upgrade::run(*args, invocation, diagnostics),
        Command::Diff(args) => diff::run(*args, invocation, diagnostics),
        Command::Validate(args) => validate::run(*args, invocation, diagnostics),
        Command::Plan(args) => plan::run(*args, invocation, diagnostics),
        Command::Snapshot(args) => snapshot::run(*args, invocation, diagnostics),
        Command::Script(args) => script::run(*args, invocation, diagnostics),
        Command::CheckChart(args) => check_chart::run(*args, &invocation.disk, diagnostics),
        Command::Explain(args) => explain::run(args, diagnostics),
        Command::Man(args) => man::run(args, grammar(), diagnostics),
        Command::Schema { settings } => {
            let schema = if settings {
                RepositorySettings::json_schema()
            } else {
                config::json_schema()
            };
            Ok(Outcome::success(format!("{schema:#}\n")))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut grammar(), "dryrig", &mut script);
            Ok(Outcome::success(
                String::from_utf8_lossy(&script).into_owned(),
            ))
        }
    }
}
