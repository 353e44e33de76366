//! One YAML value. Copies share their maps and lists until one of them changes, so a base costs its overlays little.

use std::sync::Arc;

use super::place::{Outcome, Place};
use super::scalar::{self, Style, Tag};

#[derive(Clone)]
pub struct Node {
    pub content: Content,
    pub style: Style,
    pub twin: Twin,
    pub place: Place,
}

#[derive(Clone)]
pub enum Content {
    Scalar {
        text: Arc<str>,
        tag: Tag,
    },
    /// A key may be repeated. That is an error only when the map is printed.
    Map(Arc<Vec<Entry>>),
    List(Arc<Vec<Node>>),
}

#[derive(Clone)]
pub struct Entry {
    pub key: Key,
    pub value: Node,
}

#[derive(Clone)]
pub struct Key {
    pub text: Arc<str>,
    pub style: Style,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    Map,
    List,
}

/// Marks the scalars of one object that kustomize holds as a single node. `twins.rs` explains.
#[derive(Clone, Copy, Default)]
pub struct Twin {
    /// Zero for a scalar that stands alone.
    pub group: u32,
    pub is_overwritten: bool,
}

impl Shape {
    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar => "a single value",
            Self::Map => "a map",
            Self::List => "a list",
        }
    }
}

impl Key {
    pub fn plain(text: &str) -> Self {
        Self {
            text: text.into(),
            style: Style::Plain,
        }
    }
}

impl Default for Node {
    fn default() -> Self {
        Self::scalar("", Tag::Null, &Place::default())
    }
}

impl Node {
    pub fn new(content: Content, style: Style, place: &Place) -> Self {
        Self {
            content,
            style,
            twin: Twin::default(),
            place: place.clone(),
        }
    }

    pub fn scalar(text: &str, tag: Tag, place: &Place) -> Self {
        let text = text.into();
        Self::new(Content::Scalar { text, tag }, Style::Plain, place)
    }

    pub fn string(text: &str, place: &Place) -> Self {
        let mut node = Self::scalar(text, Tag::Str, place);
        if text.contains('\n') {
            node.style = Style::Literal;
        }
        node
    }

    pub fn untagged(text: &str, place: &Place) -> Self {
        Self::scalar(text, Tag::Untagged, place)
    }

    pub fn empty(shape: Shape, place: &Place) -> Self {
        match shape {
            Shape::Scalar => Self::untagged("", place),
            Shape::Map => Self::new(Content::Map(Arc::default()), Style::Plain, place),
            Shape::List => Self::new(Content::List(Arc::default()), Style::Plain, place),
        }
    }

    pub fn shape(&self) -> Shape {
        match self.content {
            Content::Scalar { .. } => Shape::Scalar,
            Content::Map(_) => Shape::Map,
            Content::List(_) => Shape::List,
        }
    }

