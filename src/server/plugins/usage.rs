//! What an object uses of a quota. It follows the evaluators in Kubernetes' `pkg/quota/v1/evaluator/core`.

use serde_json::Value;

use super::default_classes::storage_class_of;
use super::pod_amounts::{self, Amounts, amount, amounts};
use super::request::{CLAIM, POD, Request};
use crate::kube::GroupKind;
use crate::object::ValueExt;
use crate::server::rules::{COMPUTE, COUNTED, ONE};

/// `body` is the request's new object, or its old one.
pub fn of(request: &Request<'_>, body: &Value) -> Amounts {
    let GroupKind { group, kind } = request.kind;
    let plural = request.cluster.catalog().plural(group, kind);
    let mut usage = Amounts::new();
    if group.is_empty() {
        usage.insert(format!("count/{plural}"), ONE);
        if COUNTED.contains(&plural.as_str()) {
            usage.insert(plural, ONE);
        }
    } else {
        usage.insert(format!("count/{plural}.{group}"), ONE);
    }
    if request.kind == POD {
        add_compute(&body["spec"], &mut usage);
    } else if request.kind == CLAIM {
        add_storage(body, &mut usage);
    } else if request.kind == GroupKind::core("Service") {
        add_ports(&body["spec"], &mut usage);
    }
    usage
}

fn add_compute(spec: &Value, usage: &mut Amounts) {
    let overhead = amounts(&spec["overhead"]);
    let mut requests = pod_amounts::total(spec, "requests");
    pod_amounts::add(&mut requests, overhead.clone());
    for (name, amount) in requests {
        usage.insert(format!("requests.{name}"), amount);
        if COMPUTE.contains(&name.as_str()) || name.starts_with("hugepages-") {
            usage.insert(name, amount);
        }
    }
    for (name, limit) in pod_amounts::total(spec, "limits") {
        if COMPUTE.contains(&name.as_str()) && limit > 0 {
            let extra = overhead.get(&name).copied().unwrap_or(0);
            usage.insert(format!("limits.{name}"), limit.saturating_add(extra));
        }
    }
}

fn add_storage(claim: &Value, usage: &mut Amounts) {
    let size = amount(claim.at("spec.resources.requests.storage")).unwrap_or(0);
    usage.insert("requests.storage".into(), size);
    let class = storage_class_of(claim);
    if !class.is_empty() {
        usage.insert(
            format!("{class}.storageclass.storage.k8s.io/requests.storage"),
            size,
        );
        usage.insert(
            format!("{class}.storageclass.storage.k8s.io/persistentvolumeclaims"),
            ONE,
        );
    }
}

fn add_ports(spec: &Value, usage: &mut Amounts) {
    let ports = spec["ports"].items();
    let is_balanced = spec["type"] == "LoadBalancer";
    let node_ports = match spec["type"].text() {
        "LoadBalancer" if spec["allocateLoadBalancerNodePorts"] == false => ports
            .iter()
            .filter(|port| !port["nodePort"].is_zero())
            .count(),
        "LoadBalancer" | "NodePort" => ports.len(),
        _ => 0,
    };
    usage.insert("services.nodeports".into(), node_ports as i128 * ONE);
    usage.insert(
        "services.loadbalancers".into(),
        i128::from(is_balanced) * ONE,
    );
}

/// Whether an object is in all the scopes of a quota.
pub fn is_in_scopes(kind: GroupKind<'_>, body: &Value, quota: &Value) -> bool {
    let mut plain = quota.at("spec.scopes").items().iter();
    let mut selected = quota
        .at("spec.scopeSelector.matchExpressions")
        .items()
        .iter();
    plain.all(|scope| is_in_scope(kind, body, scope.text(), &Value::Null))
        && selected.all(|term| is_in_scope(kind, body, term["scopeName"].text(), term))
}

fn is_in_scope(kind: GroupKind<'_>, body: &Value, scope: &str, term: &Value) -> bool {
    let spec = &body["spec"];
    if kind != POD {
        return kind == CLAIM
            && scope == "VolumeAttributesClass"
            && selects_class(term, spec["volumeAttributesClassName"].text());
    }
    let terminates = spec["activeDeadlineSeconds"].is_number();
    let is_best_effort = || pod_amounts::quality_of_service(spec) == "BestEffort";
    match scope {
        "Terminating" => terminates,
        "NotTerminating" => !terminates,
        "BestEffort" => is_best_effort(),
        "NotBestEffort" => !is_best_effort(),
        "PriorityClass" => selects_class(term, spec["priorityClassName"].text()),
        "CrossNamespacePodAffinity" => looks_into_other_namespaces(&spec["affinity"]),
        _ => false,
    }
}

/// A scope with no term asks for any class.
fn selects_class(term: &Value, class: &str) -> bool {
    let is_listed = term["values"].items().iter().any(|value| value == class);
    match term["operator"].text() {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "DoesNotExist" => class.is_empty(),
        _ => !class.is_empty(),
    }
}

fn looks_into_other_namespaces(affinity: &Value) -> bool {
    let crosses =
        |term: &Value| !term["namespaces"].is_zero() || term["namespaceSelector"].is_object();
    ["podAffinity", "podAntiAffinity"].iter().any(|side| {
        let mut required = affinity[side]["requiredDuringSchedulingIgnoredDuringExecution"]
            .items()
            .iter();
        let mut preferred = affinity[side]["preferredDuringSchedulingIgnoredDuringExecution"]
            .items()
            .iter();
        required.any(crosses) || preferred.any(|weighted| crosses(&weighted["podAffinityTerm"]))
    })
}
