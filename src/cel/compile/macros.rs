//! Calls that are not calls of functions: `has`, and the macros that bind variables.

use std::ops::RangeInclusive;

use super::error::{CompileError, Compiled};
use crate::cel::tree::{Access, Expr, Form, Loop, LoopKind};

struct Macro {
    name: &'static str,
    variables: usize,
    /// The expressions after the variables. Where there are two, the first is a condition.
    expressions: RangeInclusive<usize>,
    kind: LoopKind,
}

const fn row(
    name: &'static str,
    variables: usize,
    expressions: RangeInclusive<usize>,
    kind: LoopKind,
) -> Macro {
    Macro {
        name,
        variables,
        expressions,
        kind,
    }
}

const MACROS: [Macro; 15] = [
    row("all", 1, 1..=1, LoopKind::All),
    row("exists", 1, 1..=1, LoopKind::Exists),
    row("exists_one", 1, 1..=1, LoopKind::ExistsOne),
    row("filter", 1, 1..=1, LoopKind::Filter),
    row("map", 1, 1..=2, LoopKind::Map),
    row("optMap", 1, 1..=1, LoopKind::OptMap),
    row("optFlatMap", 1, 1..=1, LoopKind::OptFlatMap),
    row("sortBy", 1, 1..=1, LoopKind::SortBy),
    row("all", 2, 1..=1, LoopKind::All),
    row("exists", 2, 1..=1, LoopKind::Exists),
    row("exists_one", 2, 1..=1, LoopKind::ExistsOne),
    row("existsOne", 2, 1..=1, LoopKind::ExistsOne),
    row("transformList", 2, 1..=2, LoopKind::Map),
    row("transformMap", 2, 1..=2, LoopKind::TransformMap),
    row("transformMapEntry", 2, 1..=2, LoopKind::TransformMapEntry),
];

/// `name(arguments)`
pub fn function(name: &str, mut arguments: Vec<Expr>) -> Compiled<Form> {
    let is_test = name == "has" && arguments.len() == 1;
    let Some(argument) = arguments.pop_if(|_| is_test) else {
        return Ok(Form::call(name, false, arguments));
    };
    match argument.form {
        Form::Select(mut select) if select.access != Access::Optional => {
            select.access = Access::Test;
            Ok(Form::Select(select))
        }
        _ => Err(CompileError::at(
            argument.offset,
            "`has` takes a field, as in `has(self.name)`",
        )),
    }
}

/// `target.name(arguments)`
pub fn method(target: Expr, name: &str, mut arguments: Vec<Expr>) -> Compiled<Form> {
    let fits = |row: &&Macro| {
        row.name == name
            && row
                .expressions
                .contains(&arguments.len().saturating_sub(row.variables))
    };
    let found = MACROS.iter().find(fits);
    let Some((row, body)) = found.and_then(|row| Some((row, arguments.pop()?))) else {
        arguments.insert(0, target);
        return Ok(Form::call(name, true, arguments));
    };
    let condition = arguments.split_off(row.variables).pop();
    let mut variables = Vec::new();
    for argument in arguments {
        match argument.form {
            Form::Name(variable) if !variables.contains(&variable) => variables.push(variable),
            _ => {
                return Err(CompileError::at(
                    argument.offset,
                    format!("`{name}` needs a new name for its variable here"),
                ));
            }
        }
    }
    let each = Loop {
        kind: row.kind,
        range: target,
        variables,
        condition,
        body,
    };
    Ok(Form::Loop(Box::new(each)))
}
