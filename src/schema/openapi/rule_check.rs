//! Whether the server takes the CEL rules of a CRD: each must compile, stand where it may, and not cost too much.
//!
//! This follows `pkg/apis/apiextensions/validation` in apiextensions-apiserver.

use std::sync::Arc;

use super::compiled::{Additional, JsonType, ListType, Schema};
use super::declare::Placed;
use super::keywords::CEL_RULES;
use super::rule::{CelRule, OLD_SELF};
use super::rule_run::{RuleFault, run_rules_at};
use crate::cel::{self, CompileError, Declared, Program, REQUEST_BYTES};
use crate::diagnostic::Diagnostic;
use crate::kube::KubeVersion;
use crate::path::{FieldPath, Trail};
use crate::schema::codes::{COSTLY_RULE, INVALID_CRD_SCHEMA, INVALID_EXPRESSION};

const MOST_FOR_A_RULE: u64 = 10_000_000;
const MOST_FOR_A_SCHEMA: u64 = 100_000_000;
const BOUNDS_HELP: &str = "set maxItems, maxProperties and maxLength on what it reads, and on the lists and maps around it";

/// Every reason why a release would refuse the rules of a version's schema. Paths start at that schema.
pub fn check_rules(root: &Schema, release: KubeVersion) -> Vec<Diagnostic> {
    let mut checker = RuleChecker {
        release,
        found: Vec::new(),
        total_cost: 0,
        costliest: (0, FieldPath::root()),
    };
    let position = Position {
        occurrences: Some(1),
        has_old_value: true,
    };
    checker.visit(Placed::root(root), position, &Trail::Root);

    let (highest, path) = checker.costliest;
    if checker.total_cost > MOST_FOR_A_SCHEMA && highest <= MOST_FOR_A_RULE {
        let excess = excess(checker.total_cost, MOST_FOR_A_SCHEMA);
        let message = format!(
            "the rules of this version could together cost {excess}, and this is the costliest"
        );
        checker.found.push(
            Diagnostic::error(COSTLY_RULE, message)
                .on_field(path)
                .with_help(BOUNDS_HELP),
        );
    }
    checker.found
}

fn excess(cost: u64, limit: u64) -> String {
    match cost as f64 / limit as f64 {
        factor if factor > 100.0 => "over 100 times the server's limit".into(),
        factor if factor < 1.1 => "just over the server's limit".into(),
        factor => format!("{factor:.1} times the server's limit"),
    }
}

/// What the schemas above a node mean for its rules.
#[derive(Clone, Copy)]
struct Position {
    /// How many values a resource can have there. `None` below a list or a map with no bound.
    occurrences: Option<u64>,
    /// Whether a value there can be paired with an old one.
    has_old_value: bool,
}

impl Position {
    fn below(self, holder: &Schema) -> Self {
        let bounds = holder.bounds.as_ref();
        let is_list = holder.json_type == Some(JsonType::Array);
        let most = match holder.additional {
            _ if is_list => bounds.and_then(|bounds| bounds.items.most),
            Additional::Unset => Some(1),
            _ => bounds.and_then(|bounds| bounds.fields.most),
        };
        let product =
            |(above, here): (u64, i64)| above.saturating_mul(here.try_into().unwrap_or(0));
        Self {
            occurrences: self.occurrences.zip(most).map(product),
            has_old_value: self.has_old_value
                && (!is_list || holder.list_type == Some(ListType::Map)),
        }
    }
}

struct RuleChecker {
    release: KubeVersion,
    found: Vec<Diagnostic>,
    total_cost: u64,
    costliest: (u64, FieldPath),
}

impl RuleChecker {
    fn refuse(&mut self, trail: &Trail<'_>, message: impl Into<String>) {
        self.found
            .push(Diagnostic::error(INVALID_EXPRESSION, message).on_field(trail.path()));
    }

