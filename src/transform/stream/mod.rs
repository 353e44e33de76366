//! From input to printed YAML, in batches where that gives the same result.

#[cfg(test)]
mod tests;

use std::borrow::Cow;

use super::batches;
use super::context::Context;
use super::steps::Steps;
use crate::diagnostic::{Diagnostics, Failed};
use crate::object::{self, Object};
use crate::yaml::Source;

/// What to do when the input has no objects and the steps add none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EmptyInput {
    /// Helm sends nothing for a chart that renders nothing, and no rule is to blame for that.
    SkipSteps,
    RunSteps,
}

/// A stream after the steps.
pub enum TransformedStream {
    /// The input was empty, and the steps were [skipped](EmptyInput::SkipSteps).
    Skipped,
    /// Each batch was printed as soon as it was done.
    Batches(Vec<String>),
    /// The objects are kept, so that their unchanged text is printed without a copy.
    Whole(Vec<Object>),
}

impl TransformedStream {
    /// The printed YAML, in parts to be written one after another. There are none if no object is left.
    pub fn yaml_parts(&self) -> Vec<Cow<'_, str>> {
        match self {
            Self::Skipped => Vec::new(),
            Self::Batches(parts) => parts.iter().map(|part| part.as_str().into()).collect(),
            Self::Whole(objects) => object::to_yaml_parts(objects),
        }
    }
}

/// Reads the sources and runs the steps, unless an error has been recorded. One long source is taken in batches if
/// every step needs only one object at a time.
pub fn transform(
    sources: Vec<Source>,
    steps: &Steps,
    context: Context<'_>,
    empty_input: EmptyInput,
    diagnostics: &mut Diagnostics,
) -> Result<TransformedStream, Failed> {
    if let [source] = sources.as_slice()
        && !diagnostics.has_errors()
        && batches::suits(source)
        && let Some(parts) = batches::run(source, &steps.engine(context), diagnostics)
    {
        diagnostics.check()?;
        return Ok(TransformedStream::Batches(parts));
    }
    let mut objects = object::read_all(sources, diagnostics)?;
    if objects.is_empty() && !steps.adds_objects() && empty_input == EmptyInput::SkipSteps {
        diagnostics.check()?;
        return Ok(TransformedStream::Skipped);
    }
    steps.run(&mut objects, context, diagnostics)?;
    Ok(TransformedStream::Whole(objects))
}
