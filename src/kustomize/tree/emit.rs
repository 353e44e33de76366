//! Writes nodes as kustomize's YAML library does, for the texts that end up inside objects.
//!
//! It covers everyday YAML. `None` means that the library's exact text is not known.

use super::node::{Content, Key, Node};
use super::scalar::{self, Style, Tag};

const INDENT: usize = 2;
/// The library writes longer keys after a `?`.
const LONGEST_KEY: usize = 128;

pub fn to_yaml(root: &Node) -> Option<String> {
    let mut out = String::new();
    if !is_block(root) {
        return None;
    }
    write_block(root, 0, &mut out)?;
    Some(out)
}

/// A scalar on one line, with its quotes.
pub fn scalar_text(node: &Node) -> Option<String> {
    one_line(node.text(), node.tag()?, node.style, false)
}

/// A string of data, with the quotes that it needs. `None` if it takes several lines, or escapes.
pub fn string_as_go_writes_it(text: &str) -> Option<String> {
    one_line(text, Tag::Str, Style::Plain, false)
}

fn is_block(node: &Node) -> bool {
    node.tag().is_none() && node.style != Style::Flow && !node.is_empty()
}

fn is_everyday_key(key: &Key) -> bool {
    key.text.len() <= LONGEST_KEY && (!key.text.is_empty() || key.style.is_quoted())
}

/// Writes a map or a list whose first line is already indented.
fn write_block(node: &Node, indent: usize, out: &mut String) -> Option<()> {
    for (position, child) in node.children().enumerate() {
        if position > 0 {
            out.push_str(&" ".repeat(indent));
        }
        let entry = node.entries().get(position);
        match entry {
            Some(entry) if !is_everyday_key(&entry.key) => return None,
            Some(entry) => {
                out.push_str(&one_line(
                    &entry.key.text,
                    Tag::Untagged,
                    entry.key.style,
                    false,
                )?);
                out.push(':');
            }
            None => out.push('-'),
        }
        if !is_block(child) {
            write_leaf(child, indent + INDENT, out)?;
        } else if entry.is_none() {
            out.push(' ');
            write_block(child, indent + INDENT, out)?;
        } else {
            let inner = if child.items().is_empty() {
                indent + INDENT
            } else {
                indent
            };
            out.push('\n');
            out.push_str(&" ".repeat(inner));
            write_block(child, inner, out)?;
        }
    }
    Some(())
}

/// Writes what follows a colon or a dash, and ends the line.
fn write_leaf(node: &Node, indent: usize, out: &mut String) -> Option<()> {
    let text = node.text();
    if node.style == Style::Literal || (node.style == Style::Plain && text.contains('\n')) {
        return write_literal(text, indent, out);
    }
    let written = match node.tag() {
        Some(_) => scalar_text(node)?,
        None => flow_text(node)?,
    };
    if !written.is_empty() {
        out.push(' ');
    }
    out.push_str(&written);
    out.push('\n');
    Some(())
}

fn write_literal(text: &str, indent: usize, out: &mut String) -> Option<()> {
    if !scalar::fits_block(text) || text.starts_with(char::is_whitespace) || text.ends_with("\n\n")
    {
        return None;
    }
    out.push_str(if text.ends_with('\n') {
        " |\n"
    } else {
        " |-\n"
    });
    for line in text.split_terminator('\n') {
        if !line.is_empty() {
            out.push_str(&" ".repeat(indent));
        }
        out.push_str(line);
        out.push('\n');
    }
    Some(())
}

fn flow_text(node: &Node) -> Option<String> {
    let mut members = Vec::new();
    match &node.content {
        Content::Scalar { text, tag } => one_line(text, *tag, node.style, true),
        Content::List(items) => {
            for item in items.iter() {
                members.push(flow_text(item)?);
            }
            Some(format!("[{}]", members.join(", ")))
        }
        Content::Map(entries) => {
            for entry in entries.iter() {
                let key = one_line(&entry.key.text, Tag::Untagged, entry.key.style, true)?;
                members.push(format!("{key}: {}", flow_text(&entry.value)?));
            }
            Some(format!("{{{}}}", members.join(", ")))
        }
    }
}

fn one_line(text: &str, tag: Tag, style: Style, is_in_flow: bool) -> Option<String> {
    let found = scalar::tag_of(text);
    let needs_tag = !matches!(tag, Tag::Str | Tag::Untagged) && found != tag;
    if needs_tag || text.contains(['\n', '\t']) || !text.chars().all(scalar::is_printable) {
        return None;
    }
    let breaks_flow =
        is_in_flow && (text.is_empty() || text.contains([',', '?', '[', ']', '{', '}', ':']));
    let style = match style {
        Style::Plain if tag == Tag::Str && found != Tag::Str => Style::DoubleQuoted,
        Style::Plain if breaks_flow => Style::SingleQuoted,
        Style::Plain => scalar::quoting_needed(text),
        other => other,
    };
    match style {
        Style::Plain => Some(text.to_owned()),
        Style::SingleQuoted => Some(format!("'{}'", text.replace('\'', "''"))),
        Style::DoubleQuoted => Some(format!(
            "\"{}\"",
            text.replace('\\', "\\\\").replace('"', "\\\"")
        )),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kustomize::tree::scan::scan;
    use crate::yaml::dialect::Copied;

    #[test]
    fn a_key_with_no_text_is_written_only_in_its_own_quotes() {
        let written = |text| to_yaml(&scan(text, &Copied::default()).unwrap());
        assert_eq!(written("'': a\n").as_deref(), Some("'': a\n"));
        assert_eq!(written("?\n: a\n"), None);
    }
}
