//! What drift mode forgives: values that controllers and deployers set, and other spellings of one value.

use foldhash::HashSet;
use serde_json::Value;

use super::matching::Inventory;
use super::owners::manager_names;
use super::restore::keep_live;
use super::{Comparison, Mode};
use crate::ecosystem::stamps;
use crate::kube::duration::nanoseconds;
use crate::kube::quantity::Quantity;
use crate::merge::paired;
use crate::object::{Identity, Object, ValueExt};
use crate::schema::{Resource, Scalar, Shape, pods};
use crate::select::pattern::Pattern;

/// (kind, pointer) of the CA bundles that injectors fill in.
const CA_BUNDLES: &[(&str, &str)] = &[
    (
        "MutatingWebhookConfiguration",
        "/webhooks/*/clientConfig/caBundle",
    ),
    (
        "ValidatingWebhookConfiguration",
        "/webhooks/*/clientConfig/caBundle",
    ),
    (
        "CustomResourceDefinition",
        "/spec/conversion/webhook/clientConfig/caBundle",
    ),
    ("APIService", "/spec/caBundle"),
];
/// A blank, and the base64 of a line feed or a space.
const PLACEHOLDERS: [&str; 3] = ["", "Cg==", "IA=="];
/// (group, kind, kind of its target if it names none).
const AUTOSCALERS: &[(&str, &str, &str)] = &[
    ("autoscaling", "HorizontalPodAutoscaler", ""),
    ("keda.sh", "ScaledObject", "Deployment"),
];

pub struct Leniency {
    /// The workloads whose replicas an autoscaler sets, by namespace, kind and name.
    scaled: HashSet<(Option<String>, String, String)>,
}

impl Leniency {
    pub fn of(comparison: Comparison<'_>, inventory: &Inventory<'_, '_>) -> Self {
        let objects = comparison
            .desired
            .iter()
            .chain(comparison.live)
            .filter(|_| comparison.mode == Mode::Drift);
        let scaled = objects.filter_map(|object| {
            let (.., usual_kind) = AUTOSCALERS
                .iter()
                .find(|(group, kind, _)| object.is(group, kind))?;
            let target = object.body().at("spec.scaleTargetRef");
            Some((
                inventory.identify(object).namespace,
                target["kind"].as_str().unwrap_or(usual_kind).into(),
                target["name"].text().into(),
            ))
        });
        Self {
            scaled: scaled.collect(),
        }
    }

    /// Puts the live value back wherever it is not the manifest's business.
    pub fn forgive(
        &self,
        predicted: &mut Value,
        live: &Value,
        desired: &Object,
        dumped: &Object,
        identity: &Identity,
        resource: Resource<'_>,
    ) {
        // A deployer's label overwrites the manifest's only where that deployer is plainly at work.
        let is_stamp = |key: &&&str| match **key {
            "app.kubernetes.io/managed-by" => dumped.label(key) == Some("Helm"),
            "app.kubernetes.io/instance" => {
                dumped
                    .annotation("argocd.argoproj.io/tracking-id")
                    .is_some()
                    || manager_names(dumped).any(|manager| manager.starts_with("argocd"))
                    || (manager_names(dumped).next().is_none() && desired.label(key).is_none())
            }
            _ => true,
        };
        let labels = stamps::LABELS.iter().filter(is_stamp);
        let annotations = stamps::ANNOTATIONS
            .iter()
            .filter(|key| desired.annotation(key).is_none());
        let mut patterns: Vec<Pattern> = labels
            .map(|key| Pattern::of("metadata.labels").key(key))
            .collect();
        patterns.extend(annotations.map(|key| Pattern::of("metadata.annotations").key(key)));
        if let Some(workload) = pods::workload(desired)
            && desired
                .body()
                .at(workload.template)
                .at("metadata.annotations")[stamps::RESTARTED_AT]
                .is_null()
        {
            patterns.push(
                Pattern::of(workload.template)
                    .key("metadata")
                    .key("annotations")
                    .key(stamps::RESTARTED_AT),
            );
        }
        if self.scaled.contains(&(
            identity.namespace.clone(),
            identity.kind.clone(),
            identity.name.clone(),
        )) {
            patterns.push(Pattern::of("spec.replicas"));
        }
        if desired.is("rbac.authorization.k8s.io", "ClusterRole")
            && !predicted["aggregationRule"].is_null()
        {
            patterns.push(Pattern::of("rules"));
        }
        let bundles = CA_BUNDLES
            .iter()
            .filter(|(kind, _)| *kind == identity.kind && resource.is_builtin());
        for bundle in bundles.filter_map(|(_, pointer)| Pattern::from_pointer(pointer).ok()) {
            let is_placeholder = |value: &&Value| PLACEHOLDERS.contains(&value.text());
            let written = bundle.find(desired.body());
            if !written.is_empty() && written.iter().all(is_placeholder) {
                patterns.push(bundle);
            }
        }
        for pattern in patterns {
            keep_live(&pattern, predicted, live, resource.shape);
        }
        keep_spelling(predicted, live, resource.shape, !resource.is_builtin());
    }
}

/// Where both sides are one amount, or one length of time, the live spelling stands.
pub fn keep_spelling(predicted: &mut Value, live: &Value, shape: &Shape, has_durations: bool) {
    if predicted == live {
        return;
    }
    let amount = |value: &Value| Quantity::from_value(value).ok().map(Quantity::nanos);
    match (&mut *predicted, live) {
        (Value::Object(map), Value::Object(_)) => {
            for (key, child) in map {
                keep_spelling(
                    child,
                    &live[key],
                    shape.child(key),
                    has_durations && key != "metadata",
                );
            }
        }
        (Value::Array(items), Value::Array(old)) => {
            for (at, old_at) in paired(items, old, shape)
                .into_iter()
                .enumerate()
                .filter_map(|(at, old_at)| Some((at, old_at?)))
            {
                keep_spelling(&mut items[at], &old[old_at], shape.item(), has_durations);
            }
        }
        (new, old) => {
            let same_amount = matches!(shape, Shape::Scalar(Scalar::Quantity))
                && amount(old).is_some()
                && amount(old) == amount(new);
            // Go's own spelling always ends in seconds or a fraction of one.
            let respelt = has_durations
                && old.text().ends_with('s')
                && nanoseconds(old.text()).is_some_and(|it| Some(it) == nanoseconds(new.text()));
            if same_amount || respelt {
                new.clone_from(old);
            }
        }
    }
}
