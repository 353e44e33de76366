//! A rule's target, and the error for a rule that matches nothing.

use std::collections::BTreeSet;

use super::codes;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, closest};
use crate::ecosystem::markers;
use crate::object::{Object, Origin};
use crate::path::FieldPath;
use crate::schema::{Catalog, Scope};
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

/// How the search for one target has gone so far.
pub enum TargetSearch {
    /// The target matched, or its rule is optional.
    Satisfied,
    /// The kinds and names that were there instead, among which the target may have a misspelt one.
    Unmatched {
        kinds: BTreeSet<String>,
        names: Vec<String>,
    },
}

impl TargetSearch {
    /// Adds the search for the same target among other objects.
    pub fn absorb(&mut self, other: Self) {
        let Self::Unmatched { kinds, names } = self else {
            return;
        };
        match other {
            Self::Satisfied => *self = Self::Satisfied,
            Self::Unmatched {
                kinds: other_kinds,
                names: other_names,
            } => {
                kinds.extend(other_kinds);
                names.extend(other_names);
            }
        }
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

    /// Whether this object decides if others match: a CRD says whether its resources are in any namespace.
    pub fn consults(&self, object: &Object) -> bool {
        self.names_namespace() && object.is_crd()
    }

    fn names_namespace(&self) -> bool {
        !self.target.namespace.is_empty()
    }

    /// The positions of the objects that match, in order.
    pub fn find(&self, objects: &[Object], cluster: &Cluster<'_>) -> Vec<usize> {
        let with_own_crds = self
            .names_namespace()
            .then(|| cluster.with_crds_of(objects));
        let catalog = with_own_crds.as_ref().map(Cluster::catalog);
        (0..objects.len())
            .filter(|at| self.matches(&objects[*at], catalog, cluster))
            .collect()
    }

    fn matches(
        &self,
        object: &Object,
        catalog: Option<&Catalog<'_>>,
        cluster: &Cluster<'_>,
    ) -> bool {
        let scope = catalog.and_then(|catalog| catalog.scope(object.group(), object.kind()));
        let namespace = match scope {
            Some(Scope::Cluster) => None,
            Some(Scope::Namespaced) | None => object.namespace().or(cluster.namespace()),
        };
        self.matcher.matches(object, namespace) && !markers::is_local_config(object)
    }

    /// The search that found `match_count` of `objects`.
    pub fn search(&self, match_count: usize, objects: &[Object]) -> TargetSearch {
        if match_count > 0 || self.optional {
            return TargetSearch::Satisfied;
        }
        let mut kinds = BTreeSet::new();
        let mut names = Vec::new();
        for object in objects {
            if !kinds.contains(object.kind()) {
                kinds.insert(object.kind().to_owned());
            }
            if !self.target.name.is_empty() {
                names.push(object.name().to_owned());
            }
        }
        TargetSearch::Unmatched { kinds, names }
    }

    /// The error, if the search of a whole stream found no `noun`.
    pub fn unmatched(
        &self,
        noun: &str,
        search: &TargetSearch,
        cluster: &Cluster<'_>,
    ) -> Option<Diagnostic> {
        let TargetSearch::Unmatched { kinds, names } = search else {
            return None;
        };
        let kinds = kinds.iter().map(String::as_str).collect();
        let names = names.iter().map(String::as_str).collect();
        let meant =
            misspelt(&self.target.kind, &kinds).or_else(|| misspelt(&self.target.name, &names));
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
        Some(problem.with_help(help))
    }
}

/// The known word that `word` is a slip for, unless it is known itself.
fn misspelt<'k>(word: &str, known: &BTreeSet<&'k str>) -> Option<&'k str> {
    if word.is_empty() || known.contains(word) {
        return None;
    }
    closest(word, known.iter().copied())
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
