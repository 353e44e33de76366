//! `dryrig man`.

use std::io;
use std::path::PathBuf;

use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use super::codes;
use super::files::{Access, NewFile};
use super::output::Outcome;
use super::overview::{Entry, GROUPS};
use super::writes::Writes;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, OrReport};

const PROGRAM: &str = "dryrig";
const PROGRAM_AND_VERSION: &str = concat!("dryrig ", env!("CARGO_PKG_VERSION"));

/// Write a man page for each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  dryrig man --out-dir ~/.local/share/man/man1")]
pub struct Args {
    /// Folder for the pages; earlier pages of dryrig are replaced, and other files stay
    #[arg(long, value_name = "DIR")]
    out_dir: PathBuf,
}

pub fn run(
    args: Args,
    program: clap::Command,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    let mut files = Vec::new();
    for command in with_subcommands(&program) {
        let content = page(command)
            .map_err(cannot_render)
            .or_report(diagnostics)?;
        let path = args.out_dir.join(format!("{}.1", page_name(command)));
        files.push(NewFile::new(path, content, Access::Usual));
    }
    let writes = Writes::Files {
        changed: files,
        current: Vec::new(),
    };
    Ok(Outcome::success(String::new()).writing(writes))
}

fn cannot_render(error: io::Error) -> Diagnostic {
    let message = format!("cannot render a man page: {error}");
    Diagnostic::error(codes::INTERNAL_ERROR, message)
}

/// A command and all the commands below it.
fn with_subcommands(command: &clap::Command) -> Vec<&clap::Command> {
    let mut commands = vec![command];
    commands.extend(command.get_subcommands().flat_map(with_subcommands));
    commands
}

/// Such as `dryrig-script-dump`.
fn page_name(command: &clap::Command) -> &str {
    command.get_display_name().unwrap_or(command.get_name())
}

fn page(command: &clap::Command) -> io::Result<Vec<u8>> {
    let is_program = command.get_name() == PROGRAM;
    // clap_mangen's own synopsis would list every flag, and without its value.
    let usage = command.clone().render_usage().to_string();
    let synopsis = usage.trim_start_matches("Usage: ").to_owned();
    let man = Man::new(command.clone().override_usage(synopsis))
        .title(page_name(command).to_uppercase())
        // An empty argument would be dropped, and the later ones would move up. A date would make each build differ.
        .date(r"\&")
        .source(PROGRAM_AND_VERSION)
        .manual("User Commands");
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    // A flag that is hyphenated at the end of a line cannot be searched for or copied.
    page.extend_from_slice(b".nr HY 0\n.nh\n.ad l\n");
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    if is_program {
        grouped_commands(command).to_writer(&mut page)?;
    } else if command.has_subcommands() {
        man.render_subcommands_section(&mut page)?;
    }
    man.render_options_section(&mut page)?;
    closing_sections(command).to_writer(&mut page)?;
    if !is_program {
        let mut see_also = Roff::new();
        see_also.control("SH", ["SEE ALSO"]);
        see_also.text([bold(PROGRAM), roman("(1)")]);
        see_also.to_writer(&mut page)?;
    }
    Ok(page)
}

fn grouped_commands(program: &clap::Command) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", ["COMMANDS"]);
    for group in GROUPS {
        roff.control("SS", [group.heading]);
        for Entry { name, summary } in group.entries(program) {
            roff.control("TP", []);
            roff.text([bold(format!("{PROGRAM}-{name}")), roman("(1)")]);
            roff.text([roman(summary)]);
        }
    }
    roff
}

/// The paragraphs that end a command's `--help`. clap_mangen would run the lines of an example together.
fn closing_sections(command: &clap::Command) -> Roff {
    let mut roff = Roff::new();
    let Some(closing) = command.get_after_help() else {
        return roff;
    };
    for paragraph in closing.to_string().split("\n\n") {
        if let Some(examples) = paragraph.strip_prefix("Example:\n") {
            roff.control("SH", ["EXAMPLES"]);
            roff.control("nf", []);
            for line in examples.lines() {
                roff.text([roman(line.trim_start())]);
            }
            roff.control("fi", []);
        } else if let Some(statuses) = paragraph.strip_prefix("Exit status: ") {
            roff.control("SH", ["EXIT STATUS"]);
            roff.text([roman(statuses)]);
        } else {
            roff.control("PP", []);
            roff.text([roman(paragraph)]);
        }
    }
    roff
}
