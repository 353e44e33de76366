//! The public API: one function per pipeline. It is a compatibility promise, so it stays small.

mod options;
mod results;

pub use options::Options;
pub use results::{Error, Manifests, Report};

use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::object::{self, Loader, Object, Origin};
use crate::snapshot::{Masking, Snapshot};
use crate::transform::Transforms;
use crate::upgrade::Removed;
use crate::yaml::{self, Parsed, Source};
use crate::{config, drift, report};
use options::Resolved;
use results::{Findings, manifests, report_of};

/// Renders `dryrig/v1` App configs to manifests, in install order.
///
/// # Errors
/// Every problem of the configs, including whatever an API server would refuse in the result.
pub fn render(
    configs: Vec<Source>,
    options: &Options,
    loader: &dyn Loader,
) -> Result<Manifests, Error> {
    manifests(|diagnostics| {
        let (resolved, apps) = read(configs, options, diagnostics)?;
        let (namespace, kube_version, crds) =
            (resolved.namespace, resolved.kube_version, &resolved.crds);
        let context = crate::render::Context {
            namespace,
            kube_version,
            crds,
            live: &[],
            loader,
        };
        Ok(crate::render::render(&apps, context, diagnostics)?.objects)
    })
}

/// Runs post-render steps. `transforms` holds what an App has under `spec.transforms`.
///
/// # Errors
/// Unreadable input, an invalid step, or a rule that matches nothing and is not optional.
pub fn post_render(
    inputs: Vec<Source>,
    transforms: Source,
    options: &Options,
    loader: &dyn Loader,
) -> Result<Manifests, Error> {
    manifests(|diagnostics| {
        let (resolved, mut objects) = read(inputs, options, diagnostics)?;
        let (namespace, kube_version, crds) =
            (resolved.namespace, resolved.kube_version, &resolved.crds);
        let (context, mut steps) = (
            crate::transform::Context {
                namespace,
                kube_version,
                crds,
                loader,
            },
            crate::transform::Steps::default(),
        );
        for Parsed { document, value } in yaml::read(transforms, diagnostics)? {
            let written = Origin::new(document);
            steps.include(
                &config::decode::<Transforms>(&value, &written, diagnostics)?,
                &written,
                loader,
                diagnostics,
            );
        }
        steps
            .run(&mut objects, context, diagnostics)
            .map(|()| objects)
    })
}

/// Converts whatever the target release no longer serves, and leaves the other documents as they were written.
///
/// # Errors
/// Unreadable input, a kind with no successor, or an object that was never valid.
pub fn upgrade(inputs: Vec<Source>, options: &Options) -> Result<Manifests, Error> {
    manifests(|diagnostics| {
        let (resolved, mut objects) = read(inputs, options, diagnostics)?;
        let removed = Removed::Refuse {
            way_out: "take the object out of the input",
        };
        crate::upgrade::upgrade(
            &mut objects,
            resolved.kube_version.unwrap_or_default(),
            removed,
            diagnostics,
        );
        Ok(objects)
    })
}

/// Reports what an API server would refuse. The report has found something if there is an error.
///
/// # Errors
/// Unreadable input. Problems of the objects are in the report instead.
pub fn validate(inputs: Vec<Source>, options: &Options) -> Result<Report, Error> {
    report_of(|diagnostics| {
        let (resolved, objects) = read(inputs, options, diagnostics)?;
        let (kube_version, namespace) = (
            resolved.kube_version.unwrap_or_default(),
            resolved.namespace,
        );
        let problems = crate::validate::validate(
            &objects,
            crate::validate::Context {
                kube_version,
                namespace,
                crds: &resolved.crds,
                live: &[],
            },
        );
        let text = problems
            .as_slice()
            .iter()
            .map(|problem| format!("{problem}\n"))
            .collect();
        Ok(Findings {
            found: problems.has_errors(),
            text,
            json: report::problems::json(problems.as_slice()),
        })
    })
}

/// Compares manifests with a dump of live objects, as `dryrig diff` does by default. The report has found something
/// if there is drift.
///
/// # Errors
/// Unreadable input, or objects that cannot be told apart.
pub fn diff(desired: Vec<Source>, live: Vec<Source>, options: &Options) -> Result<Report, Error> {
    report_of(|diagnostics| {
        let (resolved, desired) = read(desired, options, diagnostics)?;
        let live = object::read_all(live, diagnostics)?;
        let mut drift = drift::diff(resolved.comparison(&desired, &live), diagnostics)?;
        if !resolved.shows_secrets {
            drift.mask_secrets();
        }
        let json = report::drift::json(&drift, report::drift::PatchType::Merge);
        Ok(Findings {
            found: drift.found(),
            text: report::drift::text(&drift, false),
            json,
        })
    })
}

/// Turns drift into ordered steps that delete nothing but what they replace. The report has found something if a step
/// is blocked.
///
/// # Errors
/// As for [`diff`].
pub fn plan(desired: Vec<Source>, live: Vec<Source>, options: &Options) -> Result<Report, Error> {
    report_of(|diagnostics| {
        let (resolved, desired) = read(desired, options, diagnostics)?;
        let (live, release) = (
            object::read_all(live, diagnostics)?,
            resolved.kube_version.unwrap_or_default(),
        );
        let mut plan = crate::plan::plan(
            resolved.comparison(&desired, &live),
            release,
            crate::plan::Permissions::default(),
            diagnostics,
        )?;
        if !resolved.shows_secrets {
            plan.drift.mask_secrets();
        }
        Ok(Findings {
            found: plan.blocked_steps() > 0,
            text: report::plan::text(&plan, None, false),
            json: report::plan::json(&plan, None),
        })
    })
}

/// The text of a snapshot of these manifests, as `dryrig snapshot --update` stores it: in a fixed order, with the values
/// of Secrets masked.
///
/// # Errors
/// Unreadable input.
pub fn snapshot(inputs: Vec<Source>) -> Result<String, Error> {
    let take = |diagnostics: &mut Diagnostics| {
        Snapshot::take(
            object::read_all(inputs, diagnostics)?,
            None,
            None,
            &Masking::default(),
            diagnostics,
        )
    };
    results::run(take).map(|(snapshot, _)| snapshot.to_text())
}

/// No objects at all mean that something upstream failed, so they are never "no drift" or "valid".
fn read<'o>(
    inputs: Vec<Source>,
    options: &'o Options,
    diagnostics: &mut Diagnostics,
) -> Result<(Resolved<'o>, Vec<Object>), Failed> {
    let (resolved, objects) = (
        options.resolve(diagnostics)?,
        object::read_all(inputs, diagnostics)?,
    );
    if objects.is_empty() {
        return Err(diagnostics.fail(Diagnostic::error(
            Code::UNSORTED,
            "the input holds no objects",
        )));
    }
    Ok((resolved, objects))
}
