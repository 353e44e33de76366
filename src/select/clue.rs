//! What a rule says about the text of every object that it can match.

use regex_syntax::hir::{Hir, HirKind};

/// Texts of which a matching object shows at least one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Clue(Vec<String>);

impl Clue {
    pub fn any_of(texts: impl IntoIterator<Item = String>) -> Self {
        Self(texts.into_iter().collect())
    }

    pub fn of_label(key: &str, values: &[String]) -> Self {
        Self::any_of(values.iter().map(|value| format!("{key}={value}")))
    }

    /// What a text holds if this regular expression matches it.
    pub fn all_of_regex(regex: &str) -> Vec<Self> {
        regex_syntax::parse(regex).map_or(Vec::new(), |parsed| clues_in(&parsed))
    }

    /// One for each piece of a pattern, between the characters that stand for any text.
    pub fn all_between(wildcard: char, pattern: &str) -> Vec<Self> {
        let pieces = pattern.split(wildcard).filter(|piece| !piece.is_empty());
        pieces
            .map(|piece| Self::any_of([piece.to_owned()]))
            .collect()
    }

    /// The longest clue of each choice, together. There is none if one choice has none.
    pub(super) fn of_either(choices: impl Iterator<Item = Vec<Self>>) -> Vec<Self> {
        let mut texts = Vec::new();
        for clues in choices {
            let Some(longest) = clues.into_iter().max_by_key(Self::shortest) else {
                return Vec::new();
            };
            texts.extend(longest.0);
        }
        vec![Self(texts)]
    }

    /// Some rules ignore letter case, and so does the search, but only in ASCII.
    pub(super) fn is_usable(&self) -> bool {
        let is_usable = |text: &String| !text.is_empty() && text.is_ascii();
        self.0.iter().all(is_usable)
    }

    pub(super) fn texts(&self) -> &[String] {
        &self.0
    }

    pub(super) fn shortest(&self) -> usize {
        self.0.iter().map(String::len).min().unwrap_or(usize::MAX)
    }
}

fn clues_in(expression: &Hir) -> Vec<Clue> {
    match expression.kind() {
        HirKind::Literal(literal) => {
            let text = String::from_utf8_lossy(&literal.0).into_owned();
            vec![Clue::any_of([text])]
        }
        HirKind::Capture(group) => clues_in(&group.sub),
        HirKind::Repetition(repeated) if repeated.min > 0 => clues_in(&repeated.sub),
        HirKind::Concat(parts) => parts.iter().flat_map(clues_in).collect(),
        HirKind::Alternation(choices) => Clue::of_either(choices.iter().map(clues_in)),
        _ => Vec::new(),
    }
}
