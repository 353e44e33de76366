//! The checks that only a custom resource goes through, each of which reads its compiled CRD.

use foldhash::HashSet;
use serde_json::Value;

use super::admission_codes::{RATCHETED, SERVER_WARNING};
use super::codes::{
    PRUNED_FIELD, UNCHECKED_CEL_RULES, UNCHECKED_SCHEMA_KEYWORD, UNCHECKED_WITHOUT_SCHEMA,
};
use super::decode::decode;
use super::doubt::Versions;
use super::node::{Node, inspect};
use super::plugins::with_unknowns;
use super::resource_metadata::{Naming, check_metadata};
use super::rules;
use super::write::{Previous, Write};
use crate::cel::{self, Unknown};
use crate::diagnostic::{Code, Diagnostic};
use crate::kube::gates::Gate;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::codes::{
    DUPLICATE_ITEM, FAILED_RULE, MISSING_FIELD, UNSUPPORTED_VALUE, WRONG_LENGTH, WRONG_TYPE,
};
use crate::schema::openapi::{self, RULES_SINCE, Revision, RuleFailure, RuleFault, Schema};
use crate::schema::{CompiledVersion, CustomKind, Release, Shape};

/// After one of these the server runs no rule, since rules may count on the schema.
const BEFORE_RULES: [Code; 4] = [MISSING_FIELD, UNSUPPORTED_VALUE, WRONG_LENGTH, WRONG_TYPE];

/// A custom resource on its way to being stored.
pub struct Subject<'s> {
    pub write: Write<'s>,
    /// Pruned and defaulted.
    pub body: &'s Value,
    pub old: Option<&'s Value>,
    pub version: &'s CompiledVersion,
    pub has_status: bool,
}

impl Subject<'_> {
    pub fn validate(&self, versions: Versions, gaps: &mut Vec<Diagnostic>) -> Vec<Diagnostic> {
        let mut problems = Vec::new();
        if let Some(path) = &self.version.replicas_path {
            problems.extend(inspect(self.body, versions, |root| {
                root.at(path).not_negative();
            }));
        }
        let Some(schema) = &self.version.schema else {
            return problems;
        };
        let with_status = self.with_old_status();
        let new = with_status.as_ref().unwrap_or(self.body);
        let is_ratcheting = self.write.previous.stored().is_some()
            && versions.features.has(Gate::CRDValidationRatcheting);
        let revision = self
            .old
            .filter(|_| is_ratcheting)
            .map(|old| Revision { schema, old, new });

        let mut found = openapi::violations(new, schema);
        let is_applied = matches!(self.write.previous, Previous::AppliedTo(_));
        if is_applied {
            found.extend(openapi::unpruned_nulls(self.write.new.body(), schema));
        }
        if found.iter().any(|problem| problem.is(DUPLICATE_ITEM)) && self.had_duplicates(schema) {
            found.retain(|problem| !problem.is(DUPLICATE_ITEM));
        }
        for problem in found {
            // An apply fails on a wrong type while it merges, before anything is forgiven.
            let stops_merge = is_applied && problem.is(WRONG_TYPE);
            let is_forgiven =
                !stops_merge && revision.is_some_and(|revision| revision.forgives(problem.path()));
            problems.extend(self.unless_forgiven(problem, is_forgiven));
        }

        let blocks_rules = |problem: &Diagnostic| {
            BEFORE_RULES.iter().any(|code| problem.is(*code)) && !self.is_unknown(problem.path())
        };
        if schema.leads_to_rules
            && versions.target >= RULES_SINCE
            && !problems.iter().any(blocks_rules)
        {
            self.run_rules(schema, new, revision, &mut problems, gaps);
        }
        problems
    }

    /// An update keeps the old status, where that is a subresource, and the server checks it along with the rest.
    fn with_old_status(&self) -> Option<Value> {
        let status = self.old?.get("status").filter(|_| self.has_status)?;
        let mut whole = self.body.clone();
        whole["status"] = status.clone();
        Some(whole)
    }

    fn had_duplicates(&self, schema: &Schema) -> bool {
        let stored = self.old.filter(|_| self.write.previous.stored().is_some());
        stored.is_some_and(|old| {
            openapi::violations(old, schema)
                .iter()
                .any(|problem| problem.is(DUPLICATE_ITEM))
        })
    }

    fn is_unknown(&self, path: &FieldPath) -> bool {
        self.write
            .unknowns
            .iter()
            .any(|(unknown, _)| unknown == path)
    }

    /// What is forgiven is still a warning, unless it is in the status, which is not the user's.
    fn unless_forgiven(&self, problem: Diagnostic, is_forgiven: bool) -> Option<Diagnostic> {
        if !is_forgiven {
            return Some(problem);
        }
        if problem.path().below(&FieldPath::of("status")).is_some() {
            return None;
        }
        let message = format!(
            "{}; the server lets this pass only because the update does not change it",
            problem.message()
        );
        Some(Diagnostic::warning(RATCHETED, message).on_field(problem.path().clone()))
    }

    fn run_rules(
        &self,
        schema: &Schema,
        new: &Value,
        revision: Option<Revision<'_>>,
        problems: &mut Vec<Diagnostic>,
        gaps: &mut Vec<Diagnostic>,
    ) {
        let mut seen = with_unknowns(new, self.write.unknowns);
        if self.write.new.name().is_empty()
            && let Some(metadata) = seen.to_mut().map_at("metadata")
        {
            metadata.insert("name".into(), Unknown::Generated.placeholder());
        }
        for failure in openapi::run_rules(schema, &seen, self.old) {
            match problem_of(&failure) {
                Ok(problem) => {
                    let can_be_forgiven =
                        !failure.is_transition && matches!(failure.fault, RuleFault::Broken(_));
                    let is_forgiven = can_be_forgiven
                        && revision.is_some_and(|revision| revision.forgives(&failure.node));
                    problems.extend(self.unless_forgiven(problem, is_forgiven));
                }
                Err(gap) if gaps.contains(&gap) => {}
                Err(gap) => gaps.push(gap),
            }
        }
    }
}

