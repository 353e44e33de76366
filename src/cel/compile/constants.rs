//! The faults that the server finds in a call's literal arguments before it runs anything.

use super::error::{CompileError, Compiled};
use crate::cel::budget::Budget;
use crate::cel::library::{Arguments, formatting};
use crate::cel::stop::Stop;
use crate::cel::tree::{Call, Form};
use crate::cel::value::Value;
use crate::kube::pattern::{Patterns, check_pattern};

const PATTERN_FUNCTIONS: [&str; 3] = ["matches", "find", "findAll"];
const CONVERSIONS: [&str; 6] = ["bool", "double", "duration", "int", "timestamp", "uint"];

pub fn check(call: &mut Call, patterns: &Patterns) -> Compiled<()> {
    let function = call.function.as_str();
    if PATTERN_FUNCTIONS.contains(&function) {
        take_pattern(call, patterns)
    } else if CONVERSIONS.contains(&function) {
        try_conversion(call)
    } else if function == "format" {
        check_format(call)
    } else {
        Ok(())
    }
}

fn take_pattern(call: &mut Call, patterns: &Patterns) -> Compiled<()> {
    let argument = &call.arguments[1];
    if let Some(source) = argument.as_text() {
        let invalid = |cause| {
            CompileError::at(
                argument.offset,
                format!("this is no regular expression in Go's syntax: {cause}"),
            )
        };
        check_pattern(source).map_err(invalid)?;
        call.pattern = Some(patterns.get(source));
    }
    Ok(())
}

fn try_conversion(call: &Call) -> Compiled<()> {
    let argument = &call.arguments[0];
    let Form::Literal(literal) = &argument.form else {
        return Ok(());
    };
    let values: [Value<'_>; 1] = [literal.value()];
    let arguments = Arguments {
        values: &values,
        budget: &Budget::for_validations(),
        pattern: None,
    };
    match (call.overloads[0].run)(&arguments) {
        Err(Stop::Error(cause)) => Err(CompileError::at(argument.offset, cause)),
        _ => Ok(()),
    }
}

fn check_format(call: &Call) -> Compiled<()> {
    let [template, values] = &call.arguments[..] else {
        return Ok(());
    };
    let (Some(text), Form::List(items)) = (template.as_text(), &values.form) else {
        return Ok(());
    };
    let types: Vec<_> = items.iter().map(|item| &item.value.static_type).collect();
    formatting::check(text, &types).map_err(|cause| CompileError::at(template.offset, cause))
}
