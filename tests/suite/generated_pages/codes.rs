//! `docs/codes.md`, which has what `dryrig explain` says about each code.

use super::{UPDATE_COMMAND, assert_is_current};
use crate::support::dryrig;

const INTRODUCTION: &str = "\
# Diagnostic codes

Every error, warning and note ends with one of these codes, in brackets. `dryrig explain CODE` prints the same text as this page.
[Problems](problems.md) says how to silence a code with `--allow`, or make it an error with `--deny`.

A few codes concern other programs. [Juju](juju.md) is Canonical's deployment tool, and
[Azure Service Operator](validate.md#across-objects) manages Azure's resources through custom resources.
";

/// Outside backticks, Markdown would take these signs for emphasis, links or HTML.
fn escaped(paragraph: &str) -> String {
    let mut markdown = String::new();
    let mut is_in_code = false;
    for letter in paragraph.chars() {
        if letter == '`' {
            is_in_code = !is_in_code;
        }
        if !is_in_code && r"\*<[$~".contains(letter) {
            markdown.push('\\');
        }
        markdown.push(letter);
    }
    markdown
}

fn section(code: &str) -> String {
    let text = dryrig(&["explain", code], "").exits(0).stdout;
    let paragraphs: Vec<&str> = text.trim_end().split("\n\n").collect();
    // The last paragraph is about `--allow` and `--deny`, and is the same for every code.
    let [_title, explanation @ .., _switches] = paragraphs.as_slice() else {
        panic!("{text}");
    };
    let mut section = format!("\n## {code}\n");
    for paragraph in explanation {
        // On one line, no word can be taken for the start of a list.
        section += &format!("\n{}\n", escaped(&paragraph.replace('\n', " ")));
    }
    section
}

#[test]
fn the_page_of_codes_is_current() {
    let mut page = format!("<!-- Generated. To update it, run: {UPDATE_COMMAND} -->\n\n");
    page += INTRODUCTION;
    for line in dryrig(&["explain"], "").exits(0).stdout.lines() {
        let (code, _) = line.split_once(' ').unwrap();
        page += &section(code);
    }
    assert_is_current("docs/codes.md", &page);
}
