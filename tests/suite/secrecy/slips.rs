//! The ordinary slips of someone who edits YAML by hand.

use super::CANARY;

#[derive(Clone, Copy, Debug)]
pub enum Slip {
    /// Moves one line by this many columns.
    IndentLine(isize),
    /// Moves a line and all that belongs under it.
    IndentBlock(isize),
    DeleteLine,
    RepeatLine,
    JoinWithNext,
    MisspellKey,
    MisspellValue,
    DropSpaceAfterColon,
    /// Puts this text on a line of its own, unindented.
    InsertLine(&'static str),
    /// Puts the canary on a line of its own, with this text after it.
    PasteSecret(&'static str),
    CommentWithSecret,
    /// Puts this text in front of the value.
    StartValueWith(&'static str),
}

pub const SLIPS: &[Slip] = &[
    Slip::IndentLine(-4),
    Slip::IndentLine(-2),
    Slip::IndentLine(1),
    Slip::IndentLine(2),
    Slip::IndentBlock(-2),
    Slip::IndentBlock(2),
    Slip::IndentBlock(4),
    Slip::DeleteLine,
    Slip::RepeatLine,
    Slip::JoinWithNext,
    Slip::MisspellKey,
    Slip::MisspellValue,
    Slip::DropSpaceAfterColon,
    Slip::InsertLine("---"),
    Slip::InsertLine("..."),
    Slip::PasteSecret(""),
    Slip::PasteSecret(": ~"),
    Slip::PasteSecret("0123456789abcdef: x"),
    Slip::CommentWithSecret,
    Slip::StartValueWith("&"),
    Slip::StartValueWith("*"),
    Slip::StartValueWith("!"),
    Slip::StartValueWith("\""),
    Slip::StartValueWith("a: "),
];

impl Slip {
    pub fn apply(self, lines: &mut Vec<String>, at: usize) {
        let line = lines[at].clone();
        let indent = indent_of(&line);
        match self {
            Self::IndentLine(columns) => lines[at] = moved(&line, columns),
            Self::IndentBlock(columns) => {
                let end = block_end(lines, at);
                for line in &mut lines[at..end] {
                    *line = moved(line, columns);
                }
            }
            Self::DeleteLine => {
                lines.remove(at);
            }
            Self::RepeatLine => lines.insert(at, line),
            Self::JoinWithNext if at + 1 < lines.len() => {
                let next = lines.remove(at + 1);
                lines[at] = format!("{line} {}", next.trim_start());
            }
            Self::JoinWithNext => {}
            Self::MisspellKey => {
                if let Some(colon) = line.find(':') {
                    lines[at] = without_letter_before(&line, colon);
                }
            }
            Self::MisspellValue => lines[at] = without_letter_before(&line, line.len()),
            Self::DropSpaceAfterColon => {
                if let Some((key, value)) = line.rsplit_once(": ") {
                    lines[at] = format!("{key}:{value}");
                }
            }
            Self::InsertLine(text) => lines.insert(at, text.to_owned()),
            Self::PasteSecret(rest) => {
                lines.insert(at, format!("{}{CANARY}{rest}", " ".repeat(indent)))
            }
            Self::CommentWithSecret => lines[at] = format!("{line} # was {CANARY}"),
            Self::StartValueWith(start) => {
                if let Some((key, value)) = line.rsplit_once(": ") {
                    lines[at] = format!("{key}: {start}{value}");
                }
            }
        }
    }
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn moved(line: &str, columns: isize) -> String {
    let indent = indent_of(line).saturating_add_signed(columns);
    format!("{}{}", " ".repeat(indent), line.trim_start())
}

/// A list's items may stand in the column of its key.
fn block_end(lines: &[String], start: usize) -> usize {
    let is_item = |line: &str| line.trim_start().starts_with("- ");
    let indent = indent_of(&lines[start]);
    let belongs = |line: &&String| {
        indent_of(line) > indent
            || (indent_of(line) == indent && is_item(line) && !is_item(&lines[start]))
    };
    start + 1 + lines[start + 1..].iter().take_while(belongs).count()
}

fn without_letter_before(line: &str, end: usize) -> String {
    let mut line = line.to_owned();
    if end >= 2 {
        line.remove(end - 2);
    }
    line
}
