//! Batches for a caller that reads the stream itself whenever they give up. [`super::stream::transform`] does both.

use super::batches;
pub use super::batches::suits;
use super::context::Context;
use super::steps::Steps;
use crate::diagnostic::Diagnostics;
use crate::yaml::Source;

/// The transformed stream in parts; `None` if it has to be taken whole, has no objects left, or draws any message.
pub fn run(source: &Source, steps: &Steps, context: Context<'_>) -> Option<Vec<String>> {
    let mut messages = Diagnostics::default();
    let parts = batches::run(source, &steps.engine(context), &mut messages)?;
    (messages.as_slice().is_empty() && !parts.is_empty()).then_some(parts)
}
