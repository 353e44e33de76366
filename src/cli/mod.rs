//! Arguments and I/O. Everything else in the crate is pure.

mod compare;
mod destination;
mod diff;
mod files;
mod flags;
mod input;
mod out_dir;
mod output;
mod plan;
mod post_render;
mod render;
mod snapshot;
mod steps;
mod upgrade;
mod validate;

use std::panic;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use output::Outcome;

/// Render, post-render, upgrade, validate and diff Kubernetes manifests with no cluster.
#[derive(Parser)]
#[command(name = "dryrig", version, max_term_width = 120, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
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
    let command = Cli::parse().command;
    // The YAML scanner's panic is caught and reported with its place; any other is reported below.
    panic::set_hook(Box::new(|info| {
        if !info
            .location()
            .is_some_and(|location| location.file().contains("libyaml"))
        {
            output::print_messages(&[Diagnostic::error(
                Code::UNSORTED,
                format!("internal error, please report it: {info}"),
            )]);
        }
    }));
    let mut diagnostics = Diagnostics::default();
    let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| run(command, &mut diagnostics)));
    output::finish(outcome.unwrap_or(Err(Failed)), &diagnostics)
}

fn run(command: Command, diagnostics: &mut Diagnostics) -> Result<Outcome, Failed> {
    match command {
        Command::Render(args) => render::run(*args, diagnostics),
        Command::PostRender(args) => {
            // Huge pages pay for the large heaps of other commands. Here they would add half again to the memory.
            #[cfg(target_os = "linux")]
            let _ = rustix::thread::disable_transparent_huge_pages(true);
            post_render::run(*args, diagnostics)
        }
        Command::Upgrade(args) => upgrade::run(*args, diagnostics),
        Command::Diff(args) => diff::run(*args, diagnostics),
        Command::Validate(args) => validate::run(*args, diagnostics),
        Command::Plan(args) => plan::run(*args, diagnostics),
        Command::Snapshot(args) => snapshot::run(*args, diagnostics),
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
