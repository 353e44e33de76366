//! What the quick reader builds: plain data, packed data, or a tree that also knows how each value was written.

use std::vec::Drain;

use libyaml_safer::ScalarStyle;
use serde_json::{Map, Value};

use super::scalar::{self, Plain};
use crate::data::Piece;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// By indentation.
    Block,
    /// In brackets.
    Flow,
}

/// A function that returns `None` leaves the document to the full scanner.
pub trait Tree: Sized + Send {
    type Key: Send;

    fn plain_key(text: &str) -> Option<Self::Key>;
    fn quoted_key(text: String) -> Self::Key;
    /// The text is empty where nothing follows a key or a dash.
    fn plain(text: &str) -> Option<Self>;
    /// A quoted or a block scalar.
    fn styled(text: String, style: ScalarStyle) -> Self;
    fn map(entries: Drain<'_, (Self::Key, Self)>, layout: Layout) -> Option<Self>;
    fn list(items: Drain<'_, Self>, layout: Layout) -> Self;
}

impl Tree for Value {
    type Key = String;

    fn plain_key(text: &str) -> Option<String> {
        scalar::resolve(text).into_key(text).ok()
    }

    fn quoted_key(text: String) -> String {
        text
    }

    fn plain(text: &str) -> Option<Self> {
        scalar::resolve(text).into_value(text).ok()
    }

    fn styled(text: String, _: ScalarStyle) -> Self {
        Self::String(text)
    }

    /// The full scanner warns of a repeated key.
    fn map(entries: Drain<'_, (String, Self)>, _: Layout) -> Option<Self> {
        let mut map = Map::with_capacity(entries.len());
        for (key, value) in entries {
            let earlier = map.insert(key, value);
            if earlier.is_some() {
                return None;
            }
        }
        Some(Self::Object(map))
    }

    fn list(items: Drain<'_, Self>, _: Layout) -> Self {
        items.collect()
    }
}

impl Tree for Piece {
    type Key = Self;

    fn plain_key(text: &str) -> Option<Self> {
        match scalar::resolve(text) {
            Plain::Text => Some(Self::of_text(text)),
            other => Some(Self::of_text(&other.into_key(text).ok()?)),
        }
    }

    fn quoted_key(text: String) -> Self {
        Self::of_text(&text)
    }

    fn plain(text: &str) -> Option<Self> {
        match scalar::resolve(text) {
            Plain::Text => Some(Self::of_text(text)),
            other => Some(Self::of(&other.into_value(text).ok()?)),
        }
    }

    fn styled(text: String, _: ScalarStyle) -> Self {
        Self::of_text(&text)
    }

    fn map(entries: Drain<'_, (Self, Self)>, _: Layout) -> Option<Self> {
        Self::map(entries.as_slice())
    }

    fn list(items: Drain<'_, Self>, _: Layout) -> Self {
        Self::list(items.as_slice())
    }
}
