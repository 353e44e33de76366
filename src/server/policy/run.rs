//! Runs one policy on one request, with one parameter.

use std::cell::OnceCell;

use serde_json::Value as Json;

use super::compiled::{CompiledPolicy, Conditions, Expression, Validation};
use super::matcher::Fit;
use super::variables::Variable;
use crate::cel::{self, Budget, Outcome, Stop, Unknown, Value};

/// The values of the variables. Each is null where the request has none.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub object: &'a Json,
    pub old_object: &'a Json,
    pub params: &'a Json,
    pub request: &'a Json,
    pub namespace_object: &'a Json,
    /// Whether a message may quote them.
    pub may_be_quoted: bool,
}

/// What one expression of a policy has against a request.
pub enum Decision {
    Violation(String),
    /// It counts as a violation, unless the policy's `failurePolicy` is `Ignore`.
    Failure(String),
    /// A failure that refuses the request whatever the binding's actions are.
    Fault(String),
    /// dryrig cannot say. This ends the sentence "Its verdict".
    Undecided(String),
}

/// The variables during one run. A policy's own are worked out when they are first read.
struct Bindings<'a> {
    inputs: Inputs<'a>,
    variables: &'a [Expression],
    values: Vec<OnceCell<Outcome<'a>>>,
    budget: Budget,
}

impl<'a> Bindings<'a> {
    fn new(inputs: Inputs<'a>, variables: &'a [Expression], budget: Budget) -> Self {
        Self {
            inputs,
            variables,
            values: vec![OnceCell::new(); variables.len()],
            budget,
        }
    }

    fn get(&self, place: usize) -> Outcome<'a> {
        let json = match Variable::ALL.get(place) {
            Some(Variable::Object) => self.inputs.object,
            Some(Variable::OldObject) => self.inputs.old_object,
            Some(Variable::Params) => self.inputs.params,
            Some(Variable::Request) => self.inputs.request,
            Some(Variable::NamespaceObject) => self.inputs.namespace_object,
            Some(Variable::Authorizer | Variable::RequestResource) => {
                return Err(Stop::Unknown(Unknown::Requester));
            }
            None => return self.own_variable(place - Variable::ALL.len()),
        };
        Value::of_json(json, None)
    }

    fn own_variable(&self, number: usize) -> Outcome<'a> {
        if let Some(known) = self.values[number].get() {
            return known.clone();
        }
        let outcome = self.run(&self.variables[number]);
        self.values[number].get_or_init(|| outcome).clone()
    }

    fn run(&self, expression: &'a Expression) -> Outcome<'a> {
        match &expression.program {
            Ok(program) => program.run(&|place| self.get(place), &self.budget),
            Err(_) => Err(Stop::Unknown(Unknown::Uncompiled)),
        }
    }

    fn message_of(&self, validation: &'a Validation) -> String {
        let computed = validation
            .computed_message
            .as_ref()
            .filter(|_| self.inputs.may_be_quoted);
        let program = computed.and_then(|expression| expression.program.as_ref().ok());
        match program.and_then(|program| program.message(&|place| self.get(place), &self.budget)) {
            Some(message) => message,
            None if validation.message.is_empty() => {
                format!("failed expression: {}", excerpt(&validation.condition))
            }
            None => validation.message.clone(),
        }
    }

    fn decision_for(&self, stop: Stop, expression: &Expression) -> Decision {
        let quoted = excerpt(expression);
        match stop {
            Stop::Error(cause) if self.inputs.may_be_quoted => {
                Decision::Failure(format!("`{quoted}` ends in an error: {cause}"))
            }
            Stop::Error(_) => Decision::Failure(format!("`{quoted}` ends in an error")),
            Stop::OverBudget => {
                Decision::Failure(format!("`{quoted}` costs more than the server allows"))
            }
            Stop::Unknown(unknown) => Decision::Undecided(unknown.as_ground()),
            Stop::TooLarge => {
                Decision::Undecided("takes more work than dryrig gives a policy".into())
            }
        }
    }
}

fn excerpt(expression: &Expression) -> String {
    cel::excerpt(&expression.source)
}

/// Whether a request meets match conditions, or else what one of them ends in. A false one outweighs all the others.
pub fn meets(conditions: &Conditions, inputs: Inputs<'_>) -> Result<Fit, Decision> {
    // The server does not look the namespace up for these.
    let inputs = Inputs {
        namespace_object: &Json::Null,
        ..inputs
    };
    let bindings = Bindings::new(inputs, &[], Budget::for_match_conditions());
    let mut verdict = Ok(Fit::Yes);
    for condition in &conditions.0 {
        match bindings.run(condition) {
            Ok(Value::Bool(false)) => return Ok(Fit::No),
            Ok(_) => {}
            Err(Stop::Unknown(unknown)) => verdict = Ok(Fit::Perhaps(unknown)),
            Err(stop) if matches!(verdict, Ok(Fit::Yes)) => {
                verdict = Err(bindings.decision_for(stop, condition))
            }
            Err(_) => {}
        }
    }
    verdict
}

/// What a policy's validations have against a request that it matches.
pub fn decide(policy: &CompiledPolicy, inputs: Inputs<'_>) -> Vec<Decision> {
    let bindings = Bindings::new(inputs, &policy.variables, Budget::for_validations());
    let mut decisions = Vec::new();
    for validation in &policy.validations {
        match bindings.run(&validation.condition) {
            Ok(Value::Bool(true)) => {}
            Ok(_) => decisions.push(Decision::Violation(bindings.message_of(validation))),
            Err(stop) => {
                let is_final = stop.is_final();
                decisions.push(bindings.decision_for(stop, &validation.condition));
                if is_final {
                    return decisions;
                }
            }
        }
    }
    for value in &policy.audit_values {
        if let Err(stop) = bindings.run(value)
            && let Decision::Failure(cause) = bindings.decision_for(stop, value)
        {
            decisions.push(Decision::Fault(cause));
        }
    }
    decisions
}
