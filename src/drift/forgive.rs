//! What drift mode forgives: values that controllers and deployers set, and other spellings of one value.

use foldhash::HashSet;
use serde_json::Value;

use super::inventory::Inventory;
use super::restore::keep_live;
use crate::ecosystem::{managers, stamps};
use crate::kube::GroupKind;
use crate::merge::{self, Respelling};
use crate::object::{Identity, Object, ValueExt};
use crate::schema::{Resource, pods};
use crate::select::pattern::Pattern;

/// A field that an injector fills in with a certificate authority.
struct CaBundle {
    kind: GroupKind<'static>,
    pointer: &'static str,
}

const CA_BUNDLES: &[CaBundle] = &[
    CaBundle {
        kind: GroupKind::new(
            "admissionregistration.k8s.io",
            "MutatingWebhookConfiguration",
        ),
        pointer: "/webhooks/*/clientConfig/caBundle",
    },
    CaBundle {
        kind: GroupKind::new(
            "admissionregistration.k8s.io",
            "ValidatingWebhookConfiguration",
        ),
        pointer: "/webhooks/*/clientConfig/caBundle",
    },
    CaBundle {
        kind: GroupKind::new("apiextensions.k8s.io", "CustomResourceDefinition"),
        pointer: "/spec/conversion/webhook/clientConfig/caBundle",
    },
    CaBundle {
        kind: GroupKind::new("apiregistration.k8s.io", "APIService"),
        pointer: "/spec/caBundle",
    },
];

/// A blank, and the base64 of a line feed or a space.
const CA_PLACEHOLDERS: [&str; 3] = ["", "Cg==", "IA=="];

struct Autoscaler {
    kind: GroupKind<'static>,
    /// The kind of its target if it names none.
    usual_target: &'static str,
}

const AUTOSCALERS: &[Autoscaler] = &[
    Autoscaler {
        kind: GroupKind::new("autoscaling", "HorizontalPodAutoscaler"),
        usual_target: "",
    },
    Autoscaler {
        kind: GroupKind::new("keda.sh", "ScaledObject"),
        usual_target: "Deployment",
    },
];

/// A workload whose replicas an autoscaler sets.
#[derive(PartialEq, Eq, Hash)]
struct ScaleTarget {
    namespace: Option<String>,
    kind: String,
    name: String,
}

pub struct Leniency {
    scaled: HashSet<ScaleTarget>,
}

/// One object's manifest and its live counterpart, in one API version.
#[derive(Clone, Copy)]
pub struct Counterparts<'p> {
    pub identity: &'p Identity,
    pub desired: &'p Object,
    pub live: &'p Object,
    pub resource: Resource<'p>,
}

impl Leniency {
    pub fn of(desired: &[Object], inventory: &Inventory<'_, '_>) -> Self {
        let mut scaled = HashSet::default();
        for object in desired.iter().chain(inventory.cluster.live()) {
            let kind = GroupKind::of(object);
            if let Some(autoscaler) = AUTOSCALERS
                .iter()
                .find(|autoscaler| autoscaler.kind == kind)
            {
                let target = object.view().at("spec.scaleTargetRef").value();
                scaled.insert(ScaleTarget {
                    namespace: inventory.identify(object).namespace,
                    kind: target["kind"]
                        .as_str()
                        .unwrap_or(autoscaler.usual_target)
                        .into(),
                    name: target["name"].text().into(),
                });
            }
        }
        Self { scaled }
    }

    /// Puts the current value back wherever it is not the manifest's business.
    pub fn forgive(&self, predicted: &mut Value, current: &Value, pair: Counterparts<'_>) {
        let mut forgiven = stamped_fields(pair.desired, pair.live);
        if self.is_scaled(pair.identity) {
            forgiven.push(Pattern::of("spec.replicas"));
        }
        if pair.desired.is("rbac.authorization.k8s.io", "ClusterRole")
            && !predicted["aggregationRule"].is_null()
        {
            forgiven.push(Pattern::of("rules"));
        }
        if pair.resource.is_builtin() {
            forgiven.extend(injected_bundle(pair.desired));
        }
        let shape = pair.resource.shape;
        for pattern in &forgiven {
            keep_live(pattern, predicted, current, shape);
        }
        let respelling = if pair.resource.is_builtin() {
            Respelling::Quantities
        } else {
            Respelling::QuantitiesAndDurations
        };
        merge::keep_spelling(predicted, current, shape, respelling);
    }

    fn is_scaled(&self, identity: &Identity) -> bool {
        self.scaled.contains(&ScaleTarget {
            namespace: identity.namespace.clone(),
            kind: identity.kind.clone(),
            name: identity.name.clone(),
        })
    }
}

/// The labels and annotations that a deployer or `kubectl rollout restart` may have added.
fn stamped_fields(desired: &Object, live: &Object) -> Vec<Pattern> {
    let mut fields = Vec::new();
    for key in stamps::LABELS {
        if is_stamped_label(key, desired, live) {
            fields.push(Pattern::of("metadata.labels").key(key));
        }
    }
    for key in stamps::ANNOTATIONS {
        if desired.annotation(key).is_none() {
            fields.push(Pattern::of("metadata.annotations").key(key));
        }
    }
    if let Some(workload) = pods::workload(desired) {
        let annotations = desired
            .body()
            .at(workload.template)
            .at("metadata.annotations");
        if annotations[stamps::RESTARTED_AT].is_null() {
            fields.push(
                Pattern::of(workload.template)
                    .key("metadata")
                    .key("annotations")
                    .key(stamps::RESTARTED_AT),
            );
        }
    }
    fields
}

/// Manifests use two of these labels themselves. A deployer overwrites those only where it is plainly at work.
fn is_stamped_label(key: &str, desired: &Object, live: &Object) -> bool {
    match key {
        stamps::MANAGED_BY => live.label(key) == Some("Helm"),
        stamps::INSTANCE => {
            let is_of_argo_cd = live.annotation(stamps::ARGO_TRACKING).is_some()
                || managers::names(live).any(|manager| manager.starts_with("argocd"));
            is_of_argo_cd || (!managers::are_recorded(live) && desired.label(key).is_none())
        }
        _ => true,
    }
}

/// The CA bundles of a manifest that only holds their place.
fn injected_bundle(desired: &Object) -> Option<Pattern> {
    let row = CA_BUNDLES
        .iter()
        .find(|row| row.kind == GroupKind::of(desired))?;
    let pattern = Pattern::from_pointer(row.pointer).ok()?;
    let written = pattern.find(desired.body());
    let holds_place = !written.is_empty()
        && written
            .iter()
            .all(|value| CA_PLACEHOLDERS.contains(&value.text()));
    holds_place.then_some(pattern)
}
