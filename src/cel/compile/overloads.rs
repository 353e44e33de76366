//! Finds the overloads of a function that fit the types of a call.

use super::error::{CompileError, Compiled};
use super::inference::Inference;
use super::scope::suggesting;
use crate::cel::library::{self, Overload};
use crate::cel::tree::Call;
use crate::cel::types::Type;

/// Records in a call the overloads that fit its arguments, and returns the type of its result.
pub fn resolve(call: &mut Call, offset: usize, inference: &mut Inference) -> Compiled<Type> {
    let candidates = library::overloads_of(&call.function);
    if candidates.is_empty() {
        let message = format!("there is no function `{}`", call.function);
        return Err(CompileError::at(
            offset,
            suggesting(message, &call.function, library::function_names()),
        ));
    }
    let mut result: Option<Type> = None;
    for overload in candidates {
        let Some(own_result) = result_if_fitting(overload, call, inference) else {
            continue;
        };
        call.overloads.push(overload);
        let is_ambiguous = result.is_some_and(|earlier| earlier != own_result);
        result = Some(if is_ambiguous { Type::Dyn } else { own_result });
    }
    result.ok_or_else(|| CompileError::at(offset, mismatch(call, inference)))
}

fn result_if_fitting(overload: &Overload, call: &Call, inference: &mut Inference) -> Option<Type> {
    let signature = &overload.signature;
    if signature.is_method != call.is_method || signature.parameters.len() != call.arguments.len() {
        return None;
    }
    let fresh: Vec<Type> = (0..signature.type_parameters)
        .map(|_| inference.fresh())
        .collect();
    let parameters: Vec<Type> = signature
        .parameters
        .iter()
        .map(|parameter| instance(parameter, &fresh))
        .collect();
    let arguments = call.arguments.iter().map(|argument| &argument.static_type);
    let fits = inference.unify(arguments.zip(&parameters));
    fits.then(|| inference.resolved(&instance(&signature.result, &fresh)))
}

/// A type of a signature, with parameters that belong to this one call.
fn instance(generic: &Type, fresh: &[Type]) -> Type {
    match generic {
        Type::Parameter(number) => fresh[*number].clone(),
        _ => generic.with_parts(|part| instance(part, fresh)),
    }
}

fn mismatch(call: &Call, inference: &Inference) -> String {
    let type_names = call
        .arguments
        .iter()
        .map(|argument| inference.settled(&argument.static_type).to_string());
    let types: Vec<String> = type_names.collect();
    let name = &call.function;
    let is_operator = name == "in" || !name.starts_with(char::is_alphabetic);
    let written = match &types[..] {
        [target, rest @ ..] if call.is_method => format!("{target}.{name}({})", rest.join(", ")),
        [operand] if is_operator => format!("{name}{operand}"),
        [left, right] if is_operator => format!("{left} {name} {right}"),
        _ => format!("{name}({})", types.join(", ")),
    };
    format!("the types do not fit: there is no `{written}`")
}
