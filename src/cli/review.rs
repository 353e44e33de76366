//! `dryrig diff --base`.

use super::base::BaseRevision;
use super::compare::CompareFlags;
use super::folders::Inputs;
use super::invocation::Invocation;
use super::steps::StepFlags;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::pipeline::codes::BASE_NOT_BUILT;
use crate::pipeline::gather::Templates;
use crate::pipeline::review::{self, Reviewed};
use crate::pipeline::{CompareRequest, Request};
use crate::sources::Reuse;

pub fn review(
    flags: CompareFlags,
    base_name: &str,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Reviewed, Failed> {
    let disk = &invocation.disk;
    let base = BaseRevision::open(base_name, &flags.desired, invocation, diagnostics)?;
    let target = flags.target.read(&[], invocation, diagnostics)?;
    let reuse = Reuse::default();
    let read = |invocation, paths: &[_], relocation, diagnostics: &mut Diagnostics| {
        let mut reader = flags
            .folders
            .reader(&target, invocation)
            .following(&flags.following)
            .of_revision(&reuse, relocation);
        reader.is_for_check = true;
        reader.inputs(paths, Templates::Warn, diagnostics)
    };
    let newer = read(
        invocation,
        &base.newer_paths(&flags.desired, disk),
        None,
        diagnostics,
    )?;
    // The base's notes would only repeat those of the newer revision.
    let mut base_messages = Diagnostics::default();
    let older = read(
        &base.invocation,
        &base.paths,
        Some(&base.relocation),
        &mut base_messages,
    )
    .inspect_err(|Failed| diagnostics.extend(base_messages))?;
    for file in flags.folders.values.iter().filter(|file| base.lacks(file)) {
        let message = format!(
            "{base_name} does not have this file, so it is used for both sides, and its values show as no change"
        );
        diagnostics
            .push(Diagnostic::warning(BASE_NOT_BUILT, message).in_file(file.display().to_string()));
    }
    let mut pipeline_base = base.as_base(base_name);
    // A Flux or Argo CD object may name any of them.
    if !flags.following.follow {
        pipeline_base
            .doubts
            .extend(base.changed_values(&newer.folders.unused_values));
    }
    let mut request_for = |inputs: Inputs| {
        Ok(Request {
            environment: flags.environment.read(disk, diagnostics)?,
            watch: flags.watch.choice.clone(),
            inputs: inputs.named,
            folders: inputs.folders,
            steps: StepFlags::of_environment(disk, diagnostics)?,
            compare: CompareRequest {
                shows_secrets: flags.show_secrets,
                ..CompareRequest::default()
            },
            ..invocation.request()
        })
    };
    let request = Request {
        target,
        ..request_for(newer)?
    };
    let base_request = request_for(older)?;
    review::review(request, base_request, pipeline_base, disk, diagnostics)
}
