//! Makes a document's text say new data, changing only the lines that have to change and keeping every comment.

use std::cell::Cell;
use std::ops::Range;

use foldhash::HashMap;
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value};

use super::layout::{Form, Layout, Node, Part, next_line};
use super::load::{Copied, load};
use super::{Document, Syntax, to_yaml};

/// Pairs of an old key and a key that may now hold its value, at the same level or deeper. Comments follow the value.
pub type Moves = &'static [(&'static str, &'static str)];

/// How much of the old text an attempt reuses. The first whose result reads back as the new data is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reuse {
    Everything,
    /// Aliases are written out, since what they point to may have changed.
    Unlinked,
    CommentsOnly,
}

/// The text that replaces a document's; `None` if none reads back as `new`.
pub fn rewrite(document: &Document, new: &Value, moves: Moves) -> Option<String> {
    let text = document.text().replace("\r\n", "\n");
    let rewritten = match document.syntax() {
        Syntax::Json => as_json(&text, new),
        Syntax::Yaml => as_yaml(
            &if text.ends_with('\n') {
                text
            } else {
                text + "\n"
            },
            new,
            moves,
        ),
    }?;
    let has_crlf = document
        .text()
        .split_once('\n')
        .is_some_and(|(first, _)| first.ends_with('\r'));
    Some(if has_crlf {
        rewritten.replace('\n', "\r\n")
    } else {
        rewritten
    })
}

fn as_json(text: &str, new: &Value) -> Option<String> {
    let Some(line) = text.lines().nth(1) else {
        return Some(new.to_string());
    };
    let (indent, mut out) = (&line[..line.len() - line.trim_start().len()], Vec::new());
    new.serialize(&mut Serializer::with_formatter(
        &mut out,
        PrettyFormatter::with_indent(indent.as_bytes()),
    ))
    .ok()?;
    String::from_utf8(out).ok()
}

fn as_yaml(text: &str, new: &Value, moves: Moves) -> Option<String> {
    let read = |text: &str| {
        load(text, &Copied::default())
            .ok()
            .map(|loaded| loaded.value)
    };
    let (old, layout) = (read(text)?, Layout::of(text)?);
    let map_step = step_to(Form::Map, &layout.root).unwrap_or(2);
    let list_step = step_to(Form::List, &layout.root).unwrap_or(0);
    let attempt = |reuse| {
        Writer {
            layout: &layout,
            moves,
            reuse,
            map_step,
            list_step,
        }
        .document(&old, new)
    };
    let attempts = [Reuse::Everything, Reuse::Unlinked, Reuse::CommentsOnly]
        .into_iter()
        .map(attempt);
    attempts
        .into_iter()
        .find(|text| read(text).as_ref() == Some(new))
}

/// How far the document indents its first map or list below a key.
fn step_to(form: Form, node: &Node) -> Option<usize> {
    node.parts.iter().find_map(|part| {
        let inner = part
            .value
            .parts
            .first()
            .filter(|_| node.form == Form::Map && part.value.form == form);
        inner
            .map(|inner| inner.column.saturating_sub(part.column))
            .or_else(|| step_to(form, &part.value))
    })
}

/// A part of the old text, and the data that it spells.
#[derive(Clone, Copy)]
struct Old<'a> {
    part: &'a Part,
    value: &'a Value,
}

/// A map that is being rewritten, inside those around it: where a moved entry may come from.
struct Scope<'a> {
    outer: Option<&'a Scope<'a>>,
    parts: &'a [Part],
    places: HashMap<&'a str, usize>,
    /// The parts whose comments have been written.
    used: &'a [Cell<bool>],
    old: &'a Value,
    new: &'a Map<String, Value>,
}

impl<'a> Scope<'a> {
    fn take(&self, key: &str) -> Option<Old<'a>> {
        let (place, value) = (*self.places.get(key)?, self.old.get(key)?);
        self.used[place].set(true);
        Some(Old {
            part: &self.parts[place],
            value,
        })
    }

    /// The nearest entry that is gone and may have become `key`; of several, one with the same value.
    fn take_moved(&self, key: &str, value: &Value, moves: Moves) -> Option<Old<'a>> {
        let sources = moves
            .iter()
            .filter(|(_, to)| *to == key)
            .map(|(from, _)| *from);
        let gone =
            sources.filter(|from| self.places.contains_key(from) && !self.new.contains_key(*from));
        match gone.min_by_key(|from| self.old[from] != *value) {
            Some(from) => self.take(from),
            None => self.outer?.take_moved(key, value, moves),
        }
    }
}

