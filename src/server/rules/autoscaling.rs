//! HorizontalPodAutoscalers, in both versions.
//!
//! These rules follow `pkg/apis/autoscaling/validation/validation.go`.

use super::codes;
use super::resources::container_resource;
use super::text::path_segment;
use super::union::UnionMember;
use crate::kube::KubeVersion;
use crate::kube::gates::Gate;
use crate::kube::syntax::dns_label;
use crate::schema::codes::UNSUPPORTED_VALUE;
use crate::server::node::Node;

const DIRECTIONS: [&str; 2] = ["behavior.scaleUp", "behavior.scaleDown"];

/// Each type of metric, and the field that describes it.
const SOURCES: [UnionMember; 5] = [
    UnionMember {
        value: "ContainerResource",
        field: "containerResource",
    },
    UnionMember {
        value: "External",
        field: "external",
    },
    UnionMember {
        value: "Object",
        field: "object",
    },
    UnionMember {
        value: "Pods",
        field: "pods",
    },
    UnionMember {
        value: "Resource",
        field: "resource",
    },
];

/// Follows `validateHorizontalPodAutoscalerSpec`.
pub fn autoscaler(object: &Node<'_>) {
    let spec = object.at("spec");
    scale_target(&spec.at("scaleTargetRef"));

    let least = spec.at("minReplicas");
    let most = spec.at("maxReplicas");
    least.not_negative();
    if least.number() == Some(0) {
        least.needs_feature(
            Gate::HPAScaleToZero,
            codes::OUT_OF_RANGE,
            "must be at least 1",
        );
        let can_wake = spec
            .each("metrics")
            .any(|metric| matches!(metric.text_at("type"), "Object" | "External"));
        if !can_wake {
            least.fail("can be 0 only with a metric of the type Object or External");
        }
    }
    most.required().positive();
    if most.number() < least.number() {
        most.fail_as(codes::OUT_OF_RANGE, "must not be less than `minReplicas`");
    }

    spec.at("targetCPUUtilizationPercentage").positive();
    for entry in spec.each("metrics") {
        metric(&entry);
    }
    for rules in spec.those_set(DIRECTIONS) {
        scaling_rules(&rules);
    }
}

/// A list of scaling policies may be left out, but may not be sent empty.
pub fn policies_as_sent(object: &Node<'_>) {
    let spec = object.at("spec");
    for rules in spec.those_set(DIRECTIONS) {
        if let Some(policies) = rules.get("policies") {
            policies.required();
        }
    }
}

/// Follows `ValidateAPIVersion`.
fn scale_target(target: &Node<'_>) {
    object_reference(target);
    if target.release() < KubeVersion::v1(34) || target.text_at("kind") == "ReplicationController" {
        return;
    }
    let api_version = target.at("apiVersion");
    let has_group = api_version
        .text()
        .split_once('/')
        .is_some_and(|(group, _)| !group.is_empty());
    if !has_group {
        api_version.fail_as(
            codes::WRONG_FORMAT,
            "must be a group and a version, such as apps/v1",
        );
    }
}

/// Follows `ValidateCrossVersionObjectReference`.
fn object_reference(reference: &Node<'_>) {
    for field in ["kind", "name"] {
        reference.at(field).required().is(path_segment);
    }
}

/// Follows `validateScalingRules`.
fn scaling_rules(rules: &Node<'_>) {
    rules.at("stabilizationWindowSeconds").within(0..=3600);
    if rules
        .at("tolerance")
        .amount()
        .is_some_and(|amount| amount < 0)
    {
        rules
            .at("tolerance")
            .fail_as(codes::OUT_OF_RANGE, "must not be negative");
    }
    rules.at("selectPolicy").one_of(&["Max", "Min", "Disabled"]);
    for policy in rules.each("policies") {
        policy.at("type").required().one_of(&["Pods", "Percent"]);
        policy.at("value").required().positive();
        policy.at("periodSeconds").required().within(1..=1800);
    }
}

/// Follows `validateMetricSpec`.
fn metric(metric: &Node<'_>) {
    let metric_type = metric.at("type");
    metric_type
        .required()
        .one_of(&SOURCES.map(|source| source.value));
    if metric_type.text() == "ContainerResource" {
        metric_type.needs_feature(
            Gate::HPAContainerMetrics,
            UNSUPPORTED_VALUE,
            "cannot be ContainerResource",
        );
    }
    let Some(chosen) = SOURCES
        .iter()
        .find(|source| source.value == metric_type.text())
    else {
        return;
    };
    for source in SOURCES {
        source.check(metric, "type");
    }
    if let Some(source) = metric.get(chosen.field) {
        metric_source(&source, chosen.value);
    }
}

/// Follows `validateObjectSource`, `validatePodsSource` and their kin.
fn metric_source(source: &Node<'_>, metric_type: &str) {
    if matches!(metric_type, "Resource" | "ContainerResource") {
        source.at("name").required();
    } else {
        source.at("metric.name").required().is(path_segment);
    }

    let target = source.at("target");
    target
        .at("type")
        .required()
        .one_of(&["Utilization", "Value", "AverageValue"]);
    for field in ["value", "averageValue", "averageUtilization"] {
        target.at(field).positive();
    }
    match metric_type {
        "Pods" => target.requires(&["averageValue"]),
        "External" => target.exactly_one_of(&["value", "averageValue"]),
        "Object" => {
            object_reference(&source.at("describedObject"));
            if !target.has("value") && !target.has("averageValue") {
                target.fail_as(codes::MISSING_FIELD, "must have `value` or `averageValue`");
            }
        }
        _ => target.exactly_one_of(&["averageUtilization", "averageValue"]),
    }

    if metric_type == "ContainerResource" {
        source.at("container").required().is(dns_label);
        source.at("name").is(container_resource);
    }
}
