//! A rule's target, and the error for a rule that matches nothing.

use std::collections::BTreeSet;

use super::codes;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::ecosystem::markers;
use crate::object::{Object, Origin};
use crate::path::FieldPath;
use crate::schema::Scope;
use crate::select::clue::Clue;
use crate::select::target::{Matcher, Target};
use crate::server::Cluster;

pub const OPTIONAL_HELP: &str =
    "if that is expected, set `optional: true` on the rule, or pass --optional with its flag";

pub struct Selection {
    pub target: Target,
    matcher: Matcher,
    pub optional: bool,
    written: Origin,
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

    pub fn unmatched(&self, noun: &str, meant: Option<&str>, cluster: &Cluster<'_>) -> Diagnostic {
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
