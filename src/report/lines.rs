//! Changes as lines that a reviewer reads: short ones on one line, long ones as line diffs.

use anstyle::{AnsiColor, Style};
use foldhash::HashMap;
use serde_json::Value;
use similar::{ChangeTag, DiffOp, TextDiff};

use crate::diagnostic::secrecy::HIDDEN;
use crate::merge::{Change, ChangeKind};
use crate::object::ValueExt;
use crate::yaml;

/// Unchanged lines shown around each difference.
const CONTEXT: usize = 2;
/// Of a text on one long line, this many characters are shown on each side of what differs.
const CONTEXT_IN_LINE: usize = 40;
/// A line longer than this is cut down to what differs.
const LONG_LINE: usize = 400;
/// A change that comes less often than this reads better in its place.
pub const FEWEST_REPEATS: usize = 3;
/// A value longer than this gets a line of its own.
const SHORT: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Added,
    Removed,
    Changed,
    Doubtful,
    Context,
}

#[derive(Debug)]
pub struct ChangeLine {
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

impl ChangeLine {
    /// A remark among the changes.
    #[cfg(feature = "cli")]
    pub fn note(text: &str) -> Self {
        Self {
            mark: Mark::Context,
            nested: false,
            text: text.to_owned(),
        }
    }

    fn nested(mark: Mark, text: &str) -> Self {
        Self {
            mark,
            nested: true,
            text: text.strip_suffix('\n').unwrap_or(text).to_owned(),
        }
    }
}

/// The line that names the field, and under it those of its values, unless they fit on the first.
pub fn lines_of(change: &Change) -> Vec<ChangeLine> {
    let mark = match (&change.live, &change.desired) {
        (None, _) => Mark::Added,
        (_, None) => Mark::Removed,
        _ => Mark::Changed,
    };
    let field = if change.kind == ChangeKind::Order {
        format!("{} is reordered", change.path)
    } else {
        change.path.to_string()
    };
    let remarks = remarks_on(change);
    let first_line = |text: String| ChangeLine {
        mark,
        nested: false,
        text,
    };

    let sides = change.live.iter().chain(&change.desired);
    let short_forms: Option<Vec<String>> = sides.map(short_form).collect();
    if let Some(values) = short_forms {
        return vec![first_line(format!(
            "{field}: {}{remarks}",
            values.join(" -> ")
        ))];
    }
    let mut lines = vec![first_line(format!("{field}:{remarks}"))];
    lines.extend(long_form_diff(change));
    lines
}

/// What follows a change in brackets; empty if there is nothing to say.
fn remarks_on(change: &Change) -> String {
    let mut remarks = Vec::new();
    if let Some(manager) = &change.manager {
        remarks.push(format!("set by {manager}"));
    }
    if change.immutable {
        remarks.push("immutable".to_owned());
    }
    if remarks.is_empty() {
        return String::new();
    }
    format!("  ({})", remarks.join(", "))
}

/// A value as part of one line, if it fits.
fn short_form(value: &Value) -> Option<String> {
    let text = match value {
        Value::Array(items) => short_list(items)?,
        Value::Object(map) if !map.is_empty() => return None,
        Value::String(text) if text.contains('\n') || text.len() > SHORT => return None,
        // A mask reads better without the quotes that YAML would need.
        Value::String(text) if text.starts_with(HIDDEN) => text.clone(),
        _ => yaml::to_yaml(value).trim_end().to_owned(),
    };
    // Quotes and brackets do not count.
    (text.len() <= SHORT + 2).then_some(text)
}

fn short_list(items: &[Value]) -> Option<String> {
    if items.len() > SHORT || items.iter().any(|item| item.is_array() || item.is_object()) {
        return None;
    }
    let mut texts = Vec::new();
    for item in items {
        let text = short_form(item)?;
        let needs_quotes = text.contains(',') && !text.starts_with('"');
        texts.push(if needs_quotes {
            format!("\"{text}\"")
        } else {
            text
        });
    }
    Some(format!("[{}]", texts.join(", ")))
}

/// Two texts are compared as they are; anything else as YAML, which shows types.
fn long_form_diff(change: &Change) -> Vec<ChangeLine> {
    let are_texts = change
        .live
        .iter()
        .chain(&change.desired)
        .all(Value::is_string);
    let long_form = |side: &Option<Value>| match side {
        None => String::new(),
        Some(value) if are_texts => value.text().to_owned(),
        Some(value) => yaml::to_yaml(value),
    };
    line_diff(&long_form(&change.live), &long_form(&change.desired))
}

fn line_diff(old: &str, new: &str) -> Vec<ChangeLine> {
    let old_lines: Vec<&str> = old.split_inclusive('\n').collect();
    let new_lines: Vec<&str> = new.split_inclusive('\n').collect();
    if let ([old], [new]) = (old_lines.as_slice(), new_lines.as_slice())
        && old.len().min(new.len()) > LONG_LINE
    {
        let [old, new] = without_common_ends([old, new]);
        return vec![
            ChangeLine::nested(Mark::Removed, &old),
            ChangeLine::nested(Mark::Added, &new),
        ];
    }
    let mut lines = matched_lines(&old_lines, &new_lines);
    if !old.is_empty() && !new.is_empty() && old.ends_with('\n') != new.ends_with('\n') {
        let remark = if new.ends_with('\n') {
            "(a final line feed is added)"
        } else {
            "(the final line feed is removed)"
        };
        lines.push(ChangeLine::nested(Mark::Context, remark));
    }
    lines
}

fn without_common_ends(lines: [&str; 2]) -> [String; 2] {
    let [old, new] = lines.map(|line| line.chars().collect::<Vec<char>>());
    let is_same = |(one, other): &(&char, &char)| one == other;
    let start = old.iter().zip(&new).take_while(is_same).count();
    let end = old[start..]
        .iter()
        .rev()
        .zip(new[start..].iter().rev())
        .take_while(is_same)
        .count();
    let (start, end) = (
        start.saturating_sub(CONTEXT_IN_LINE),
        end.saturating_sub(CONTEXT_IN_LINE),
    );
    let dots = |left_out: usize| if left_out > 0 { "..." } else { "" };
    [old, new].map(|line| {
        format!(
            "{}{}{}",
            dots(start),
            String::from_iter(&line[start..line.len() - end]),
            dots(end)
        )
    })
}

/// Each group of differences with its context, and `...` where lines are left out above one.
fn matched_lines(old: &[&str], new: &[&str]) -> Vec<ChangeLine> {
    let diff = TextDiff::from_slices(old, new);
    let groups = diff.grouped_ops(CONTEXT);
    let hunks: Vec<Vec<ChangeLine>> = groups.iter().map(|group| hunk_of(&diff, group)).collect();
    let mut counts: HashMap<String, usize> = HashMap::default();
    for hunk in &hunks {
        *counts.entry(edit_of(hunk)).or_default() += 1;
    }
    let mut lines = Vec::new();
    for (group, hunk) in groups.iter().zip(hunks) {
        let edit = edit_of(&hunk);
        let Some(count) = counts.get(&edit).copied() else {
            continue;
        };
        if group
            .first()
            .is_some_and(|operation| operation.old_range().start > 0)
            || !lines.is_empty()
        {
            lines.push(ChangeLine::nested(Mark::Context, "..."));
        }
        lines.extend(hunk);
        if count >= FEWEST_REPEATS {
            counts.remove(&edit);
            lines.push(ChangeLine::nested(
                Mark::Context,
                &format!("(the same edit is made in {count} places)"),
            ));
        }
    }
    lines
}

fn hunk_of(diff: &TextDiff<'_, '_, str>, group: &[DiffOp]) -> Vec<ChangeLine> {
    let line = |change: similar::Change<&str>| {
        let mark = match change.tag() {
            ChangeTag::Equal => Mark::Context,
            ChangeTag::Delete => Mark::Removed,
            ChangeTag::Insert => Mark::Added,
        };
        ChangeLine::nested(mark, change.value())
    };
    group
        .iter()
        .flat_map(|operation| diff.iter_changes(operation))
        .map(line)
        .collect()
}

/// What a hunk changes, whatever its context.
fn edit_of(hunk: &[ChangeLine]) -> String {
    let changed = hunk.iter().filter(|line| line.mark != Mark::Context);
    changed
        .map(|line| format!("{}{}\n", line.mark.sign(), line.text))
        .collect()
}
