//! `diff` and `plan`: desired objects against live ones.

use super::codes;
use super::desired::cluster_of;
use super::loading::load;
use super::one_cluster::{self, Narrowed};
use super::request::{CompareRequest, Request};

use super::target::ClusterInputs;
use crate::config;
use crate::config::overlay::Overlays;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity};
use crate::drift::{self, Comparison, Deployer, Drift, IgnoreRules, Mode, State};
use crate::kube::selector::Selector;
use crate::object::{self, Loader, Object};
use crate::plan::{Permissions, Plan};
use crate::render::{Checks, Rendered};
use crate::server::Cluster;

/// A request's inputs, loaded. Results borrow from them, so that no object is copied.
pub struct CompareInputs {
    target: ClusterInputs,
    desired: Rendered,
    previous: Option<Vec<Object>>,
    mode: Mode,
    field_manager: Option<String>,
    selector: Option<Selector>,
    ignored: IgnoreRules,
    shows_secrets: bool,
    finds_unmanaged: bool,
    lists_left_fields: bool,
    narrowed: Narrowed,
}

#[derive(Default)]
pub struct PlanRequest {
    pub permissions: Permissions,
    /// The digest that the plan must still have.
    pub approved: Option<String>,
    /// Whether to make the scripts and their files.
    #[cfg(feature = "cli")]
    pub wants_bundle: bool,
}

pub struct Planned<'o> {
    pub plan: Plan<'o>,
    /// Whether a step is blocked, or the approval is stale.
    pub must_stop: bool,
    /// There is none for a plan that must stop.
    #[cfg(feature = "cli")]
    pub bundle: Option<Vec<crate::plan::BundleFile>>,
}

impl CompareInputs {
    pub fn load(
        mut request: Request,
        loader: &dyn Loader,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        for dump in &request.target.live {
            if dump.bytes().trim_ascii().is_empty() {
                let message =
                    "this dump is empty; if kubectl failed, objects will wrongly count as missing";
                diagnostics.push(
                    Diagnostic::warning(drift::codes::EMPTY_DUMP, message).in_file(dump.name()),
                );
            }
        }
        let target = ClusterInputs::take_from(&mut request, diagnostics)?;
        let compare = std::mem::take(&mut request.compare);
        let (mut desired, overlays) =
            load(request, &target, loader, Checks::LeftToCaller, diagnostics)?;
        let narrowed = one_cluster::narrow(&mut desired, &target.cluster(), diagnostics)?;
        let whole = desired.with_encryption_marked().into_whole(diagnostics)?;
        Self::configured(target, whole, narrowed, compare, overlays, diagnostics)
    }

    /// Adds the request's settings to those of the Apps.
    fn configured(
        target: ClusterInputs,
        mut desired: Rendered,
        mut narrowed: Narrowed,
        request: CompareRequest,
        overlays: Overlays,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        let mut all_settings = std::mem::take(&mut desired.drift);
        for source in request.settings {
            all_settings.extend(config::read_drift_settings(source, &overlays, diagnostics)?);
        }
        all_settings.extend(request.usual_settings);
        overlays.finish(diagnostics)?;
        let mut ignored = request.ignored;
        let mut field_manager = request.field_manager;
        for (settings, written) in all_settings {
            ignored.extend(settings.rules(&written, diagnostics));
            field_manager = field_manager.or(settings.field_manager);
        }
        diagnostics.check()?;
        ignored.append(&mut narrowed.ignored);

        let mut previous = None;
        if !request.previous.is_empty() {
            let objects = object::read_all_lean(request.previous, diagnostics)?;
            previous = Some(drift::read_previous(objects, diagnostics)?);
        }
        Ok(Self {
            target,
            desired,
            previous,
            mode: request.mode,
            field_manager,
            selector: request.selector,
            ignored: IgnoreRules::of(ignored),
            shows_secrets: request.shows_secrets,
            finds_unmanaged: request.finds_unmanaged,
            lists_left_fields: request.lists_left_fields,
            narrowed,
        })
    }

    fn cluster(&self) -> Cluster<'_> {
        cluster_of(
            &self.desired,
            self.target
                .cluster()
                .at_version(self.target.named_version()),
        )
    }

    fn is_complete(&self) -> bool {
        self.narrowed.unexpanded + self.narrowed.unsure == 0
    }

    /// While wanted objects are missing, no live one can be called unwanted.
    fn note_what_is_left_out(&self, drift: &mut Drift<'_>) {
        drift.unexpanded = self.narrowed.unexpanded;
        drift.unsure = self.narrowed.unsure;
        if !self.is_complete() {
            drift.entries.retain(|entry| entry.state != State::Extra);
            drift.extras_checked = false;
        }
    }

    fn comparison(&self) -> Comparison<'_> {
        Comparison {
            desired: &self.desired.objects,
            previous: self.previous.as_deref(),
            deployer: Deployer {
                field_manager: self.field_manager.as_deref(),
                mode: self.mode,
            },
            selector: self.selector.as_ref(),
            ignored: &self.ignored,
            finds_unmanaged: self.finds_unmanaged,
        }
    }
}

