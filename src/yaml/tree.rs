//! What the quick reader builds: plain data, or a tree that also knows how each value was written.

use libyaml_safer::ScalarStyle;
use serde_json::{Map, Value};

use super::scalar;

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
    fn map(
        entries: impl ExactSizeIterator<Item = (Self::Key, Self)>,
        layout: Layout,
    ) -> Option<Self>;
    fn list(items: impl Iterator<Item = Self>, layout: Layout) -> Self;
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
    fn map(entries: impl ExactSizeIterator<Item = (String, Self)>, _: Layout) -> Option<Self> {
        let mut map = Map::with_capacity(entries.len());
        for (key, value) in entries {
            let earlier = map.insert(key, value);
            if earlier.is_some() {
                return None;
            }
        }
        Some(Self::Object(map))
    }

    fn list(items: impl Iterator<Item = Self>, _: Layout) -> Self {
        items.collect()
    }
}
