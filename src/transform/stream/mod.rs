//! From input to printed YAML, in batches where that gives the same result.

#[cfg(test)]
mod tests;

#[cfg(feature = "cli")]
use std::borrow::Cow;

use super::batches;
use super::steps::Steps;
use crate::diagnostic::{Diagnostics, Failed};
use crate::object::{self, Object};
use crate::server::Cluster;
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
    /// Whether the steps have run and left no object.
    pub fn has_run_empty(&self) -> bool {
        match self {
            Self::Skipped => false,
            Self::Batches(parts) => parts.is_empty(),
            Self::Whole(objects) => objects.is_empty(),
        }
    }

    /// The objects, which are read back if they have been printed already.
    pub fn into_objects(self, diagnostics: &mut Diagnostics) -> Result<Vec<Object>, Failed> {
        match self {
            Self::Skipped => Ok(Vec::new()),
            Self::Batches(parts) => {
                object::read(Source::new("<result>", parts.concat()), diagnostics)
            }
            Self::Whole(objects) => Ok(objects),
        }
    }

    /// The printed YAML, in parts to be written one after another. There are none if no object is left.
    #[cfg(feature = "cli")]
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
    cluster: &Cluster<'_>,
    empty_input: EmptyInput,
    diagnostics: &mut Diagnostics,
) -> Result<TransformedStream, Failed> {
    if let [source] = sources.as_slice()
        && !diagnostics.has_errors()
        && batches::suits(source)
        && let Some(parts) = batches::run(source, &steps.engine(cluster), diagnostics)
    {
        diagnostics.check()?;
        return Ok(TransformedStream::Batches(parts));
    }
    let objects = object::read_all_lean(sources, diagnostics)?;
    transform_objects(objects, steps, cluster, empty_input, diagnostics)
}

/// As [`transform`], for a stream that has been read already.
pub fn transform_objects(
    mut objects: Vec<Object>,
    steps: &Steps,
    cluster: &Cluster<'_>,
    empty_input: EmptyInput,
    diagnostics: &mut Diagnostics,
) -> Result<TransformedStream, Failed> {
    if objects.is_empty() && !steps.adds_objects() && empty_input == EmptyInput::SkipSteps {
        diagnostics.check()?;
        return Ok(TransformedStream::Skipped);
    }
    steps.run(&mut objects, cluster, diagnostics)?;
    Ok(TransformedStream::Whole(objects))
}
