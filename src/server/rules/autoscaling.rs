//! HorizontalPodAutoscalers, in both versions.

use super::text::path_segment;
use crate::kube::KubeVersion;
use crate::kube::syntax::dns_label;
use crate::server::node::Node;

const DIRECTIONS: [&str; 2] = ["behavior.scaleUp", "behavior.scaleDown"];
/// Each type of metric, and the field that describes it.
const SOURCES: [(&str, &str); 5] = [
    ("ContainerResource", "containerResource"),
    ("External", "external"),
    ("Object", "object"),
    ("Pods", "pods"),
    ("Resource", "resource"),
];

pub fn autoscaler(object: &Node<'_>) {
    let spec = object.at("spec");
    let target = spec.at("scaleTargetRef");
    reference(&target);
    if spec.release() >= KubeVersion::v1(34) && target.text_at("kind") != "ReplicationController" {
        let has_group = target
            .text_at("apiVersion")
            .split_once('/')
            .is_some_and(|(group, _)| !group.is_empty());
        target
            .at("apiVersion")
            .fail_if(!has_group, "must be a group and a version, such as apps/v1");
    }
    let (least, most) = (spec.at("minReplicas"), spec.at("maxReplicas"));
    least.positive();
    most.required().positive().fail_if(
        most.number() < least.number(),
        "must not be less than `minReplicas`",
    );
    spec.at("targetCPUUtilizationPercentage").positive();
    spec.each("metrics").for_each(|it| metric(&it));
    for rules in DIRECTIONS
        .into_iter()
        .filter_map(|direction| spec.get(direction))
    {
        rules.at("stabilizationWindowSeconds").within(0..=3600);
        rules.at("selectPolicy").one_of(&["Max", "Min", "Disabled"]);
        for policy in rules.each("policies") {
            policy.at("type").required().one_of(&["Pods", "Percent"]);
            policy.at("value").required().positive();
            policy.at("periodSeconds").required().within(1..=1800);
        }
    }
}

pub fn policies_as_sent(object: &Node<'_>) {
    for policies in DIRECTIONS
        .into_iter()
        .filter_map(|direction| object.at("spec").at(direction).get("policies"))
    {
        policies.required();
    }
}

fn reference(reference: &Node<'_>) {
    for field in ["kind", "name"] {
        reference.at(field).required().is(path_segment);
    }
}

fn metric(metric: &Node<'_>) {
    let kind = metric
        .at("type")
        .required()
        .one_of(&SOURCES.map(|(kind, _)| kind))
        .text();
    let Some((_, field)) = SOURCES.into_iter().find(|(known, _)| *known == kind) else {
        return;
    };
    for (other_kind, other) in SOURCES {
        metric
            .at(other)
            .exactly_if(other == field, &format!("with `type: {other_kind}`"));
    }
    let Some(source) = metric.get(field) else {
        return;
    };
    match kind {
        "Resource" | "ContainerResource" => source.requires(&["name"]),
        _ => _ = source.at("metric.name").required().is(path_segment),
    }
    let target = source.at("target");
    target
        .at("type")
        .required()
        .one_of(&["Utilization", "Value", "AverageValue"]);
    for field in ["value", "averageValue", "averageUtilization"] {
        target.at(field).positive();
    }
    match kind {
        "Pods" => target.requires(&["averageValue"]),
        "External" => target.exactly_one_of(&["value", "averageValue"]),
        "Object" => {
            reference(&source.at("describedObject"));
            target.fail_if(
                !target.has("value") && !target.has("averageValue"),
                "must have `value` or `averageValue`",
            );
        }
        _ => target.exactly_one_of(&["averageUtilization", "averageValue"]),
    }
    if kind == "ContainerResource" {
        source.at("container").required().is(dns_label);
        source.at("name").is(super::resources::container_resource);
    }
}
