//! Changes as lines that a reviewer reads: short ones on one line, long ones as line diffs.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::diagnostic::escape;
use crate::drift::{Change, ChangeKind};
use crate::object::ValueExt;
use crate::yaml;

/// Unchanged lines shown around each difference.
const CONTEXT: usize = 2;
/// A value longer than this gets a line of its own.
const SHORT: usize = 60;
/// Matching lines takes quadratic time at worst, so past this many only common ends are left out.
const MOST_MATCHED_LINES: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Added,
    Removed,
    Changed,
    Doubtful,
    Context,
}

#[derive(Debug)]
pub struct Line {
    pub mark: Mark,
    /// Whether it is part of a value, under the line that names the field.
    pub nested: bool,
    pub text: String,
}

impl Mark {
    pub fn sign(self) -> char {
        match self {
            Self::Added => '+',
            Self::Removed => '-',
            Self::Changed => '~',
            Self::Doubtful => '?',
            Self::Context => ' ',
        }
    }

    pub fn style(self) -> Style {
        match self {
            Self::Added => AnsiColor::Green.on_default(),
            Self::Removed => AnsiColor::Red.on_default(),
            Self::Changed => AnsiColor::Yellow.on_default(),
            Self::Doubtful => AnsiColor::Magenta.on_default(),
            Self::Context => Style::new().dimmed(),
        }
    }
}

/// Text for a terminal, with or without colour.
pub struct Page {
    text: String,
    colour: bool,
}

impl Page {
    pub fn new(colour: bool) -> Self {
        Self {
            text: String::new(),
            colour,
        }
    }

    pub fn line(&mut self, style: Style, text: &str) {
        let style = if self.colour && !text.is_empty() {
            style
        } else {
            Style::new()
        };
        let _ = writeln!(self.text, "{style}{}{style:#}", escape::line(text));
    }

    /// The line that opens an object's section.
    pub fn heading(&mut self, mark: Mark, text: &str) {
        self.line(mark.style().bold(), &format!("{} {text}", mark.sign()));
    }

    pub fn note(&mut self, text: &str) {
        self.line(Mark::Context.style(), &format!("    note: {text}"));
    }

    pub fn changes(&mut self, changes: &[Change]) {
        for Line { mark, nested, text } in changes.iter().flat_map(lines_of) {
            self.line(
                mark.style(),
                &format!(
                    "{}{} {text}",
                    if nested { "        " } else { "    " },
                    mark.sign()
                ),
            );
        }
    }

    pub fn into_text(self) -> String {
        self.text
    }
}

pub fn lines_of(change: &Change) -> Vec<Line> {
    let author = change
        .manager
        .as_ref()
        .map(|manager| format!("set by {manager}"));
    let remarks: Vec<String> = author
        .into_iter()
        .chain(change.immutable.then(|| "immutable".into()))
        .collect();
    let remarks = if remarks.is_empty() {
        String::new()
    } else {
        format!("  ({})", remarks.join(", "))
    };
    let (live, desired, path) = (change.live.as_ref(), change.desired.as_ref(), &change.path);
    let mark = match (live, desired) {
        (None, _) => Mark::Added,
        (_, None) => Mark::Removed,
        _ => Mark::Changed,
    };
    let what = if change.kind == ChangeKind::Order {
        " is reordered"
    } else {
        ""
    };
    let head = |text: String| Line {
        mark,
        nested: false,
        text: text + &remarks,
    };
    if let Some(short) = live
        .into_iter()
        .chain(desired)
        .map(short_form)
        .collect::<Option<Vec<_>>>()
    {
        return vec![head(format!("{path}{what}: {}", short.join(" -> ")))];
    }
    // Two texts are compared as they are; anything else as YAML, which shows types.
    let are_texts = live.into_iter().chain(desired).all(Value::is_string);
    let long_form = |value: Option<&Value>| {
        value.map_or(String::new(), |it| {
            if are_texts {
                it.text().into()
            } else {
                yaml::to_yaml(it)
            }
        })
    };
    [head(format!("{path}{what}:"))]
        .into_iter()
        .chain(line_diff(&long_form(live), &long_form(desired)))
        .collect()
}

fn short_form(value: &Value) -> Option<String> {
    let text = match value {
        Value::Array(items) => {
            let is_flat = items.len() <= SHORT
                && items
                    .iter()
                    .all(|item| !item.is_array() && !item.is_object());
            let items = items
                .iter()
                .take_while(|_| is_flat)
                .map(short_form)
                .collect::<Option<Vec<_>>>()
                .filter(|_| is_flat)?;
            let quoted = |item: &String| {
                if item.contains(',') && !item.starts_with('"') {
                    format!("\"{item}\"")
                } else {
                    item.clone()
                }
            };
            format!(
                "[{}]",
                items.iter().map(quoted).collect::<Vec<_>>().join(", ")
            )
        }
        Value::Object(map) if !map.is_empty() => return None,
        Value::String(text) if text.contains('\n') || text.len() > SHORT => return None,
        Value::String(text) if text.starts_with("***") => text.clone(),
        _ => yaml::to_yaml(value).trim_end().to_owned(),
    };
    (text.len() <= SHORT + 2).then_some(text)
}

fn line_diff(old: &str, new: &str) -> Vec<Line> {
    let line = |mark, text: &str| Line {
        mark,
        nested: true,
        text: text.strip_suffix('\n').unwrap_or(text).to_owned(),
    };
    let [old_lines, new_lines] =
        [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let head = old_lines
        .iter()
        .zip(&new_lines)
        .take_while(|(a, b)| a == b)
        .count();
    let tail = old_lines[head..]
        .iter()
        .rev()
        .zip(new_lines[head..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let (removed, added) = (
        &old_lines[head..old_lines.len() - tail],
        &new_lines[head..new_lines.len() - tail],
    );
    if removed.len().min(added.len()) > MOST_MATCHED_LINES {
        let removed = removed.iter().map(|text| line(Mark::Removed, text));
        return removed
            .chain(added.iter().map(|text| line(Mark::Added, text)))
            .collect();
    }
    let (diff, mut lines) = (TextDiff::from_slices(&old_lines, &new_lines), Vec::new());
    for (number, group) in diff.grouped_ops(CONTEXT).iter().enumerate() {
        if number > 0 || group.first().is_some_and(|op| op.old_range().start > 0) {
            lines.push(line(Mark::Context, "..."));
        }
        for change in group.iter().flat_map(|op| diff.iter_changes(op)) {
            let mark = match change.tag() {
                ChangeTag::Equal => Mark::Context,
                ChangeTag::Delete => Mark::Removed,
                ChangeTag::Insert => Mark::Added,
            };
            lines.push(line(mark, change.value()));
        }
    }
    if !old.is_empty() && !new.is_empty() && old.ends_with('\n') != new.ends_with('\n') {
        lines.push(line(
            Mark::Context,
            if new.ends_with('\n') {
                "(a final line feed is added)"
            } else {
                "(the final line feed is removed)"
            },
        ));
    }
    lines
}
