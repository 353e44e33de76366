//! Arguments and I/O. Everything else in the crate is pure.

mod check_chart;
pub mod codes;
mod compare;
mod confine;
mod destination;
mod diff;
mod disk;
mod failure;
mod files;
mod flags;
mod identity;
mod input;
mod out_dir;
mod output;
mod plan;
mod post_render;
mod render;
mod report_file;
mod snapshot;
mod steps;
mod transaction;
mod upgrade;
mod validate;
mod workspace;
mod writes;

use std::panic;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use disk::Disk;
use output::Outcome;

/// Render, post-render, upgrade, validate and diff Kubernetes manifests with no cluster.
#[derive(Parser)]
#[command(name = "dryrig", version, max_term_width = 120, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// For inputs that are not trusted: keep every path inside this folder, and hide variables from configs [env: DRYRIG_CONFINE]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Confinement")]
    confine: Option<PathBuf>,
}

const EXIT_STATUS: &str =
    "Exit status: 0 for success, 1 when a check finds something, 2 for any error.";

#[derive(Subcommand)]
enum Command {
    Render(Box<render::Args>),
    PostRender(Box<post_render::Args>),
    Upgrade(Box<upgrade::Args>),
    Diff(Box<diff::Args>),
    Validate(Box<validate::Args>),
    Plan(Box<plan::Args>),
    Snapshot(Box<snapshot::Args>),
    CheckChart(Box<check_chart::Args>),
    /// Print the config's JSON Schema, for completion in editors
    #[command(after_help = "Example:\n  dryrig schema > dryrig.schema.json")]
    Schema,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  dryrig completions bash > dryrig.bash")]
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}

/// Runs the command line. Not part of the library's API.
pub fn main() -> ExitCode {
    let Cli { command, confine } = Cli::parse();
    panic::set_hook(Box::new(report_panic));
    let disk = match Disk::new(confine) {
        Ok(disk) => disk,
        Err(problem) => {
            output::print_messages(&[problem]);
            return ExitCode::from(output::EXIT_ERROR);
        }
    };
    let report = match &command {
        Command::PostRender(args) => args.report(&disk),
        _ => None,
    };
    let mut diagnostics = Diagnostics::default();
    let attempt = panic::AssertUnwindSafe(|| run(command, &disk, &mut diagnostics));
    let outcome = panic::catch_unwind(attempt).unwrap_or(Err(Failed));
    diagnostics.extend(disk.take_notes());
    output::finish(outcome, report.as_deref(), &disk, diagnostics)
}

fn report_panic(info: &panic::PanicHookInfo<'_>) {
    // The YAML scanner's panic is caught, and reported with its place in the input.
    let is_scanners = info
        .location()
        .is_some_and(|location| location.file().contains("libyaml"));
    if !is_scanners {
        let message = format!("internal error, please report it: {info}");
        output::print_messages(&[Diagnostic::error(codes::INTERNAL_ERROR, message)]);
    }
}

fn run(command: Command, disk: &Disk, diagnostics: &mut Diagnostics) -> Result<Outcome, Failed> {
    match command {
        Command::Render(args) => render::run(*args, disk, diagnostics),
        Command::PostRender(args) => {
            // Huge pages pay for the large heaps of other commands. Here they would add half again to the memory.
            #[cfg(target_os = "linux")]
            rustix::thread::disable_transparent_huge_pages(true).ok();
            post_render::run(*args, disk, diagnostics)
        }
        Command::Upgrade(args) => upgrade::run(*args, disk, diagnostics),
        Command::Diff(args) => diff::run(*args, disk, diagnostics),
        Command::Validate(args) => validate::run(*args, disk, diagnostics),
        Command::Plan(args) => plan::run(*args, disk, diagnostics),
        Command::Snapshot(args) => snapshot::run(*args, disk, diagnostics),
        Command::CheckChart(args) => check_chart::run(*args, disk, diagnostics),
        Command::Schema => Ok(Outcome::success(format!(
            "{:#}\n",
            crate::config::json_schema()
        ))),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "dryrig", &mut script);
            Ok(Outcome::success(
                String::from_utf8_lossy(&script).into_owned(),
            ))
        }
    }
}
