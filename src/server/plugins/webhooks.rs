//! Names the webhooks and the mutating policies that would see a request. dryrig runs none of them.

use super::policies;
use super::view::AdmissionView;
use crate::cel::Unknown;
use crate::diagnostic::{Code, Diagnostic};
use crate::kube::GroupKind;
use crate::object::ValueExt;
use crate::schema::codes::FAILED_RULE;
use crate::server::admission_codes::{
    OUTSIDE_LIMIT_RANGE, POD_SECURITY_VIOLATION, POLICY_VIOLATION, QUOTA_VIOLATION,
    UNCHECKED_MUTATION, UNCHECKED_WEBHOOK,
};
use crate::server::policy::{self, Conditions, Fit, Matcher};
use crate::server::surroundings::{
    MUTATING_BINDING, MUTATING_POLICY, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS,
};
use crate::server::write::Admission;

/// The problems that mutating webhooks are commonly installed to mend.
const MENDED_BY_MUTATION: [Code; 5] = [
    FAILED_RULE,
    OUTSIDE_LIMIT_RANGE,
    POD_SECURITY_VIOLATION,
    POLICY_VIOLATION,
    QUOTA_VIOLATION,
];

pub fn name_those_not_run(view: &AdmissionView<'_>, admission: &mut Admission) {
    if policies::is_exempt(view.request) {
        return;
    }
    let mut mutators = matching_webhooks(MUTATING_WEBHOOKS, view);
    mutators.extend(matching_policies(view));
    if let Some(first) = mutators.first() {
        for problem in &mut admission.problems {
            if MENDED_BY_MUTATION.iter().any(|code| problem.is(*code)) {
                problem.add_help(&format!(
                    "{first} was not run, and may change the object before this check"
                ));
            }
        }
    }
    for mutator in mutators {
        let message = format!("{mutator} was not run, and may change or refuse it");
        admission
            .gaps
            .push(Diagnostic::warning(UNCHECKED_MUTATION, message));
    }
    for webhook in matching_webhooks(VALIDATING_WEBHOOKS, view) {
        admission.gaps.push(Diagnostic::warning(
            UNCHECKED_WEBHOOK,
            format!("{webhook} was not run, and may refuse it"),
        ));
    }
}

/// Each is named as a sentence would name it.
fn matching_webhooks(kind: GroupKind<'_>, view: &AdmissionView<'_>) -> Vec<String> {
    let mut names = Vec::new();
    if [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS].contains(&view.request.kind) {
        return names;
    }
    for configuration in view.request.surroundings().all(kind) {
        if !configuration.resources().includes(view.attributes()) {
            continue;
        }
        for (index, webhook) in configuration.body["webhooks"].items().iter().enumerate() {
            let matcher = Matcher::of_webhook(webhook);
            if matcher.has_rules()
                && let Some(version) = matcher.version_for(view.attributes())
                && matcher.selects(view.attributes()) != Fit::No
                && may_meet(&configuration.conditions()[index], version, view)
            {
                names.push(format!(
                    "the webhook {} of {} {}",
                    webhook["name"].text(),
                    kind.kind,
                    configuration.name()
                ));
            }
        }
    }
    names
}

fn matching_policies(view: &AdmissionView<'_>) -> Vec<String> {
    let mut names = Vec::new();
    for binding in view.request.surroundings().all(MUTATING_BINDING) {
        if let Some(policy) = view
            .request
            .global(MUTATING_POLICY, binding.body.at("spec.policyName").text())
            && let Some((_, version)) = policies::fit_of(policy, binding, view)
            && policy
                .conditions()
                .iter()
                .all(|conditions| may_meet(conditions, version, view))
        {
            names.push(format!("MutatingAdmissionPolicy {}", policy.name()));
        }
    }
    names.dedup();
    names
}

fn may_meet(conditions: &Conditions, version: &str, view: &AdmissionView<'_>) -> bool {
    if conditions.0.is_empty() {
        return true;
    }
    let Some(versioned) = view.in_version(version) else {
        return true;
    };
    let params = Unknown::Generated.placeholder();
    !matches!(
        policy::meets(conditions, policies::inputs(view, &versioned, &params)),
        Ok(Fit::No)
    )
}
