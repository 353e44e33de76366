//! The expressions of a policy or a webhook, compiled.

use serde_json::Value;

use super::variables;
use crate::cel::{CompileError, Environment, Program, Type};
use crate::object::ValueExt;
use crate::path::FieldPath;

#[derive(Debug)]
pub struct Expression {
    pub source: String,
    /// Where it stands in its policy's `spec`, or in its webhook.
    pub path: FieldPath,
    pub program: Result<Program, CompileError>,
}

impl Expression {
    /// With no `results`, it may have any type.
    fn at(holder: &Value, path: FieldPath, environment: &Environment, results: &[Type]) -> Self {
        let source = path.get(holder).map_or("", Value::text).to_owned();
        let program = match results {
            [] => Program::compile(&source, environment),
            _ => Program::compile_as(&source, environment, results),
        };
        Self {
            source,
            path,
            program,
        }
    }
}

/// The path of one field in each item of a list.
fn paths(holder: &Value, list: &str, field: &str) -> impl Iterator<Item = FieldPath> {
    (0..holder[list].items().len()).map(move |index| FieldPath::of(list).index(index).key(field))
}

/// The `matchConditions` of a policy or a webhook.
#[derive(Debug)]
pub struct Conditions(pub Vec<Expression>);

impl Conditions {
    /// `holder` is a policy's `spec`, or a webhook.
    pub fn of(holder: &Value) -> Self {
        if holder["matchConditions"].items().is_empty() {
            return Self(Vec::new());
        }
        let environment = variables::environment(holder["paramKind"].is_object());
        let compile = |path| Expression::at(holder, path, &environment, &[Type::Bool]);
        Self(
            paths(holder, "matchConditions", "expression")
                .map(compile)
                .collect(),
        )
    }
}

#[derive(Debug)]
pub struct Validation {
    pub condition: Expression,
    pub message: String,
    pub computed_message: Option<Expression>,
}

#[derive(Debug)]
pub struct CompiledPolicy {
    pub conditions: Conditions,
    pub variables: Vec<Expression>,
    pub validations: Vec<Validation>,
    pub audit_values: Vec<Expression>,
}

impl CompiledPolicy {
    /// Compiles the `spec` of a ValidatingAdmissionPolicy.
    pub fn of(spec: &Value) -> Self {
        let mut environment = variables::environment(spec["paramKind"].is_object());
        let variables = declare_variables(spec, &mut environment);
        let for_messages = variables::without_authorizer(&environment);

        let mut validations = Vec::new();
        for (index, written) in spec["validations"].items().iter().enumerate() {
            let path = FieldPath::of("validations").index(index);
            let compile_message = || {
                Expression::at(
                    spec,
                    path.key("messageExpression"),
                    &for_messages,
                    &[Type::Text],
                )
            };
            validations.push(Validation {
                condition: Expression::at(
                    spec,
                    path.key("expression"),
                    &environment,
                    &[Type::Bool],
                ),
                message: written["message"].text().trim().into(),
                computed_message: (!written["messageExpression"].is_zero()).then(compile_message),
            });
        }
        let compile_value =
            |path| Expression::at(spec, path, &environment, &[Type::Text, Type::Null]);
        Self {
            conditions: Conditions::of(spec),
            audit_values: paths(spec, "auditAnnotations", "valueExpression")
                .map(compile_value)
                .collect(),
            variables,
            validations,
        }
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let conditions = self
            .validations
            .iter()
            .map(|validation| &validation.condition);
        let messages = self
            .validations
            .iter()
            .flat_map(|validation| &validation.computed_message);
        let others = [&self.conditions.0, &self.variables, &self.audit_values];
        others
            .into_iter()
            .flatten()
            .chain(conditions)
            .chain(messages)
    }
}

/// Each variable may use those before it.
fn declare_variables(spec: &Value, environment: &mut Environment) -> Vec<Expression> {
    let mut compiled = Vec::new();
    for (written, path) in
        spec["variables"]
            .items()
            .iter()
            .zip(paths(spec, "variables", "expression"))
    {
        let expression = Expression::at(spec, path, environment, &[]);
        let program = expression.program.as_ref();
        let declared = program.map_or(Type::Dyn, |program| program.result_type().as_variable());
        let place = environment.declare(
            &format!("variables.{}", written["name"].text()),
            Some(declared),
        );
        // Of two with one name, the later takes the place of the earlier.
        match compiled.get_mut(place - variables::Variable::ALL.len()) {
            Some(earlier) => *earlier = expression,
            None => compiled.push(expression),
        }
    }
    compiled
}