struct Writer<'a> {
    layout: &'a Layout<'a>,
    moves: Moves,
    reuse: Reuse,
    map_step: usize,
    list_step: usize,
}

impl Writer<'_> {
    fn document(&self, old: &Value, new: &Value) -> String {
        let Layout { text, root, .. } = self.layout;
        match (root.parts.first(), root.parts.last()) {
            (Some(first), Some(last))
                if root.form == Form::Map && self.reuse != Reuse::CommentsOnly =>
            {
                self.collection(new, &root.parts, old, first.column, None)
                    + &self.margin(last.end..text.len(), 0, 0)
            }
            _ => self.comments(0..text.len(), 0) + &to_yaml(new),
        }
    }

    fn collection(
        &self,
        new: &Value,
        parts: &[Part],
        old: &Value,
        indent: usize,
        outer: Option<&Scope<'_>>,
    ) -> String {
        let used = vec![Cell::new(false); parts.len()];
        // Each text comes with the place among `parts` of the one that it replaces.
        let texts: Vec<(Option<usize>, String)> = match new {
            Value::Object(new) => {
                let places = parts
                    .iter()
                    .enumerate()
                    .map(|(place, part)| (part.key.as_str(), place))
                    .collect();
                let scope = Scope {
                    outer,
                    parts,
                    places,
                    used: &used,
                    old,
                    new,
                };
                let entry = |(key, value): (&String, &Value)| {
                    let old = scope
                        .take(key)
                        .or_else(|| scope.take_moved(key, value, self.moves));
                    (
                        scope.places.get(key.as_str()).copied(),
                        self.part(Some(key), value, old, indent, Some(&scope)),
                    )
                };
                new.iter().map(entry).collect()
            }
            list => {
                let (new, old) = (items(list), if parts.is_empty() { &[] } else { items(old) });
                let item = |(value, place): (&Value, Option<usize>)| {
                    let old = place.map(|place| Old {
                        part: &parts[place],
                        value: &old[place],
                    });
                    place.into_iter().for_each(|place| used[place].set(true));
                    (place, self.part(None, value, old, indent, outer))
                };
                new.iter().zip(align(old, new)).map(item).collect()
            }
        };
        self.with_orphans(texts, parts, &used, indent)
    }

    /// Joins the texts, leaving the comments of each removed part where that part stood.
    fn with_orphans(
        &self,
        texts: Vec<(Option<usize>, String)>,
        parts: &[Part],
        used: &[Cell<bool>],
        indent: usize,
    ) -> String {
        let mut orphans = parts
            .iter()
            .enumerate()
            .filter(|(place, _)| !used[*place].get())
            .peekable();
        let mut out = String::new();
        for (place, text) in texts
            .into_iter()
            .chain([(Some(parts.len()), String::new())])
        {
            while let Some((_, orphan)) = orphans.next_if(|(at, _)| Some(*at) < place) {
                out.push_str(&self.comments(orphan.above.start..orphan.end, indent));
            }
            out.push_str(&text);
        }
        out
    }

    /// One entry, or with no key one item, with the comments above it.
    fn part(
        &self,
        key: Option<&str>,
        new: &Value,
        old: Option<Old<'_>>,
        indent: usize,
        scope: Option<&Scope<'_>>,
    ) -> String {
        let Some(Old { part, value }) = old else {
            return self.fresh(key, new, "", indent, scope);
        };
        let text = self.layout.text;
        let above = self.margin(part.above.clone(), part.column, indent);
        let marker = match key {
            Some(key) if key != part.key => key,
            _ => &text[part.marker.clone()],
        };
        let first_line = part.marker.end..next_line(text, part.marker.end);
        let head = || format!("{above}{:indent$}{marker}{}", "", &text[first_line.clone()]);
        if new == value && (self.reuse == Reuse::Everything || !part.value.is_linked) {
            return head() + &shifted(&text[first_line.end..part.end], part.column, indent);
        }
        match part
            .value
            .parts
            .first()
            .filter(|_| part.value.form == form_of(new))
            .filter(|_| form_of(new) != Form::Whole)
        {
            Some(first) => {
                let inner = self.collection(
                    new,
                    &part.value.parts,
                    value,
                    indent + first.column.saturating_sub(part.column),
                    scope,
                );
                if first.marker.start < first_line.end {
                    above + &with_dash(&inner, indent)
                } else {
                    head() + &inner
                }
            }
            None => {
                let beside = self.layout.comments_in(first_line.clone()).first();
                let beside = beside.map_or("", |comment| {
                    &text[text[..comment.start].trim_end_matches([' ', '\t']).len()..comment.end]
                });
                above
                    + &self.comments(first_line.end..part.end, indent)
                    + &self.fresh(key, new, beside, indent, scope)
            }
        }
    }

    /// A part that has no old text but for the comment `beside` its first line.
    fn fresh(
        &self,
        key: Option<&str>,
        new: &Value,
        beside: &str,
        indent: usize,
        scope: Option<&Scope<'_>>,
    ) -> String {
        let alone = |value: Value| {
            let holder = key.map_or_else(
                || Value::from_iter([value.clone()]),
                |key| Value::from_iter([(key, value.clone())]),
            );
            shifted(&to_yaml(&holder), 0, indent)
        };
        let inner = |step: usize| self.collection(new, &[], &Value::Null, indent + step, scope);
        let text = match (form_of(new), key) {
            (Form::Whole, _) => alone(new.clone()),
            (_, None) => with_dash(&inner(2), indent),
            (form, Some(_)) => {
                let step = if form == Form::Map {
                    self.map_step
                } else {
                    self.list_step
                };
                format!(
                    "{}\n{}",
                    alone(Value::Null).trim_end_matches(" null\n"),
                    inner(step)
                )
            }
        };
        if beside.is_empty() {
            text
        } else {
            text.replacen('\n', &format!("{beside}\n"), 1)
        }
    }

    /// Comments and blank lines that stood beside column `from`, for a part at column `to`.
    fn margin(&self, range: Range<usize>, from: usize, to: usize) -> String {
        match self.reuse {
            Reuse::Everything => shifted(&self.layout.text[range], from, to),
            // A deeply indented comment would join a block scalar that now ends above it.
            _ => self.layout.text[range]
                .lines()
                .map(|line| shifted(&format!("{}\n", line.trim_start()), 0, to))
                .collect(),
        }
    }

    /// Every comment in a range, each on a line of its own.
    fn comments(&self, range: Range<usize>, indent: usize) -> String {
        let line = |comment: &Range<usize>| {
            format!("{:indent$}{}\n", "", &self.layout.text[comment.clone()])
        };
        self.layout.comments_in(range).iter().map(line).collect()
    }
}

