//! Writes new data as YAML, reusing the lines and comments of an old document wherever they still fit.

use std::cell::Cell;
use std::ops::Range;

use foldhash::HashMap;
use serde_json::{Map, Value};

use super::emit::to_yaml;
use super::layout::{LaidOutValue, Member, TextLayout, ValueStyle, next_line};

/// A value that may have gone to another key, and whose comments then follow it.
pub struct KeyMove {
    pub from: &'static str,
    /// This key is at the same level as the old one, or deeper.
    pub to: &'static str,
}

pub type Moves = &'static [KeyMove];

/// How far the data of a list item stands from its dash.
const DASH_WIDTH: usize = 2;

/// How much of the old text is reused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    Everything,
    /// Aliases are written out, since what they point to may have changed.
    Unlinked,
    CommentsOnly,
}

/// A member of the old text, and the data that it spells.
#[derive(Clone, Copy)]
struct OldMember<'a> {
    member: &'a Member,
    value: &'a Value,
}

/// A map or a list of the old text.
struct OldCollection<'a> {
    members: &'a [Member],
    value: &'a Value,
    /// For each member, whether its comments have been written.
    is_used: Vec<Cell<bool>>,
}

impl<'a> OldCollection<'a> {
    fn new(members: &'a [Member], value: &'a Value) -> Self {
        Self {
            members,
            value,
            is_used: vec![Cell::new(false); members.len()],
        }
    }

    fn take(&self, position: usize, value: &'a Value) -> OldMember<'a> {
        self.is_used[position].set(true);
        OldMember {
            member: &self.members[position],
            value,
        }
    }
}

/// The text of one new entry or item.
struct NewMember {
    /// The position of the old member that it replaces.
    replaces: Option<usize>,
    text: String,
}

/// A map that is being rewritten, inside those around it: where a moved entry may come from.
struct MapScope<'a> {
    outer: Option<&'a MapScope<'a>>,
    old: &'a OldCollection<'a>,
    positions: HashMap<&'a str, usize>,
    new: &'a Map<String, Value>,
}

impl<'a> MapScope<'a> {
    fn take(&self, key: &str) -> Option<OldMember<'a>> {
        let position = *self.positions.get(key)?;
        let value = self.old.value.get(key)?;
        Some(self.old.take(position, value))
    }

    /// The nearest entry that is gone and may have become `key`; of several, one with the same value.
    fn take_moved(&self, key: &str, value: &Value, moves: Moves) -> Option<OldMember<'a>> {
        let sources = moves
            .iter()
            .filter(|moved| moved.to == key)
            .map(|moved| moved.from);
        let gone = sources
            .filter(|from| self.positions.contains_key(from) && !self.new.contains_key(*from));
        match gone.min_by_key(|from| self.old.value[from] != *value) {
            Some(from) => self.take(from),
            None => self.outer?.take_moved(key, value, moves),
        }
    }
}

/// Where a member is to be written.
#[derive(Clone, Copy)]
struct MemberSlot<'a> {
    /// `None` for an item of a list.
    key: Option<&'a str>,
    indent: usize,
    scope: Option<&'a MapScope<'a>>,
}

pub struct Splicer<'a> {
    layout: &'a TextLayout<'a>,
    moves: Moves,
    reuse: Reuse,
    /// How far the document indents a map below a key.
    map_step: usize,
    /// How far the document indents a list below a key.
    list_step: usize,
}

impl<'a> Splicer<'a> {
    pub fn new(layout: &'a TextLayout<'a>, moves: Moves, reuse: Reuse) -> Self {
        Self {
            layout,
            moves,
            reuse,
            map_step: step_to(ValueStyle::Map, &layout.root).unwrap_or(2),
            list_step: step_to(ValueStyle::List, &layout.root).unwrap_or(0),
        }
    }

    pub fn document(&self, old: &Value, new: &Value) -> String {
        let TextLayout { text, root, .. } = self.layout;
        if root.style == ValueStyle::Map
            && self.reuse != Reuse::CommentsOnly
            && let Some(first) = root.members.first()
            && let Some(last) = root.members.last()
        {
            let old = OldCollection::new(&root.members, old);
            let entries = self.collection(new, &old, first.column, None);
            return entries + &self.margin(last.end..text.len(), 0, 0);
        }
        self.comments(0..text.len(), 0) + &to_yaml(new)
    }

