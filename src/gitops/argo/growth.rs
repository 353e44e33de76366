//! Keeps what a template makes to the size and the depth that an object may have.

use std::fmt;

use serde_json::Value;

use crate::kube::go_json;
use crate::limits;
use crate::object::ValueExt;

pub fn too_large() -> String {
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

/// A template's output, which refuses text beyond the limit.
#[derive(Default)]
pub struct Output(pub String);

impl fmt::Write for Output {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        room_for(1, self.0.len() + text.len()).map_err(|_| fmt::Error)?;
        self.0.push_str(text);
        Ok(())
    }
}