pub fn diff<'o>(
    inputs: &'o CompareInputs,
    diagnostics: &mut Diagnostics,
) -> Result<Drift<'o>, Failed> {
    if inputs.desired.objects.is_empty() {
        let problem =
            Diagnostic::error(codes::NO_OBJECTS, "there are no desired objects to compare");
        let help = "check the command that made them; `dryrig plan --prune` plans a teardown";
        return Err(diagnostics.fail(problem.with_help(help)));
    }
    let mut drift = drift::diff(inputs.comparison(), &inputs.cluster(), diagnostics)?;
    inputs.target.check_schemas(diagnostics)?;
    inputs.note_what_is_left_out(&mut drift);
    drift.lists_left_fields = inputs.lists_left_fields;
    warn_of_unserved_apis(&mut drift, diagnostics);
    crate::plan::note_admission(&mut drift);
    if !inputs.shows_secrets {
        drift::mask_secrets(&mut drift);
        drift::mask_texts(&mut drift, &inputs.narrowed.secret_texts);
    }
    Ok(drift)
}

/// A manifest of a removed API is compared in the live object's version, although the target would not take it as it is.
fn warn_of_unserved_apis(drift: &mut Drift<'_>, diagnostics: &mut Diagnostics) {
    if drift.cluster.known_version().is_none() {
        return;
    }
    for entry in &mut drift.entries {
        let unserved = entry
            .desired
            .and_then(|desired| drift.cluster.unserved_api(desired));
        let Some(problem) = unserved else {
            continue;
        };
        let warning = problem.with_severity(Severity::Warning);
        for reported in drift.cluster.policy().judge_findings(vec![warning]) {
            let note = format!(
                "the server would refuse the manifest: {}",
                reported.message()
            );
            entry.notes.push(note);
            diagnostics.push(reported);
        }
    }
}

pub fn plan<'o>(
    inputs: &'o CompareInputs,
    request: &PlanRequest,
    diagnostics: &mut Diagnostics,
) -> Result<Planned<'o>, Failed> {
    let comparison = inputs.comparison();
    let prunes = request.permissions.prune;
    if let Some(name) = &inputs.narrowed.guessed_cluster {
        let problem = Diagnostic::error(
            codes::INVALID_OPTION,
            "a plan is not made for a cluster that has only been guessed",
        );
        return Err(
            diagnostics.fail(problem.with_help(format!("confirm it with --cluster '{name}'")))
        );
    }
    if prunes && !inputs.is_complete() {
        let message =
            "--prune would delete the objects of the units that could not be followed in full";
        return Err(diagnostics.fail(
            Diagnostic::error(codes::INVALID_OPTION, message)
                .with_help("supply what the warnings ask for"),
        ));
    }
    if prunes && !comparison.finds_extras() {
        let problem = Diagnostic::error(
            codes::INVALID_OPTION,
            "--prune needs to know which live objects belong to the app",
        );
        return Err(diagnostics.fail(problem.with_help("add --previous or --selector")));
    }
    if !prunes && comparison.desired.is_empty() {
        let problem = Diagnostic::error(codes::NO_OBJECTS, "there are no desired objects");
        return Err(diagnostics.fail(problem.with_help("--prune plans a teardown")));
    }
    let mut plan = crate::plan::plan(
        comparison,
        &inputs.cluster(),
        request.permissions,
        diagnostics,
    )?;
    inputs.target.check_schemas(diagnostics)?;
    plan.drift.unexpanded = inputs.narrowed.unexpanded;
    plan.drift.unsure = inputs.narrowed.unsure;
    let is_stale = request
        .approved
        .as_ref()
        .is_some_and(|digest| *digest != plan.digest);
    let must_stop = is_stale || plan.blocked_steps() > 0;

    // The scripts need the values that masking takes away.
    #[cfg(feature = "cli")]
    let bundle = if request.wants_bundle && !must_stop {
        Some(crate::plan::bundle(&plan, comparison, diagnostics)?)
    } else {
        None
    };
    if !inputs.shows_secrets {
        drift::mask_secrets(&mut plan.drift);
        drift::mask_texts(&mut plan.drift, &inputs.narrowed.secret_texts);
    }
    Ok(Planned {
        plan,
        must_stop,
        #[cfg(feature = "cli")]
        bundle,
    })
}
