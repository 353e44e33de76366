//! `dryrig explain`.

use super::codes;
use super::output::Outcome;
use crate::diagnostic::{Code, Diagnostics, Failed};
use crate::pipeline::CodeBook;

const LINE_WIDTH: usize = 80;

/// Say why a problem is reported, and how to mend or allow it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  dryrig explain unknown-field")]
pub struct Args {
    /// The code in brackets at the end of a message; without one, all codes are listed
    code: Option<String>,
}

pub fn code_book() -> CodeBook {
    CodeBook::with(&[codes::ALL, crate::import::codes::ALL].concat())
}

pub fn run(args: Args, diagnostics: &mut Diagnostics) -> Result<Outcome, Failed> {
    let book = code_book();
    let Some(name) = args.code else {
        return Ok(Outcome::success(list(&book.codes)));
    };
    // A code that is pasted from a message may still have its brackets.
    match book.find(name.trim_matches(['[', ']'])) {
        Ok(code) => Ok(Outcome::success(page(code))),
        Err(problem) => Err(diagnostics.fail(problem)),
    }
}

fn list(codes: &[Code]) -> String {
    let width = codes
        .iter()
        .map(|code| code.name.len())
        .max()
        .unwrap_or_default();
    let mut list = String::new();
    for code in codes {
        let explanation = code.explanation();
        let summary = explanation
            .split("\n\n")
            .next()
            .unwrap_or_default()
            .replace('\n', " ");
        list += &format!("{:width$}  {summary}\n", code.name);
    }
    list
}

fn page(code: Code) -> String {
    let name = code.name;
    let switches = format!(
        "`--allow {name}` leaves it out, unless it is an error that leaves no result. `--deny {name}` makes it an error."
    );
    let mut page = format!("{name}\n");
    for paragraph in code.explanation().split("\n\n").chain([switches.as_str()]) {
        page += &format!("\n{}\n", wrapped(paragraph));
    }
    page
}

fn wrapped(paragraph: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= LINE_WIDTH => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}
