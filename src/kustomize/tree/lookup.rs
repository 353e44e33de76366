//! The dotted paths of replacements and vars, such as `spec.containers.[name=web].image`.

use super::node::{Content, Entry, Key, Node, Shape};
use super::place::{Outcome, Place};
use super::scalar::Style;

#[derive(Clone)]
pub enum Step {
    Key(String),
    Index(usize),
    /// `[KEY=VALUE]`, or `[=VALUE]` in a list of scalars.
    Item(ItemMatch),
    /// `*`.
    Every,
}

#[derive(Clone)]
pub struct ItemMatch {
    pub key: String,
    pub value: String,
}

impl Step {
    fn is_blank(&self) -> bool {
        matches!(self, Self::Key(key) if key.trim().is_empty())
    }

    /// What a value must be for this step to go into it.
    pub fn holder(&self) -> Shape {
        match self {
            Self::Key(_) | Self::Every => Shape::Map,
            Self::Index(_) | Self::Item(_) => Shape::List,
        }
    }
}

/// Splits at each `separator` that no backslash stands before.
pub fn split_path(path: &str, separator: char) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for part in path
        .strip_prefix(separator)
        .unwrap_or(path)
        .split(separator)
    {
        match parts.last_mut() {
            Some(last) if last.ends_with('\\') => {
                last.pop();
                last.push(separator);
                last.push_str(part);
            }
            _ => parts.push(part.to_owned()),
        }
    }
    parts
}

/// `place` is where the path is written.
pub fn path_steps(path: &str, place: &Place) -> Outcome<Vec<Step>> {
    let mut steps = Vec::new();
    let mut parts = split_path(path, '.').into_iter();
    while let Some(mut part) = parts.next() {
        // Brackets hold dots together. Without a `=` they hold a plain key.
        if part.starts_with('[') && !part.ends_with(']') {
            while !part.ends_with(']')
                && let Some(next) = parts.next()
            {
                part = format!("{part}.{next}");
            }
            if !part.contains('=') {
                part = part.trim_matches(['[', ']']).to_owned();
            }
        }
        steps.push(step_of(part, place)?);
    }
    Ok(steps)
}

pub fn step_of(part: String, place: &Place) -> Outcome<Step> {
    if let Ok(index) = part.parse() {
        return Ok(Step::Index(index));
    }
    if part == "*" {
        return Ok(Step::Every);
    }
    let Some(inside) = part
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
    else {
        return Ok(Step::Key(part));
    };
    match inside.split_once('=') {
        Some((key, value)) => Ok(Step::Item(ItemMatch {
            key: key.to_owned(),
            value: value.to_owned(),
        })),
        None => Err(place.fails(format!("`{part}` must be written `[KEY=VALUE]`"))),
    }
}

/// The one node at a path, where `[KEY=VALUE]` is the first item with exactly that value.
pub fn find<'n>(root: &'n Node, steps: &[Step], place: &Place) -> Outcome<Option<&'n Node>> {
    let mut node = root;
    for step in steps.iter().filter(|step| !step.is_blank()) {
        match position_of(step, node, place)?.and_then(|position| node.children().nth(position)) {
            Some(child) => node = child,
            None => return Ok(None),
        }
    }
    Ok(Some(node))
}

/// As [`find`], for a node that must be there.
pub fn find_mut<'n>(root: &'n mut Node, steps: &[Step], place: &Place) -> Outcome<&'n mut Node> {
    let mut node = root;
    for step in steps.iter().filter(|step| !step.is_blank()) {
        let child =
            position_of(step, node, place)?.and_then(|position| node.children_mut().nth(position));
        node = child.ok_or_else(|| place.fails("there is no such field"))?;
    }
    Ok(node)
}

fn position_of(step: &Step, node: &Node, place: &Place) -> Outcome<Option<usize>> {
    let is_last_item = matches!(step, Step::Key(key) if key == "-");
    node.expect(if is_last_item {
        Shape::List
    } else {
        step.holder()
    })?;
    Ok(match step {
        Step::Every => return Err(place.fails("`*` cannot stand in the path of a source")),
        Step::Key(_) if is_last_item => node.items().len().checked_sub(1),
        Step::Key(key) => node.position(key.trim()),
        Step::Index(index) => Some(*index),
        Step::Item(wanted) => node.items().iter().position(|item| wanted.is_exactly(item)),
    })
}

impl ItemMatch {
    /// The scalar of an item that the value is compared with.
    pub fn compared<'n>(&self, item: &'n Node) -> Option<&'n Node> {
        if self.key.is_empty() {
            Some(item)
        } else {
            item.get(&self.key)
        }
    }

    /// Adds an item that has this value to a list.
    pub fn add_to(&self, list: &mut Node, place: &Place) {
        let mut item = Node::untagged(&self.value, place);
        if !self.key.is_empty() {
            let entry = Entry {
                key: Key::plain(&self.key),
                value: item,
            };
            item = Node::new(Content::Map(vec![entry].into()), Style::Plain, place);
        }
        if let Some(items) = list.items_mut() {
            items.push(item);
        }
    }

    pub fn is_exactly(&self, item: &Node) -> bool {
        self.compared(item)
            .is_some_and(|node| node.text() == self.value)
    }
}
