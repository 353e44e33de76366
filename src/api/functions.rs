//! Each function builds a request, hands it to its pipeline, and wraps the result.

use super::options::Options;
use super::results::{Error, Findings, Manifests, Report};
use crate::diagnostic::{Diagnostics, Failed};
use crate::object::Loader;
use crate::pipeline::{self, CodeBook, CompareInputs, Request, SnapshotRequest};
use crate::report::{self, drift::PatchType};
use crate::yaml::Source;

/// Renders `dryrig/v1` App configs to manifests, in install order.
///
/// # Errors
/// Every problem of the configs, including whatever an API server would refuse in the result.
pub fn render(
    configs: Vec<Source>,
    options: &Options,
    loader: &dyn Loader,
) -> Result<Manifests, Error> {
    let (rendered, messages) = run(configs, options, |request, diagnostics| {
        pipeline::render(request, loader, diagnostics)
    })?;
    Ok(Manifests::new(rendered.objects, messages))
}

/// Runs post-render steps. `transforms` holds what an App has under `spec.transforms`.
///
/// # Errors
/// Unreadable input, an invalid step, a rule that matches nothing and is not optional, or a result with no objects.
pub fn post_render(
    inputs: Vec<Source>,
    transforms: Source,
    options: &Options,
    loader: &dyn Loader,
) -> Result<Manifests, Error> {
    let (objects, messages) = run(inputs, options, |mut request, diagnostics| {
        request.steps.transforms = Some(transforms);
        let result = pipeline::post_render(request, loader, diagnostics)?;
        result.stream.into_objects(diagnostics)
    })?;
    Ok(Manifests::new(objects, messages))
}

/// Converts whatever the target release no longer serves. Comments, and all that needs no change, stay as they were written.
///
/// # Errors
/// Unreadable input, a kind with no successor, or an object that was never valid.
pub fn upgrade(inputs: Vec<Source>, options: &Options) -> Result<Manifests, Error> {
    let (objects, messages) = run(inputs, options, pipeline::upgrade)?;
    Ok(Manifests::new(objects, messages))
}

/// Reports what an API server would refuse, in manifests and in what Apps render to. The report has found something if
/// there is an error.
///
/// # Errors
/// Unreadable input. Problems of the objects are in the report instead.
pub fn validate(inputs: Vec<Source>, options: &Options) -> Result<Report, Error> {
    let (validation, messages) = run(inputs, options, |request, diagnostics| {
        pipeline::validate(
            request,
            options.files(),
            pipeline::Teardown::Freed,
            diagnostics,
        )
    })?;
    let findings = Findings {
        found: validation.has_errors(),
        text: report::problems::text(&validation, false),
        json: report::problems::json_with_summary(&validation),
        problems: validation.problems,
    };
    Ok(Report::new(findings, messages))
}

/// Compares manifests or Apps with a dump of live objects. The report has found something if there is drift.
///
/// # Errors
/// Unreadable input, or objects that cannot be told apart.
pub fn diff(desired: Vec<Source>, live: Vec<Source>, options: &Options) -> Result<Report, Error> {
    let (findings, messages) = run(desired, options, |mut request, diagnostics| {
        request.target.live.extend(live);
        let inputs = CompareInputs::load(request, options.files(), diagnostics)?;
        let drift = pipeline::diff(&inputs, diagnostics)?;
        Ok(Findings {
            found: drift.found(),
            text: report::drift::text(&drift, false),
            json: report::drift::json(&drift, PatchType::Merge),
            problems: Vec::new(),
        })
    })?;
    Ok(Report::new(findings, messages))
}

/// Turns drift into ordered steps. Unless [`Options::prune`] is set, they delete nothing but what they replace. The
/// report has found something if a step is blocked.
///
/// # Errors
/// As for [`diff`].
pub fn plan(desired: Vec<Source>, live: Vec<Source>, options: &Options) -> Result<Report, Error> {
    let (findings, messages) = run(desired, options, |mut request, diagnostics| {
        request.target.live.extend(live);
        let inputs = CompareInputs::load(request, options.files(), diagnostics)?;
        let planned = pipeline::plan(&inputs, &options.plan_request(), diagnostics)?;
        Ok(Findings {
            found: planned.must_stop,
            text: report::plan::text(&planned.plan, None, false),
            json: report::plan::json(&planned.plan, None),
            problems: Vec::new(),
        })
    })?;
    Ok(Report::new(findings, messages))
}

/// The text of a snapshot of these manifests, as `dryrig snapshot --update` stores it: in a fixed order, with the values
/// of Secrets masked.
///
/// # Errors
/// Unreadable input.
pub fn snapshot(inputs: Vec<Source>) -> Result<String, Error> {
    let mut messages = Diagnostics::default();
    let request = SnapshotRequest::of(inputs, None, &mut messages);
    match request.and_then(|request| pipeline::take_snapshot(request, &mut messages)) {
        Ok(snapshot) => Ok(snapshot.to_text()),
        Err(Failed) => Err(Error::new(messages)),
    }
}

/// Why the problem with this [code](crate::Diagnostic::code) matters and how to mend it, or `None` if there is no such code.
pub fn explain(code: &str) -> Option<String> {
    let code = CodeBook::with(&[]).find(code).ok()?;
    Some(code.explanation())
}

/// Gives a pipeline's result with its warnings, unless there was an error.
fn run<T>(
    inputs: Vec<Source>,
    options: &Options,
    pipeline: impl FnOnce(Request, &mut Diagnostics) -> Result<T, Failed>,
) -> Result<(T, Diagnostics), Error> {
    let mut messages = Diagnostics::default();
    let request = match options.request(inputs) {
        Ok(request) => request,
        Err(problem) => {
            messages.push(problem);
            return Err(Error::new(messages));
        }
    };
    let policy = request.policy.clone();
    let result = pipeline(request, &mut messages);
    policy.judge_messages(&mut messages);
    match messages.check().and(result) {
        Ok(value) => Ok((value, messages)),
        Err(Failed) => Err(Error::new(messages)),
    }
}