fn form_of(value: &Value) -> Form {
    match value {
        Value::Object(map) if !map.is_empty() => Form::Map,
        Value::Array(items) if !items.is_empty() => Form::List,
        _ => Form::Whole,
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// For each new item, the old one that it replaces. Items are appended or removed, never reordered.
fn align(old: &[Value], new: &[Value]) -> Vec<Option<usize>> {
    let identity = |item: &'_ Value| (item["kind"].clone(), item["metadata"]["name"].clone());
    let is_same = |old: &Value, new: &Value| {
        old == new || (old["kind"].is_string() && identity(old) == identity(new))
    };
    let (mut place, mut removed) = (0, old.len().saturating_sub(new.len()));
    let next = |item: &Value| {
        while removed > 0 && !is_same(&old[place], item) {
            (place, removed) = (place + 1, removed - 1);
        }
        place += 1;
        (place <= old.len()).then_some(place - 1)
    };
    new.iter().map(next).collect()
}

/// Whole lines, moved sideways by as much as column `from` is from column `to`.
fn shifted(lines: &str, from: usize, to: usize) -> String {
    let mut out = String::with_capacity(lines.len());
    for line in lines.split_inclusive('\n') {
        let content = line.trim_start_matches(' ');
        let indent = if line == "\n" {
            0
        } else {
            (line.len() - content.len() + to).saturating_sub(from)
        };
        out.extend(std::iter::repeat_n(' ', indent));
        out.push_str(content);
    }
    out
}

/// Turns an indented map or list into a list item, by putting a dash into its first line of data.
fn with_dash(lines: &str, column: usize) -> String {
    let is_margin =
        |line: &&str| line.trim_start().is_empty() || line.trim_start().starts_with('#');
    let (margin, data) = lines.split_at(
        lines
            .split_inclusive('\n')
            .take_while(is_margin)
            .map(str::len)
            .sum(),
    );
    format!(
        "{margin}{:column$}-{}",
        "",
        data.get(column + 1..).unwrap_or_default()
    )
}
