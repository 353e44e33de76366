//! Keeps track of which rules have found an object, and guesses what the others meant.

use std::collections::BTreeSet;

use super::selection::Selection;
use crate::diagnostic::{Diagnostic, Diagnostics, closest_of_all};
use crate::object::Object;
use crate::select::target::Target;
use crate::server::Cluster;

/// Each guess reads every name of the stream, and more faults than this have some other cause than spelling.
pub const MOST_GUESSES: usize = 20;

/// How the search for a step's targets has gone so far. It knows rules by their positions.
#[derive(Default)]
pub struct TargetSearch {
    pub matched: BTreeSet<usize>,
    /// What the rules have had to say about the objects that they matched.
    pub messages: Vec<(usize, Diagnostic)>,
    /// The kinds and names that were there, among which a target may have a misspelt one.
    kinds: BTreeSet<String>,
    names: Vec<String>,
}

impl TargetSearch {
    /// Adds the search among later objects.
    pub fn absorb(&mut self, later: Self) {
        self.matched.extend(later.matched);
        self.messages.extend(later.messages);
        self.kinds.extend(later.kinds);
        self.names.extend(later.names);
    }

    pub fn note_present(&mut self, objects: &[Object]) {
        for object in objects {
            if !self.kinds.contains(object.kind()) {
                self.kinds.insert(object.kind().to_owned());
            }
            self.names.push(object.name().to_owned());
        }
    }

    pub fn note_match(&mut self, rule: usize, messages: Diagnostics) {
        self.matched.insert(rule);
        self.messages
            .extend(messages.into_iter().map(|message| (rule, message)));
    }

    /// Gives each rule's messages, or the error that it found no `noun` in the whole stream.
    pub fn conclude<'s>(
        mut self,
        selections: impl Iterator<Item = &'s Selection>,
        noun: &str,
        cluster: &Cluster<'_>,
        diagnostics: &mut Diagnostics,
    ) {
        let mut messages = std::mem::take(&mut self.messages);
        let rules = selections.enumerate();
        let unmatched =
            rules.filter(|(rule, selection)| !selection.optional && !self.matched.contains(rule));
        for (earlier_faults, (rule, selection)) in unmatched.enumerate() {
            let meant = if earlier_faults < MOST_GUESSES {
                self.meant_by(&selection.target)
            } else {
                None
            };
            messages.push((rule, selection.unmatched(noun, meant, cluster)));
        }
        messages.sort_by_key(|(rule, _)| *rule);
        diagnostics.extend(messages.into_iter().map(|(_, message)| message));
    }

    fn meant_by(&self, target: &Target) -> Option<&str> {
        misspelt(&target.kind, self.kinds.iter())
            .or_else(|| misspelt(&target.name, self.names.iter()))
    }
}

/// The known word that `word` is a slip for, unless it is known itself.
fn misspelt<'k>(word: &str, known: impl Iterator<Item = &'k String> + Clone) -> Option<&'k str> {
    if word.is_empty() || known.clone().any(|other| other == word) {
        return None;
    }
    closest_of_all(word, known.map(String::as_str))
}