    fn collection(
        &self,
        new: &Value,
        old: &OldCollection<'_>,
        indent: usize,
        outer: Option<&MapScope<'_>>,
    ) -> String {
        let members = match new {
            Value::Object(map) => self.entries(map, old, indent, outer),
            list => self.items(items_of(list), old, indent, outer),
        };
        self.joined(members, old, indent)
    }

    fn entries(
        &self,
        new: &Map<String, Value>,
        old: &OldCollection<'_>,
        indent: usize,
        outer: Option<&MapScope<'_>>,
    ) -> Vec<NewMember> {
        let keys = old.members.iter().map(|member| member.key.as_str());
        let positions = keys.zip(0..).collect();
        let scope = MapScope {
            outer,
            old,
            positions,
            new,
        };
        let mut entries = Vec::new();
        for (key, value) in new {
            let old_entry = match scope.take(key) {
                Some(same_key) => Some(same_key),
                None => scope.take_moved(key, value, self.moves),
            };
            let slot = MemberSlot {
                key: Some(key),
                indent,
                scope: Some(&scope),
            };
            entries.push(NewMember {
                replaces: scope.positions.get(key.as_str()).copied(),
                text: self.member(slot, value, old_entry),
            });
        }
        entries
    }

    fn items(
        &self,
        new: &[Value],
        old: &OldCollection<'_>,
        indent: usize,
        scope: Option<&MapScope<'_>>,
    ) -> Vec<NewMember> {
        let old_values = if old.members.is_empty() {
            &[]
        } else {
            items_of(old.value)
        };
        let slot = MemberSlot {
            key: None,
            indent,
            scope,
        };
        let mut items = Vec::new();
        for (value, replaces) in new.iter().zip(align(old_values, new)) {
            let text = match replaces {
                Some(position) => {
                    self.member(slot, value, Some(old.take(position, &old_values[position])))
                }
                None => self.member(slot, value, None),
            };
            items.push(NewMember { replaces, text });
        }
        items
    }

    /// Joins the members, leaving the comments of each removed one where it stood.
    fn joined(&self, members: Vec<NewMember>, old: &OldCollection<'_>, indent: usize) -> String {
        let comments_of = |position: usize| {
            let removed = &old.members[position];
            self.comments(removed.above.start..removed.end, indent)
        };
        let positions = 0..old.members.len();
        let mut removed = positions
            .filter(|position| !old.is_used[*position].get())
            .peekable();
        let mut out = String::new();
        for member in members {
            if let Some(replaced) = member.replaces {
                while let Some(position) = removed.next_if(|position| *position < replaced) {
                    out.push_str(&comments_of(position));
                }
            }
            out.push_str(&member.text);
        }
        out.extend(removed.map(comments_of));
        out
    }

    /// One entry or item, with the comments above it.
    fn member(&self, slot: MemberSlot<'_>, new: &Value, old: Option<OldMember<'_>>) -> String {
        let Some(OldMember { member, value }) = old else {
            return self.fresh(slot, new, "");
        };
        let text = self.layout.text;
        let indent = slot.indent;
        let above = self.margin(member.above.clone(), member.column, indent);
        let marker = match slot.key {
            Some(key) if key != member.key => key,
            _ => &text[member.marker.clone()],
        };
        let rest_of_line = member.marker.end..next_line(text, member.marker.end);
        let later_lines = rest_of_line.end..member.end;
        let head = format!(
            "{above}{:indent$}{marker}{}",
            "",
            &text[rest_of_line.clone()]
        );

        let stands_alone = self.reuse == Reuse::Everything || !member.value.is_linked;
        if new == value && stands_alone {
            return head + &shifted(&text[later_lines], member.column, indent);
        }
        let style = style_of(new);
        if style != ValueStyle::Whole
            && style == member.value.style
            && let Some(first) = member.value.members.first()
        {
            let old = OldCollection::new(&member.value.members, value);
            let inner_indent = indent + first.column.saturating_sub(member.column);
            let inner = self.collection(new, &old, inner_indent, slot.scope);
            let shares_line_with_dash = first.marker.start < rest_of_line.end;
            return if shares_line_with_dash {
                above + &with_dash(&inner, indent)
            } else {
                head + &inner
            };
        }
        let beside = self.comment_beside(rest_of_line);
        above + &self.comments(later_lines, indent) + &self.fresh(slot, new, beside)
    }

