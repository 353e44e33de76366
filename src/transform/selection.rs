//! A rule's target, and the error for a rule that matches nothing.

use std::collections::BTreeSet;

use super::codes;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, closest_of_all};
use crate::ecosystem::markers;
use crate::object::{Object, Origin};
use crate::path::FieldPath;
use crate::schema::Scope;
use crate::select::index::Clue;
use crate::select::target::{Matcher, Target};
use crate::server::Cluster;

pub const OPTIONAL_HELP: &str =
    "if that is expected, set `optional: true` on the rule, or pass --optional with its flag";

pub struct Selection {
    target: Target,
    matcher: Matcher,
    pub optional: bool,
    written: Origin,
}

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
            let meant = (earlier_faults < MOST_GUESSES).then(|| self.meant_by(&selection.target));
            messages.push((rule, selection.unmatched(noun, meant.flatten(), cluster)));
        }
        messages.sort_by_key(|(rule, _)| *rule);
        diagnostics.extend(messages.into_iter().map(|(_, message)| message));
    }

    fn meant_by(&self, target: &Target) -> Option<&str> {
        misspelt(&target.kind, self.kinds.iter())
            .or_else(|| misspelt(&target.name, self.names.iter()))
    }
}

impl Selection {
    /// `rule` is where the rule stands; its target is under the key `target`.
    pub fn new(
        target: &Target,
        optional: bool,
        rule: &Origin,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        let written = rule.inside(&FieldPath::of("target"));
        Ok(Self {
            matcher: target.compile(&written, diagnostics)?,
            target: target.clone(),
            optional,
            written,
        })
    }

    pub fn of_flag(matcher: Matcher, target: Target, optional: bool) -> Self {
        Self {
            target,
            matcher,
            optional,
            written: Origin::default(),
        }
    }

    pub fn names_namespace(&self) -> bool {
        !self.target.namespace.is_empty()
    }

    pub fn clues(&self) -> Vec<Clue> {
        self.matcher.clues()
    }

    pub fn matches(&self, object: &Object, cluster: &Cluster<'_>) -> bool {
        let is_global = self.names_namespace()
            && cluster.catalog().scope(object.group(), object.kind()) == Some(Scope::Cluster);
        let namespace = object
            .namespace()
            .or(cluster.namespace())
            .filter(|_| !is_global);
        self.matcher.matches(object, namespace) && !markers::is_local_config(object)
    }

    fn unmatched(&self, noun: &str, meant: Option<&str>, cluster: &Cluster<'_>) -> Diagnostic {
        let help = match meant {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if self.names_namespace() && cluster.namespace().is_none() => {
                "objects that name no namespace match only if -n gives one".into()
            }
            None => OPTIONAL_HELP.into(),
        };
        let message = format!("no {noun} matches the target {}", self.target);
        let problem = self
            .written
            .error(codes::UNMATCHED_RULE, &FieldPath::root(), message);
        problem.with_help(help)
    }
}

/// The known word that `word` is a slip for, unless it is known itself.
fn misspelt<'k>(word: &str, known: impl Iterator<Item = &'k String> + Clone) -> Option<&'k str> {
    if word.is_empty() || known.clone().any(|other| other == word) {
        return None;
    }
    closest_of_all(word, known.map(String::as_str))
}

pub fn remove(objects: &mut Vec<Object>, positions: &BTreeSet<usize>) {
    if positions.is_empty() {
        return;
    }
    for (at, object) in std::mem::take(objects).into_iter().enumerate() {
        if !positions.contains(&at) {
            objects.push(object);
        }
    }
}
