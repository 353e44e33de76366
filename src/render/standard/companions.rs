//! The autoscaler, disruption budget and network policy of a part's pods.

use serde_json::{Value, json};

use super::companion_draft::CompanionDraft;
use crate::config::{Companion, ConfigPlace};
use crate::kube::KubeVersion;
use crate::render::build::Build;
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
    if let Some(settings) = &part.keys.network_policy {
        let spec = json!({"podSelector": own_pods});
        let draft = draft_of(settings, spec, part.place.at("networkPolicy"));
        draft.render("networking.k8s.io/v1", "NetworkPolicy", part, build);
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