    /// The comment that ends a line, with the blanks before it; empty if there is none.
    fn comment_beside(&self, line: Range<usize>) -> &str {
        let text = self.layout.text;
        let Some(comment) = self.layout.comments_in(line).first() else {
            return "";
        };
        let start = text[..comment.start].trim_end_matches([' ', '\t']).len();
        &text[start..comment.end]
    }

    /// A member that has no old text but for the comment `beside` its first line.
    fn fresh(&self, slot: MemberSlot<'_>, new: &Value, beside: &str) -> String {
        let nothing = OldCollection::new(&[], &Value::Null);
        let inner = |step: usize| self.collection(new, &nothing, slot.indent + step, slot.scope);
        let text = match style_of(new) {
            ValueStyle::Whole => emitted(slot, new.clone()),
            _ if slot.key.is_none() => with_dash(&inner(DASH_WIDTH), slot.indent),
            ValueStyle::Map => key_line(slot) + &inner(self.map_step),
            ValueStyle::List => key_line(slot) + &inner(self.list_step),
        };
        if beside.is_empty() {
            text
        } else {
            text.replacen('\n', &format!("{beside}\n"), 1)
        }
    }

    /// Comments and blank lines that stood beside column `from`, for a member at column `to`.
    fn margin(&self, range: Range<usize>, from: usize, to: usize) -> String {
        let lines = &self.layout.text[range];
        if self.reuse == Reuse::Everything {
            return shifted(lines, from, to);
        }
        // A deeply indented comment would join a block scalar that now ends above it.
        let unindented: String = lines
            .lines()
            .flat_map(|line| [line.trim_start(), "\n"])
            .collect();
        shifted(&unindented, 0, to)
    }

    /// Every comment in a range, each on a line of its own.
    fn comments(&self, range: Range<usize>, indent: usize) -> String {
        let line = |comment: &Range<usize>| {
            format!("{:indent$}{}\n", "", &self.layout.text[comment.clone()])
        };
        self.layout.comments_in(range).iter().map(line).collect()
    }
}

/// A member as the emitter writes it.
fn emitted(slot: MemberSlot<'_>, value: Value) -> String {
    let holder = match slot.key {
        Some(key) => Value::from_iter([(key, value)]),
        None => Value::from_iter([value]),
    };
    shifted(&to_yaml(&holder), 0, slot.indent)
}

/// A key with nothing after its colon.
fn key_line(slot: MemberSlot<'_>) -> String {
    let entry = emitted(slot, Value::Null);
    format!("{}\n", entry.trim_end_matches(" null\n"))
}

/// How far the document indents its first map or list below a key.
fn step_to(style: ValueStyle, node: &LaidOutValue) -> Option<usize> {
    for member in &node.members {
        if node.style == ValueStyle::Map
            && member.value.style == style
            && let Some(inner) = member.value.members.first()
        {
            return Some(inner.column.saturating_sub(member.column));
        }
        if let Some(step) = step_to(style, &member.value) {
            return Some(step);
        }
    }
    None
}

fn style_of(value: &Value) -> ValueStyle {
    match value {
        Value::Object(map) if !map.is_empty() => ValueStyle::Map,
        Value::Array(items) if !items.is_empty() => ValueStyle::List,
        _ => ValueStyle::Whole,
    }
}

fn items_of(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// For each new item, the old one that it replaces. Items are appended or removed, never reordered.
fn align(old: &[Value], new: &[Value]) -> Vec<Option<usize>> {
    let mut replaced = Vec::with_capacity(new.len());
    let mut position = 0;
    let mut removals_left = old.len().saturating_sub(new.len());
    for item in new {
        while removals_left > 0 && !is_same_item(&old[position], item) {
            position += 1;
            removals_left -= 1;
        }
        replaced.push((position < old.len()).then_some(position));
        position += 1;
    }
    replaced
}

/// An object in a List is the same one for as long as it keeps its kind and name.
fn is_same_item(old: &Value, new: &Value) -> bool {
    let is_same_object = old["kind"].is_string()
        && old["kind"] == new["kind"]
        && old["metadata"]["name"] == new["metadata"]["name"];
    is_same_object || old == new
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
    let margin_length = lines
        .split_inclusive('\n')
        .take_while(is_margin)
        .map(str::len)
        .sum();
    let (margin, data) = lines.split_at(margin_length);
    let after_dash = data.get(column + 1..).unwrap_or_default();
    format!("{margin}{:column$}-{after_dash}", "")
}
