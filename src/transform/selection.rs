//! A rule's target, and the error for a rule that matches nothing.

use std::collections::BTreeSet;

use super::Context;
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed, closest};
use crate::ecosystem::markers;
use crate::object::{Object, Origin};
use crate::path::FieldPath;
use crate::schema::Scope;
use crate::select::target::{Matcher, Target};

pub const OPTIONAL_HELP: &str =
    "if that is expected, set `optional: true` on the rule, or pass --optional with its flag";

pub struct Selection {
    target: Target,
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

    /// The positions of the objects that match, in order.
    pub fn find(&self, objects: &[Object], context: Context<'_>) -> Vec<usize> {
        let catalog = (!self.target.namespace.is_empty()).then(|| context.catalog(objects));
        let matches = |object: &Object| {
            let scope = catalog
                .as_ref()
                .and_then(|catalog| catalog.scope(object.group(), object.kind()));
            let namespace = object
                .namespace()
                .or(context.namespace)
                .filter(|_| scope != Some(Scope::Cluster));
            self.matcher.matches(object, namespace) && !markers::is_local_config(object)
        };
        (0..objects.len())
            .filter(|at| matches(&objects[*at]))
            .collect()
    }

    /// The error, unless the rule is optional, for finding no `noun` among `objects`.
    pub fn unmatched(
        &self,
        noun: &str,
        objects: &[Object],
        context: Context<'_>,
    ) -> Option<Diagnostic> {
        let Target {
            kind,
            name,
            namespace,
            ..
        } = &self.target;
        let near = |word: &str, known: BTreeSet<&str>| {
            let meant = closest(word, known.iter().copied())
                .filter(|_| !word.is_empty() && !known.contains(word));
            meant.map(|meant| format!("did you mean `{meant}`?"))
        };
        let lacks_namespace = !namespace.is_empty() && context.namespace.is_none();
        let help = near(kind, objects.iter().map(Object::kind).collect())
            .or_else(|| near(name, objects.iter().map(Object::name).collect()))
            .or_else(|| {
                lacks_namespace
                    .then(|| "objects that name no namespace match only if -n gives one".into())
            });
        let problem = self.written.error(
            Code::UNSORTED,
            &FieldPath::root(),
            format!("no {noun} matches the target {}", self.target),
        );
        (!self.optional).then(|| problem.with_help(help.unwrap_or_else(|| OPTIONAL_HELP.into())))
    }
}

/// Returns the positions of the rules that matched nothing. Every rule sees all of the objects, so two may overlap.
pub fn drop_all(
    objects: &mut Vec<Object>,
    rules: &[Selection],
    context: Context<'_>,
) -> BTreeSet<usize> {
    let found: Vec<Vec<usize>> = rules
        .iter()
        .map(|rule| rule.find(objects, context))
        .collect();
    remove(objects, &found.iter().flatten().copied().collect());
    (0..rules.len())
        .filter(|at| found[*at].is_empty())
        .collect()
}

pub fn remove(objects: &mut Vec<Object>, positions: &BTreeSet<usize>) {
    if !positions.is_empty() {
        let mut all = 0..;
        objects.retain(|_| all.next().is_some_and(|at| !positions.contains(&at)));
    }
}