    fn visit(&mut self, placed: Placed<'_>, position: Position, trail: &Trail<'_>) {
        let schema = placed.schema;
        if !schema.leads_to_rules {
            return;
        }
        let rules = trail.key(CEL_RULES);
        for (index, rule) in schema.cel_rules.iter().enumerate() {
            match placed.declared() {
                Some(declared) => self.check_rule(rule, declared, position, &rules.index(index)),
                None => self.refuse(
                    &rules.index(index),
                    "a rule cannot stand on a value that has no type",
                ),
            }
            if !leads_to_a_field(rule, schema) {
                self.refuse(
                    &rules.index(index).key("fieldPath"),
                    "must lead to a field of the schema, as `.a.b` or `['a']` would",
                );
            }
        }
        self.check_default(placed, trail);

        let below = position.below(schema);
        let properties = trail.key("properties");
        for name in schema.properties.iter().flat_map(|fields| fields.keys()) {
            if let Some(field) = placed.child(name) {
                self.visit(field, below, &properties.key(name));
            }
        }
        for (keyword, child) in [
            ("items", placed.item()),
            ("additionalProperties", placed.entry()),
        ] {
            if let Some(child) = child {
                self.visit(child, below, &trail.key(keyword));
            }
        }
    }

    fn check_rule(
        &mut self,
        rule: &CelRule,
        declared: &Arc<Declared>,
        position: Position,
        trail: &Trail<'_>,
    ) {
        let own = trail.key("rule");
        let Some(program) = self.accepted(rule.condition(declared), &rule.expression, &own) else {
            return;
        };
        let fitting_in_a_request = REQUEST_BYTES / (declared.least_bytes + 1);
        let occurrences = position.occurrences.unwrap_or(fitting_in_a_request);
        self.count_cost(
            program.worst_cost(declared).saturating_mul(occurrences),
            &own,
        );

        if program.reads(OLD_SELF) && !position.has_old_value {
            self.refuse(&own, "`oldSelf` cannot be used inside a list, unless that has `x-kubernetes-list-type: map`");
        }
        if !program.reads(OLD_SELF) && rule.optional_old_self.is_some() {
            self.refuse(
                &trail.key("optionalOldSelf"),
                "is allowed only in a rule that uses `oldSelf`",
            );
        }
        let message_trail = trail.key("messageExpression");
        if let Some(compiled) = rule.computed_message(declared)
            && let Some(message) = self.accepted(compiled, &rule.message_expression, &message_trail)
        {
            self.count_cost(message.worst_cost(declared), &message_trail);
        }
    }

    fn accepted<'p>(
        &mut self,
        compiled: &'p Result<Program, CompileError>,
        source: &str,
        trail: &Trail<'_>,
    ) -> Option<&'p Program> {
        match Program::as_new_in(compiled, source, self.release) {
            Ok(program) => Some(program),
            Err(refusal) => {
                self.refuse(trail, refusal);
                None
            }
        }
    }

    fn count_cost(&mut self, cost: u64, trail: &Trail<'_>) {
        self.total_cost = self.total_cost.saturating_add(cost);
        if cost > self.costliest.0 {
            self.costliest = (cost, trail.path());
        }
        if cost > MOST_FOR_A_RULE {
            let message = format!("could cost {}", excess(cost, MOST_FOR_A_RULE));
            self.found.push(
                Diagnostic::error(COSTLY_RULE, message)
                    .on_field(trail.path())
                    .with_help(BOUNDS_HELP),
            );
        }
    }

    /// A default must pass as a new value, and as an update of itself.
    fn check_default(&mut self, placed: Placed<'_>, trail: &Trail<'_>) {
        let Some(default) = placed.schema.default.as_deref() else {
            return;
        };
        for old in [Some(default), None] {
            let mut failures = run_rules_at(placed, default, old).into_iter();
            if let Some(failure) =
                failures.find(|failure| !matches!(failure.fault, RuleFault::Undecided(_)))
            {
                let message = format!(
                    "breaks the rule `{}`",
                    cel::excerpt(&failure.rule.expression)
                );
                let path = trail.key("default").path().join(failure.node.segments());
                self.found
                    .push(Diagnostic::error(INVALID_CRD_SCHEMA, message).on_field(path));
                return;
            }
        }
    }
}

fn leads_to_a_field(rule: &CelRule, holder: &Schema) -> bool {
    let Some(keys) = rule.field_keys() else {
        return false;
    };
    keys.iter()
        .try_fold(holder, |schema, key| schema.child(key))
        .is_some()
}