    pub fn tag(&self) -> Option<Tag> {
        match self.content {
            Content::Scalar { tag, .. } => Some(tag),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        self.tag() == Some(Tag::Null)
    }

    pub fn is_string(&self) -> bool {
        matches!(self.tag(), Some(Tag::Str | Tag::Untagged))
    }

    /// Null, `{}` or `[]`.
    pub fn is_empty(&self) -> bool {
        match &self.content {
            Content::Scalar { tag, .. } => *tag == Tag::Null,
            Content::Map(entries) => entries.is_empty(),
            Content::List(items) => items.is_empty(),
        }
    }

    /// A scalar as it was written, so `null` for that null. It is empty for a map or a list.
    pub fn text(&self) -> &str {
        match &self.content {
            Content::Scalar { text, .. } => text,
            _ => "",
        }
    }

    /// As [`Self::text`], but empty for every null.
    pub fn value(&self) -> &str {
        if self.is_null() { "" } else { self.text() }
    }

    pub fn entries(&self) -> &[Entry] {
        match &self.content {
            Content::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn entries_mut(&mut self) -> Option<&mut Vec<Entry>> {
        match &mut self.content {
            Content::Map(entries) => Some(Arc::make_mut(entries)),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Self] {
        match &self.content {
            Content::List(items) => items,
            _ => &[],
        }
    }

    pub fn items_mut(&mut self) -> Option<&mut Vec<Self>> {
        match &mut self.content {
            Content::List(items) => Some(Arc::make_mut(items)),
            _ => None,
        }
    }

    /// A map's values, or a list's items.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let values = self.entries().iter().map(|entry| &entry.value);
        values.chain(self.items())
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        let (entries, items): (&mut [Entry], &mut [Self]) = match &mut self.content {
            Content::Scalar { .. } => (&mut [], &mut []),
            Content::Map(entries) => (Arc::make_mut(entries).as_mut_slice(), &mut []),
            Content::List(items) => (&mut [], Arc::make_mut(items).as_mut_slice()),
        };
        entries
            .iter_mut()
            .map(|entry| &mut entry.value)
            .chain(items)
    }

    pub fn position(&self, key: &str) -> Option<usize> {
        self.entries()
            .iter()
            .position(|entry| *entry.key.text == *key)
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        Some(&self.entries()[self.position(key)?].value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let position = self.position(key)?;
        Some(&mut self.entries_mut()?[position].value)
    }

    /// The value under a key, or nothing if that is absent or no scalar.
    pub fn value_of(&self, key: &str) -> &str {
        self.get(key).map_or("", Self::value)
    }

    pub fn remove(&mut self, key: &str) -> Option<Self> {
        let position = self.position(key)?;
        Some(self.entries_mut()?.remove(position).value)
    }

    /// Fails unless this has the shape, or is null.
    pub fn expect(&self, shape: Shape) -> Outcome<()> {
        if self.is_null() || self.shape() == shape {
            return Ok(());
        }
        let found = self.shape().name();
        Err(self.place.fails(format!(
            "kustomize needs {} here, but finds {found}",
            shape.name()
        )))
    }

    /// Puts `new` here. The old style stays, so a number over a quoted string is a string.
    pub fn overwrite(&mut self, new: Self) {
        self.content = new.content;
        self.place = new.place;
        self.twin.is_overwritten = true;
    }

    /// Changes a scalar's text, and keeps its tag.
    pub fn set_text(&mut self, new: &str, place: &Place) {
        let tag = self.tag().unwrap_or(Tag::Untagged);
        self.overwrite(Self::scalar(new, tag, place));
    }

    /// Quotes a string that YAML 1.1 would take for something else, as kustomize does whenever it sets a field.
    pub fn quote_if_ambiguous(&mut self) {
        if self.style == Style::Plain
            && self.is_string()
            && scalar::is_other_type_in_old_yaml(self.text())
        {
            self.style = Style::DoubleQuoted;
        }
    }

    /// Sets a key of this map. On a null it does nothing.
    pub fn set(&mut self, key: &str, value: Self) -> Outcome<()> {
        self.expect(Shape::Map)?;
        match self.get_mut(key) {
            Some(old) => old.overwrite(value),
            None => self.push(Key::plain(key), value),
        }
        Ok(())
    }

    /// Adds a key that this map lacks.
    pub fn push(&mut self, key: Key, mut value: Self) {
        value.quote_if_ambiguous();
        if let Some(entries) = self.entries_mut() {
            entries.push(Entry { key, value });
        }
    }

    /// The value under a key of this map, which is made empty if it is absent. A null has none.
    pub fn get_or_make(
        &mut self,
        key: &str,
        shape: Shape,
        place: &Place,
    ) -> Outcome<Option<&mut Self>> {
        self.expect(Shape::Map)?;
        if self.get(key).is_none() {
            self.push(Key::plain(key), Self::empty(shape, place));
        }
        Ok(self.get_mut(key))
    }
}
