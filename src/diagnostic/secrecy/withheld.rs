//! The texts that one document keeps secret, which are taken out of every message about it.

use std::fmt;

use foldhash::HashSet;
use serde_json::Value;

use super::words;
use crate::path::{FieldPath, Segment};

/// What stands in for something that is not shown.
pub const HIDDEN: &str = "***";
/// A shorter word with no quotes around it is more likely the message's own.
const SHORTEST_BARE_WORD: usize = 6;
/// What a message may put next to a text that it repeats.
const PUNCTUATION: [char; 6] = ['(', ')', ',', ':', ';', '.'];
/// Trying every pair of quotes takes quadratic time, so a message with more of them is cut short.
const MOST_QUOTES: usize = 200;

#[derive(Default, PartialEq, Eq)]
pub struct Withheld {
    texts: HashSet<String>,
    /// Those of the texts that have several words, longest first, since one may be part of another.
    phrases: Vec<String>,
}

impl fmt::Debug for Withheld {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Withheld").finish_non_exhaustive()
    }
}

impl Withheld {
    /// Blanking a text that is also in plain sight would give away that some secret equals it, so those are left.
    pub fn new<'t>(hidden: impl IntoIterator<Item = &'t str>, shown: &HashSet<&str>) -> Self {
        let mut texts = HashSet::default();
        for text in hidden {
            if text.is_empty() || shown.contains(text) || words::is_known(text) {
                continue;
            }
            // Messages quote a text as it is, as Rust escapes it, or as JSON does.
            texts.insert(text.to_owned());
            if !words::reads_as_name(text) {
                texts.insert(text.escape_debug().to_string());
                texts.insert(unquoted(&format!("{text:?}")));
                texts.insert(unquoted(&Value::from(text).to_string()));
            }
        }
        let is_phrase = |text: &&String| {
            text.len() >= SHORTEST_BARE_WORD && text.trim().contains(char::is_whitespace)
        };
        let mut phrases: Vec<String> = texts.iter().filter(is_phrase).cloned().collect();
        phrases.sort_by(|one, other| other.len().cmp(&one.len()).then_with(|| one.cmp(other)));
        Self { texts, phrases }
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    pub fn remove_from_name(&self, name: &mut String) {
        if self.texts.contains(name) {
            *name = HIDDEN.to_owned();
        }
    }

    pub fn remove_from_path(&self, path: &mut FieldPath) {
        let mut segments = path.segments().to_vec();
        for segment in &mut segments {
            if let Segment::Key(key) = segment {
                self.remove_from_name(key);
            }
        }
        *path = segments.into_iter().collect();
    }

    pub fn remove_from_text(&self, text: &mut String) {
        for quote in ['`', '"'] {
            self.remove_quoted(text, quote);
        }
        self.remove_phrases(text);
        self.remove_bare(text);
    }

    fn remove_quoted(&self, text: &mut String, quote: char) {
        if let Some((offset, _)) = text.match_indices(quote).nth(MOST_QUOTES) {
            text.truncate(offset);
        }
        while let Some(secret) = self.first_quoted(text, quote) {
            text.replace_range(secret, HIDDEN);
        }
    }

    /// A secret may hold quotes itself, so any two may be the ones around it.
    fn first_quoted(&self, text: &str, quote: char) -> Option<std::ops::Range<usize>> {
        let quotes: Vec<usize> = text.match_indices(quote).map(|(at, _)| at).collect();
        for (position, open) in quotes.iter().enumerate() {
            for close in quotes[position + 1..].iter().rev() {
                let inside = &text[open + 1..*close];
                if inside != HIDDEN && self.texts.contains(inside) {
                    return Some(open + 1..*close);
                }
            }
        }
        None
    }

    /// A text of several words is hardly the message's own, so it is removed wherever it stands.
    fn remove_phrases(&self, text: &mut String) {
        for phrase in &self.phrases {
            if text.contains(phrase) {
                *text = text.replace(phrase, HIDDEN);
            }
        }
    }

    /// A word of small letters alone is left, since it may well be the message's own.
    fn remove_bare(&self, text: &mut String) {
        let secrets: Vec<String> = text
            .split(' ')
            .flat_map(|word| [word, word.trim_matches(PUNCTUATION)])
            .filter(|word| word.len() >= SHORTEST_BARE_WORD)
            .filter(|word| !word.bytes().all(|byte| byte.is_ascii_lowercase()))
            .filter(|word| self.texts.contains(*word))
            .map(str::to_owned)
            .collect();
        for secret in secrets {
            *text = text.replace(&secret, HIDDEN);
        }
    }
}

fn unquoted(quoted: &str) -> String {
    quoted[1..quoted.len() - 1].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_removed_however_it_is_quoted_but_the_messages_own_words_stay() {
        let hidden = ["hunter2", "a\"b`c\n", "required", "web", "password"];
        let withheld = Withheld::new(hidden, &HashSet::from_iter(["web"]));
        let mut text = format!(
            "`web` is required: `password`, `required`, {0:?}, `{0}` or hunter2.",
            hidden[1]
        );
        withheld.remove_from_text(&mut text);
        assert_eq!(
            text,
            "`web` is required: `password`, `***`, \"***\", `***` or ***."
        );
    }
}
