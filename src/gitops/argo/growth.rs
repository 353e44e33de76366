//! Keeps what a template makes to the size and the depth that an object may have.

use std::fmt;
use std::sync::Arc;

use gotmpl::{FuncMap, Template, TemplateError, ValueFunc};
use serde_json::Value;

use crate::kube::go_json;
use crate::limits;
use crate::object::ValueExt;

/// Go's own functions whose result can be longer than each of their arguments.
const GROWING_BUILTINS: [&str; 6] = ["html", "js", "print", "printf", "println", "urlquery"];
/// `gotmpl` pads no verb of `printf` to more than this.
const WIDEST_VERB: usize = u16::MAX as usize;

fn too_large() -> String {
    format!(
        "its result is larger than the limit of {}, or deeper than {} levels",
        limits::in_mib(limits::BUILT_OBJECT_BYTES),
        limits::NESTING
    )
}

/// For a function that multiplies its input, and so must ask before it starts.
pub fn room_for(copies: usize, bytes: usize) -> Result<(), String> {
    if copies.saturating_mul(bytes) > limits::BUILT_OBJECT_BYTES {
        return Err(too_large());
    }
    Ok(())
}

/// A function's result, unless it is over the limits.
pub fn bounded(result: Value) -> Result<Value, String> {
    if result.depth() > limits::NESTING {
        return Err(too_large());
    }
    room_for(1, go_json::length(&result))?;
    Ok(result)
}

/// What a template prints, unless that is over the limit.
pub fn output_of(template: &Template, data: &gotmpl::Value) -> Result<String, TemplateError> {
    let mut output = Output::default();
    match template.execute_fmt(&mut output, data) {
        Ok(()) => Ok(output.0),
        Err(TemplateError::Write) => Err(TemplateError::Exec(too_large())),
        Err(error) => Err(error),
    }
}

/// These replace the functions of the same names, and refuse a result that is over the limit.
pub fn bounded_builtins() -> FuncMap {
    let entry = |name: &'static str| {
        let call: ValueFunc = Arc::new(move |arguments| call_builtin(name, arguments));
        (name.to_owned(), call)
    };
    GROWING_BUILTINS.into_iter().map(entry).collect()
}

/// `gotmpl` does not export its functions, so this calls one through a template of its own.
fn call_builtin(name: &str, arguments: &[gotmpl::Value]) -> Result<gotmpl::Value, TemplateError> {
    let mut printed_bytes = 0;
    let mut call = name.to_owned();
    for (index, argument) in arguments.iter().enumerate() {
        printed_bytes += argument.to_string().len();
        room_for(1, printed_bytes).map_err(TemplateError::Exec)?;
        call += &format!(" (index . {index})");
    }
    if let ("printf", [gotmpl::Value::String(format), ..]) = (name, arguments) {
        let verbs = format.matches('%').count();
        room_for(verbs, WIDEST_VERB + printed_bytes).map_err(TemplateError::Exec)?;
    }
    let template = Template::new(name).parse(&["{{", &call, "}}"].concat())?;
    let text = output_of(&template, &gotmpl::Value::List(arguments.into()))?;
    Ok(gotmpl::Value::String(text.into()))
}

/// It refuses text beyond the limit.
#[derive(Default)]
struct Output(String);

impl fmt::Write for Output {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        room_for(1, self.0.len() + text.len()).map_err(|_| fmt::Error)?;
        self.0.push_str(text);
        Ok(())
    }
}
