//! Runs the CEL rules of a schema on a value. It follows `pkg/apiserver/schema/cel/validation.go` in apiextensions-apiserver.

use std::ops::ControlFlow;
use std::sync::Arc;

use serde_json::Value as Json;

use super::compiled::Schema;
use super::declare::Placed;
use super::ratchet::OldItems;
use super::rule::{CelRule, OLD_SELF, SELF};
use crate::cel::{Budget, Declared, Globals, Outcome, Program, Stop, Value};
use crate::object::ValueExt;
use crate::path::{FieldPath, Trail};

/// A rule that did not give `true`.
pub struct RuleFailure<'s> {
    pub rule: &'s CelRule,
    /// The value that it ran on.
    pub node: FieldPath,
    /// Whether it mentions `oldSelf`.
    pub is_transition: bool,
    pub fault: RuleFault,
}

pub enum RuleFault {
    /// It gave `false`. This is what its `messageExpression` then gave, if that can be used.
    Broken(Option<String>),
    Error(String),
    OverBudget,
    /// dryrig cannot say what it gives, for this reason.
    Undecided(String),
}

impl RuleFailure<'_> {
    /// Where the rule wants its message to point.
    pub fn field(&self) -> FieldPath {
        let keys = self.rule.field_keys().unwrap_or_default();
        keys.iter()
            .fold(self.node.clone(), |path, key| path.key(key))
    }
}

/// The rules that a resource does not pass. With `old`, its transition rules run too.
pub fn run_rules<'s>(schema: &'s Schema, new: &Json, old: Option<&Json>) -> Vec<RuleFailure<'s>> {
    run_rules_at(Placed::root(schema), new, old)
}

/// The same for any part of a resource.
pub fn run_rules_at<'s>(
    placed: Placed<'s>,
    new: &Json,
    old: Option<&Json>,
) -> Vec<RuleFailure<'s>> {
    let mut runner = Runner {
        budget: Budget::for_validations(),
        failures: Vec::new(),
    };
    _ = runner.visit(placed, new, old, &Trail::Root);
    runner.failures
}

struct Runner<'s> {
    budget: Budget,
    failures: Vec<RuleFailure<'s>>,
}

/// The values that the rules of one node see.
#[derive(Clone, Copy)]
struct Subjects<'a> {
    declared: &'a Arc<Declared>,
    new: &'a Json,
    old: Option<&'a Json>,
}

impl<'a> Subjects<'a> {
    fn variable(self, place: usize, rule: &CelRule) -> Outcome<'a> {
        let read = |json: &'a Json| Value::of_json(json, Some(self.declared));
        if place == SELF {
            return read(self.new);
        }
        let old = self.old.map(read).transpose()?;
        if rule.has_optional_old_self() {
            return Value::optional(old);
        }
        old.ok_or_else(|| Stop::error("there is no old value"))
    }
}

impl<'s> Runner<'s> {
    /// It breaks off once a budget is used up.
    fn visit(
        &mut self,
        placed: Placed<'s>,
        new: &Json,
        old: Option<&Json>,
        trail: &Trail<'_>,
    ) -> ControlFlow<()> {
        if !placed.schema.leads_to_rules || new.is_null() {
            return ControlFlow::Continue(());
        }
        let old = old.filter(|old| !old.is_null());
        for rule in &placed.schema.cel_rules {
            if let Some(declared) = placed.declared() {
                self.run(rule, Subjects { declared, new, old }, trail)?;
            }
        }
        if let Some(item_schema) = placed.item().filter(|item| item.schema.leads_to_rules) {
            let old_items = OldItems::of(placed.schema, old.unwrap_or(&Json::Null));
            for (index, item) in new.items().iter().enumerate() {
                self.visit(
                    item_schema,
                    item,
                    old_items.counterpart(item),
                    &trail.index(index),
                )?;
            }
        }
        for (key, child) in new.entries() {
            if let Some(child_schema) = placed.child(key) {
                self.visit(
                    child_schema,
                    child,
                    old.and_then(|old| old.get(key)),
                    &trail.key(key),
                )?;
            }
        }
        ControlFlow::Continue(())
    }

    fn run(
        &mut self,
        rule: &'s CelRule,
        subjects: Subjects<'_>,
        trail: &Trail<'_>,
    ) -> ControlFlow<()> {
        let program = match rule.condition(subjects.declared) {
            Ok(program) => program,
            Err(error) => {
                let fault = RuleFault::Undecided(format!("it does not compile: {}", error.message));
                self.failures.push(RuleFailure {
                    rule,
                    node: trail.path(),
                    is_transition: false,
                    fault,
                });
                return ControlFlow::Continue(());
            }
        };
        let is_transition = program.reads(OLD_SELF);
        if is_transition && subjects.old.is_none() && !rule.has_optional_old_self() {
            return ControlFlow::Continue(());
        }
        let globals: Globals<'_, '_> = &|place| subjects.variable(place, rule);
        let verdict = program.holds(globals, &self.budget);
        let fault = match &verdict {
            Ok(true) => return ControlFlow::Continue(()),
            Ok(false) => {
                let message: Option<&Program> = rule
                    .computed_message(subjects.declared)
                    .and_then(|compiled| compiled.as_ref().ok());
                RuleFault::Broken(
                    message.and_then(|message| message.message(globals, &self.budget)),
                )
            }
            Err(Stop::Error(cause)) => RuleFault::Error(cause.clone()),
            Err(Stop::OverBudget) => RuleFault::OverBudget,
            Err(Stop::Unknown(unknown)) => {
                RuleFault::Undecided(format!("it {}", unknown.as_ground()))
            }
            Err(Stop::TooLarge) => RuleFault::Undecided(
                "it takes more work than dryrig gives an object's rules".into(),
            ),
        };
        self.failures.push(RuleFailure {
            rule,
            node: trail.path(),
            is_transition,
            fault,
        });
        match verdict {
            Err(stop) if stop.is_final() => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }
    }
}
