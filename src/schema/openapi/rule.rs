//! One item of `x-kubernetes-validations`, which is compiled when it is first needed.

use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::cel::{CompileError, Declared, Environment, Program, Type};
use crate::kube::KubeVersion;
use crate::kube::pattern::Patterns;
use crate::object::ValueExt;

/// An earlier release drops the rules of a CRD.
pub const RULES_SINCE: KubeVersion = KubeVersion::v1(25);

/// The places of a rule's two variables in its environment.
pub const SELF: usize = 0;
pub const OLD_SELF: usize = 1;

#[derive(Debug)]
pub struct CelRule {
    pub expression: String,
    /// This and the next two are empty if they are not set.
    pub message: String,
    pub message_expression: String,
    pub field_path: String,
    pub optional_old_self: Option<bool>,
    patterns: Patterns,
    condition: OnceLock<Result<Program, CompileError>>,
    computed_message: OnceLock<Result<Program, CompileError>>,
}

impl CelRule {
    pub fn of(written: &Value, patterns: &Patterns) -> Self {
        Self {
            expression: written["rule"].text().into(),
            message: written["message"].text().trim().into(),
            message_expression: written["messageExpression"].text().into(),
            field_path: written["fieldPath"].text().into(),
            optional_old_self: written["optionalOldSelf"].as_bool(),
            patterns: patterns.clone(),
            condition: OnceLock::new(),
            computed_message: OnceLock::new(),
        }
    }

    /// `declared` is that of the schema which holds the rule.
    pub fn condition(&self, declared: &Arc<Declared>) -> &Result<Program, CompileError> {
        let compile =
            || Program::compile_as(&self.expression, &self.environment(declared), &[Type::Bool]);
        self.condition.get_or_init(compile)
    }

    /// `None` if the rule has no `messageExpression`.
    pub fn computed_message(
        &self,
        declared: &Arc<Declared>,
    ) -> Option<&Result<Program, CompileError>> {
        if self.message_expression.is_empty() {
            return None;
        }
        let compile = || {
            Program::compile_as(
                &self.message_expression,
                &self.environment(declared),
                &[Type::Text],
            )
        };
        Some(self.computed_message.get_or_init(compile))
    }

    pub fn has_optional_old_self(&self) -> bool {
        self.optional_old_self == Some(true)
    }

    fn environment(&self, declared: &Arc<Declared>) -> Environment {
        let own = Type::of(declared);
        let old = if self.has_optional_old_self() {
            Type::optional(own.clone())
        } else {
            own.clone()
        };
        let mut environment = Environment::sharing(&self.patterns);
        environment.declare("self", Some(own));
        environment.declare("oldSelf", Some(old));
        environment
    }

    /// The keys of `fieldPath`, which is written as `.a.b` or `['a']`. `None` if it is malformed.
    pub fn field_keys(&self) -> Option<Vec<String>> {
        let mut keys = Vec::new();
        let mut rest = self.field_path.as_str();
        while !rest.is_empty() {
            if let Some(quoted) = rest.strip_prefix("['") {
                let (key, after) = quoted.split_once("']")?;
                keys.push(key.replace("\\'", "'").replace("\\\\", "\\"));
                rest = after;
            } else {
                let dotted = rest.strip_prefix('.')?;
                let (key, after) =
                    dotted.split_at(dotted.find(['.', '[', ']']).unwrap_or(dotted.len()));
                keys.push(key.to_owned());
                rest = after;
            }
        }
        Some(keys)
    }
}
