//! What the rule needs to know of a value, so that it can judge both data and the text that the data came from.

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueForm<'w> {
    Null,
    /// A string, or any scalar whose spelling is known.
    Text(&'w str),
    NumberOrBoolean,
    /// An alias, which stands for a value that is written elsewhere.
    Alias,
    List,
    Map,
}

pub trait Written: Sized {
    fn form(&self) -> ValueForm<'_>;

    /// The entries of a map, repeated keys included. Any other value has none.
    fn fields(&self) -> impl Iterator<Item = (&str, &Self)>;

    fn has_field(&self, wanted: &str) -> bool {
        self.fields().any(|(key, _)| key == wanted)
    }

    /// Each text that a map gives for this key.
    fn texts_at(&self, wanted: &str) -> impl Iterator<Item = &str> {
        self.fields()
            .filter(move |(key, _)| *key == wanted)
            .filter_map(|(_, value)| match value.form() {
                ValueForm::Text(text) => Some(text),
                _ => None,
            })
    }
}

impl Written for Value {
    fn form(&self) -> ValueForm<'_> {
        match self {
            Self::Null => ValueForm::Null,
            Self::String(text) => ValueForm::Text(text),
            Self::Bool(_) | Self::Number(_) => ValueForm::NumberOrBoolean,
            Self::Array(_) => ValueForm::List,
            Self::Object(_) => ValueForm::Map,
        }
    }

    fn fields(&self) -> impl Iterator<Item = (&str, &Self)> {
        let entries = self.as_object().into_iter().flatten();
        entries.map(|(key, value)| (key.as_str(), value))
    }
}
