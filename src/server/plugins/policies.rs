//! Runs each ValidatingAdmissionPolicy that is bound to a request.

use serde_json::Value;

use super::parameters::{self, Parameters};
use super::request::Request;
use super::view::{AdmissionView, Versioned};
use crate::cel::Unknown;
use crate::diagnostic::Diagnostic;
use crate::kube::KubeVersion;
use crate::object::ValueExt;
use crate::server::admission_codes::{
    POLICY_VIOLATION, POLICY_WARNING, UNCHECKED_WITHOUT_OBJECT, UNDECIDED_POLICY,
};
use crate::server::policy::{self, Decision, Fit, Inputs, Matcher};
use crate::server::surroundings::{BINDING, Consulted, MUTATING_BINDING, MUTATING_POLICY, POLICY};
use crate::server::write::Admission;

/// The first release that serves policies by default.
const SERVED_SINCE: KubeVersion = KubeVersion::v1(30);

/// Policies and their bindings are exempt, so that a wrong one can always be mended.
pub fn is_exempt(request: &Request<'_>) -> bool {
    [POLICY, BINDING, MUTATING_POLICY, MUTATING_BINDING].contains(&request.kind)
}

/// How well a request fits a policy together with a binding, and the version in which the policy takes it.
pub fn fit_of<'v>(
    policy: &Consulted,
    binding: &Consulted,
    view: &AdmissionView<'v>,
) -> Option<(Fit, &'v str)> {
    let attributes = view.attributes();
    let constraints = Matcher::of_policy(policy.body.at("spec.matchConstraints"));
    let narrowing = Matcher::of_policy(binding.body.at("spec.matchResources"));
    let version = constraints
        .version_for(attributes)
        .filter(|_| constraints.has_rules())?;
    narrowing.version_for(attributes)?;
    let fit = narrowing
        .selects(attributes)
        .and(constraints.selects(attributes));
    (fit != Fit::No).then_some((fit, version))
}

pub fn inputs<'a>(
    view: &'a AdmissionView<'_>,
    versioned: &'a Versioned,
    params: &'a Value,
) -> Inputs<'a> {
    Inputs {
        object: &versioned.object,
        old_object: &versioned.old_object,
        params,
        request: &versioned.request,
        namespace_object: view.namespace_object(),
        may_be_quoted: versioned.object["kind"] != "Secret" && params["kind"] != "Secret",
    }
}

pub fn enforce(view: &AdmissionView<'_>, admission: &mut Admission) {
    let request = view.request;
    if is_exempt(request) || request.cluster.version() < SERVED_SINCE {
        return;
    }
    for binding in request.surroundings().all(BINDING) {
        let Some(policy) = request.global(POLICY, binding.body.at("spec.policyName").text()) else {
            continue;
        };
        if let Some((fit, version)) = fit_of(policy, binding, view) {
            let bound = BoundPolicy {
                policy,
                binding,
                view,
            };
            bound.run(fit, version, admission);
        }
    }
}

struct BoundPolicy<'b, 'v> {
    policy: &'b Consulted,
    binding: &'b Consulted,
    view: &'b AdmissionView<'v>,
}

impl BoundPolicy<'_, '_> {
    fn run(&self, fit: Fit, version: &str, admission: &mut Admission) {
        let each = match parameters::of(&self.policy.body, &self.binding.body, self.view.request) {
            Parameters::Each(each) => each,
            Parameters::Misconfigured(cause) => {
                return self.report(Decision::Fault(cause), fit, admission);
            }
            Parameters::NotAtHand(sought) => {
                let message = format!(
                    "{} was not run, since {sought} is not at hand",
                    self.title()
                );
                let gap = Diagnostic::warning(UNCHECKED_WITHOUT_OBJECT, message);
                return admission
                    .gaps
                    .push(gap.with_help("add the policy's parameters to the dump"));
            }
        };
        let Some(versioned) = self.view.in_version(version) else {
            let cause =
                format!("needs the object as {version}, to which only the cluster can convert it");
            return self.report(Decision::Undecided(cause), fit, admission);
        };
        let compiled = self.policy.policy();
        for params in each {
            let inputs = inputs(self.view, &versioned, params);
            match policy::meets(&compiled.conditions, inputs) {
                Ok(Fit::No) => {}
                Ok(met) => {
                    for decision in policy::decide(compiled, inputs) {
                        self.report(decision, fit.and(met), admission);
                    }
                }
                Err(decision) => self.report(decision, fit, admission),
            }
        }
    }

    fn title(&self) -> String {
        format!("ValidatingAdmissionPolicy {}", self.policy.name())
    }

    fn takes_action(&self, action: &str) -> bool {
        self.binding
            .body
            .at("spec.validationActions")
            .items()
            .iter()
            .any(|listed| listed == action)
    }

    fn report(&self, decision: Decision, fit: Fit, admission: &mut Admission) {
        let title = self.title();
        let ignores_failures = self.policy.body.at("spec.failurePolicy") == "Ignore";
        let denies = self.takes_action("Deny") || matches!(decision, Decision::Fault(_));
        let problem = match (decision, self.doubt(fit)) {
            (Decision::Failure(_) | Decision::Fault(_), _) if ignores_failures => return,
            (Decision::Undecided(_), _) | (_, Some(_)) if !denies => return,
            (Decision::Undecided(ground), _) => Diagnostic::warning(
                UNDECIDED_POLICY,
                format!("{title} may refuse it: the verdict {ground}"),
            ),
            (
                Decision::Violation(cause) | Decision::Failure(cause) | Decision::Fault(cause),
                doubt,
            ) => match doubt {
                Some(unknown) => {
                    let message = format!(
                        "{title} may refuse it, and whether it does {}: {cause}",
                        unknown.as_ground()
                    );
                    Diagnostic::warning(UNDECIDED_POLICY, message)
                }
                None if denies => {
                    Diagnostic::error(POLICY_VIOLATION, format!("{title} refuses it: {cause}"))
                }
                None if self.takes_action("Warn") => {
                    Diagnostic::warning(POLICY_WARNING, format!("{title} warns: {cause}"))
                }
                None => return,
            },
        };
        if admission
            .problems
            .iter()
            .all(|earlier| earlier.message() != problem.message())
        {
            admission
                .problems
                .push(problem.with_help(format!("its binding is {}", self.binding.name())));
        }
    }

    /// What a verdict rests on, even if the expressions themselves gave one.
    fn doubt(&self, fit: Fit) -> Option<Unknown> {
        let object = self.view.request.object;
        let has_schema = self
            .view
            .request
            .cluster
            .catalog()
            .resource(object.api_version(), object.kind())
            .is_some();
        match fit {
            Fit::Perhaps(unknown) => Some(unknown),
            _ => (!has_schema).then_some(Unknown::Defaults),
        }
    }
}
