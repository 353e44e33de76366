//! The autoscaler, disruption budget and network policy of a part's pods.

use serde_json::{Value, json};

use super::companion_draft::CompanionDraft;
use crate::config::{Companion, ConfigPlace};
use crate::kube::KubeVersion;
use crate::object::ValueExt;
use crate::render::build::Build;
use crate::render::codes;
use crate::render::part::Part;

/// Before this release, the same fields are served as `autoscaling/v2beta2`.
const AUTOSCALING_V2_SINCE: KubeVersion = KubeVersion::v1(23);

pub fn render(part: &Part<'_>, build: &mut Build<'_>) {
    let own_pods = json!({"matchLabels": part.selector});

    if let Some(settings) = &part.keys.autoscaling {
        let api_version = if build.kube_version >= AUTOSCALING_V2_SINCE {
            "autoscaling/v2"
        } else {
            "autoscaling/v2beta2"
        };
        let target = json!({
            "apiVersion": "apps/v1",
            "kind": part.controller_kind(),
            "name": part.controller_name(),
        });
        let spec = json!({"scaleTargetRef": target});
        let draft = draft_of(settings, spec, part.place.at("autoscaling"));
        draft.render(api_version, "HorizontalPodAutoscaler", part, build);
    }
    if let Some(settings) = &part.keys.disruption_budget {
        let spec = json!({"selector": own_pods});
        let draft = draft_of(settings, spec, part.place.at("disruptionBudget"));
        draft.render("policy/v1", "PodDisruptionBudget", part, build);
    }
    let place = part.place.at("networkPolicy");
    if let Some(settings) = &part.keys.network_policy {
        let spec = json!({"podSelector": own_pods});
        let draft = draft_of(settings, spec, place);
        check_egress(&draft, build);
        draft.render("networking.k8s.io/v1", "NetworkPolicy", part, build);
    } else if place.is_blank() {
        // Any other blank key counts as left out, but whoever wrote this one expects protection.
        let problem = place.error(codes::EMPTY_VALUE, "this key is empty");
        build.report(problem.with_help("write `{}` to let no traffic in, or remove the key"));
    }
}

/// The server restricts egress only if `policyTypes` says so, which by default takes at least one rule.
fn check_egress(policy: &CompanionDraft<'_>, build: &mut Build<'_>) {
    let Some(rules) = policy.spec["egress"].as_array() else {
        return;
    };
    let is_enforced = match policy.spec["policyTypes"].items() {
        [] => !rules.is_empty(),
        types => types.iter().any(|direction| direction == "Egress"),
    };
    if !is_enforced {
        let message = "this has no effect, so all traffic may leave the pods";
        let warning = policy
            .place
            .at("egress")
            .warning(codes::EGRESS_NOT_ENFORCED, message);
        build.report(warning.with_help("add `policyTypes: [Ingress, Egress]`"));
    }
}

/// `spec` holds the field that dryrig fills in, and gets the written ones after it.
fn draft_of<'d, S>(
    settings: &'d Companion<S>,
    mut spec: Value,
    place: ConfigPlace<'d>,
) -> CompanionDraft<'d> {
    for (key, value) in &settings.fields.written {
        spec[key] = value.clone();
    }
    CompanionDraft {
        name: settings.name.as_deref(),
        labels: &settings.labels,
        annotations: &settings.annotations,
        spec,
        place,
    }
}