/// The error for a rule that has failed, or else the warning that it could not be run.
fn problem_of(failure: &RuleFailure<'_>) -> Result<Diagnostic, Diagnostic> {
    let rule = failure.rule;
    let quoted = cel::excerpt(&rule.expression);
    let at_node =
        |message: String| Diagnostic::error(FAILED_RULE, message).on_field(failure.node.clone());
    Ok(match &failure.fault {
        RuleFault::Broken(None) if rule.message.is_empty() => {
            at_node(format!("failed rule: {quoted}")).on_field(failure.field())
        }
        RuleFault::Broken(computed) => at_node(computed.as_ref().unwrap_or(&rule.message).clone())
            .on_field(failure.field())
            .with_help(format!("the CRD's rule is `{quoted}`")),
        RuleFault::Error(cause) => {
            let problem = at_node(format!("the rule `{quoted}` ends in an error: {cause}"));
            if rule.message.is_empty() {
                problem
            } else {
                problem.with_help(format!("its message is: {}", rule.message))
            }
        }
        RuleFault::OverBudget => at_node(format!(
            "the rule `{quoted}` costs more on this value than the server allows"
        )),
        RuleFault::Undecided(reason) => {
            return Err(Diagnostic::warning(
                UNCHECKED_CEL_RULES,
                format!("the CRD's rule `{quoted}` was not checked, since {reason}"),
            ));
        }
    })
}

/// The warning that the server gives for a version that its CRD calls deprecated.
pub fn deprecation(kind: &CustomKind<'_>, object: &Object) -> Option<Diagnostic> {
    let message = kind.deprecation(object.version())?;
    Some(Diagnostic::warning(SERVER_WARNING, message).on_field(FieldPath::of("apiVersion")))
}

/// Checks each value, here or below, that the schema marks as a resource of its own.
pub fn check_embedded_resources(node: &Node<'_>, schema: &Schema, release: &Release) {
    if schema.is_embedded_resource && node.value().is_object() {
        for name in ["apiVersion", "kind"] {
            let field = node.at(name);
            field.required();
            if !field.value().is_string() {
                field.report(Diagnostic::error(WRONG_TYPE, "must be a string"));
            }
        }
        node.at("kind").is(rules::kind_name);
        check_metadata(node, Naming::Optional, release);
    }
    if let Some(item_schema) = &schema.items {
        for item in node.items() {
            check_embedded_resources(&item, item_schema, release);
        }
    }
    for (key, child) in node.entries() {
        if let Some(child_schema) = schema.child(key) {
            check_embedded_resources(&child, child_schema, release);
        }
    }
}

/// A finding for each field that the server would prune, unless an earlier finding is about that field.
pub fn pruned_fields(body: &Value, shape: &Shape, earlier: &[Diagnostic]) -> Vec<Diagnostic> {
    let reported: HashSet<&FieldPath> = earlier.iter().map(Diagnostic::path).collect();
    let mut found = Vec::new();
    for unknown in decode(body, shape).unknown {
        if reported.contains(unknown.path()) {
            continue;
        }
        let message = "unknown field, which the server would prune";
        let mut pruned = Diagnostic::warning(PRUNED_FIELD, message);
        if let Some(help) = unknown.help() {
            pruned = pruned.with_help(help);
        }
        found.push(pruned.on_field(unknown.path().clone()));
    }
    found
}

/// The warning for what cannot be checked of any resource of a version.
pub fn unchecked(version: &CompiledVersion) -> Option<Diagnostic> {
    if let Some(keyword) = version.passed_over {
        let message = format!("its JSON schema uses `{keyword}`, so a part of it was not checked");
        return Some(Diagnostic::warning(UNCHECKED_SCHEMA_KEYWORD, message));
    }
    let message = "its CRD has no schema, so only metadata was checked";
    version
        .schema
        .is_none()
        .then(|| Diagnostic::warning(UNCHECKED_WITHOUT_SCHEMA, message))
}
