//! The values that a deployer has taken from Secrets, which may then stand anywhere in ordinary objects.

use serde_json::Value;

use super::placement::Placement;
use crate::diagnostic::secrecy::HIDDEN;
use crate::object::ValueExt;

/// A shorter value would hide ordinary words and numbers all over a report.
const SHORTEST: usize = 6;

/// The longest come first, so that none leaves a part of another.
#[derive(Clone, Default)]
pub struct SecretTexts(Vec<String>);

impl SecretTexts {
    /// A chart that embeds a value indents its lines, and may double its quotes, so those forms count too.
    pub fn of(values: impl IntoIterator<Item = String>) -> Self {
        let mut texts = Vec::new();
        for value in values {
            texts.extend(
                value
                    .lines()
                    .flat_map(|line| [line.trim().to_owned(), line.trim().replace('\'', "''")]),
            );
            texts.push(value);
        }
        texts.retain(|text| text.len() >= SHORTEST);
        texts.sort_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
        texts.dedup();
        Self(texts)
    }

    pub fn of_units<'p>(placements: impl Iterator<Item = &'p Placement>) -> Self {
        Self::of(placements.flat_map(|placement| placement.secret_texts.clone()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn are_in(&self, value: &Value) -> bool {
        let holds = |text: &str| self.0.iter().any(|secret| text.contains(secret));
        !self.0.is_empty()
            && (holds(value.text())
                || (value.is_number() && holds(&value.to_string()))
                || value.entries().any(|(key, _)| holds(key))
                || value.children().any(|child| self.are_in(child)))
    }

    #[cfg(feature = "cli")]
    pub fn hidden_in(&self, text: &str) -> String {
        self.0
            .iter()
            .fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN))
    }

    /// A plain word, such as a database's user, is left in a name: it would hide the objects of a whole app.
    pub fn hide_in_name(&self, name: &mut String) {
        for secret in self
            .0
            .iter()
            .filter(|secret| !secret.bytes().all(|byte| byte.is_ascii_lowercase()))
        {
            *name = name.replace(secret, HIDDEN);
        }
    }
}
