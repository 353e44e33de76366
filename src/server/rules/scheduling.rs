//! Where a pod may run: selectors, affinity, spreading and tolerations.
//!
//! These rules follow `pkg/apis/core/validation/validation.go`.

use foldhash::HashSet;

use super::codes;
use super::metadata::{labels, requirement, selector};
use crate::kube::KubeVersion;
use crate::kube::syntax::{dns_label, dns_subdomain, label_value, qualified_name};
use crate::server::node::Node;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const NODE_OPERATORS: [&str; 6] = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"];

/// Whether a node must match a term, or is only preferred if it does.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TermForce {
    Required,
    Preferred,
}

pub fn pod(spec: &Node<'_>) {
    labels(&spec.at("nodeSelector"));
    tolerations(&spec.at("tolerations"));
    scheduling_gates(&spec.at("schedulingGates"));
    spread_constraints(&spec.at("topologySpreadConstraints"));
    if let Some(affinity) = spec.get("affinity.nodeAffinity") {
        node_affinity(&affinity);
    }
    for affinity in spec.those_set(["affinity.podAffinity", "affinity.podAntiAffinity"]) {
        pod_affinity(&affinity);
    }
}

/// Follows `validateSchedulingGates`.
fn scheduling_gates(gates: &Node<'_>) {
    gates.unique("name");
    for gate in gates.items() {
        gate.at("name").required().is(qualified_name);
    }
}

/// Follows `validateNodeAffinity`.
fn node_affinity(affinity: &Node<'_>) {
    if let Some(required) = affinity.get(REQUIRED) {
        node_selector(&required);
    }
    for preference in affinity.each(PREFERRED) {
        preference.at("weight").required().within(1..=100);
        node_term(&preference.at("preference"), TermForce::Preferred);
    }
}

/// Follows `ValidateNodeSelector`.
pub fn node_selector(selector: &Node<'_>) {
    let terms = selector.at("nodeSelectorTerms");
    terms.required();
    for term in terms.items() {
        node_term(&term, TermForce::Required);
    }
}

/// Follows `ValidateNodeSelectorTerm`.
fn node_term(term: &Node<'_>, force: TermForce) {
    for expression in term.each("matchExpressions") {
        expression.at("operator").required().one_of(&NODE_OPERATORS);
        requirement(&expression);
        if force == TermForce::Required && term.release() >= KubeVersion::v1(33) {
            expression.at("values").all(label_value);
        }
    }
    for expression in term.each("matchFields") {
        expression.at("key").required().one_of(&["metadata.name"]);
        expression
            .at("operator")
            .required()
            .one_of(&["In", "NotIn"]);
        let values = expression.at("values");
        if values.count() != 1 {
            values.fail("must be exactly one node name");
        }
        values.all(dns_subdomain);
    }
}

/// Follows `validatePodAffinity` and `validatePodAntiAffinity`.
fn pod_affinity(affinity: &Node<'_>) {
    for term in affinity.each(REQUIRED) {
        pod_term(&term);
    }
    for preference in affinity.each(PREFERRED) {
        preference.at("weight").required().within(1..=100);
        pod_term(&preference.at("podAffinityTerm"));
    }
}

/// Follows `validatePodAffinityTerm`.
fn pod_term(term: &Node<'_>) {
    selector(&term.at("labelSelector"));
    selector(&term.at("namespaceSelector"));
    term.at("namespaces").all(dns_label);
    term.at("topologyKey").required().is(qualified_name);
    label_keys(term, "matchLabelKeys");
    label_keys(term, "mismatchLabelKeys");

    let mismatching: HashSet<&str> = term
        .each("mismatchLabelKeys")
        .map(|key| key.text())
        .collect();
    for key in term.each("matchLabelKeys") {
        if mismatching.contains(key.text()) {
            key.fail_as(codes::DUPLICATE_ITEM, "is also in `mismatchLabelKeys`");
        }
    }
}

/// Follows `validateLabelKeys`.
fn label_keys(term: &Node<'_>, field: &'static str) {
    let keys = term.at(field).nonzero();
    keys.forbidden_if(!term.has("labelSelector"), "without `labelSelector`");
    keys.all(qualified_name);
}

/// Follows `validateTopologySpreadConstraints`.
fn spread_constraints(constraints: &Node<'_>) {
    constraints.unique_by_fields(
        "topologyKey and whenUnsatisfiable",
        ["topologyKey", "whenUnsatisfiable"],
    );
    for constraint in constraints.items() {
        constraint.at("maxSkew").required().positive();
        constraint.requires(&["topologyKey", "whenUnsatisfiable"]);

        let is_soft = constraint.text_at("whenUnsatisfiable") != "DoNotSchedule";
        let min_domains = constraint.at("minDomains");
        min_domains.positive();
        min_domains.forbidden_if(is_soft, "unless `whenUnsatisfiable` is DoNotSchedule");

        if constraint.release() >= KubeVersion::v1(27) {
            selector(&constraint.at("labelSelector"));
        }
        label_keys(&constraint, "matchLabelKeys");
    }
}

/// Follows `ValidateTolerations`.
pub fn tolerations(tolerations: &Node<'_>) {
    for toleration in tolerations.items() {
        let matches_any = toleration.text_at("operator") == "Exists";
        let key = toleration.at("key").nonzero();
        key.required_if(!matches_any, "unless the operator is Exists");
        key.is(qualified_name);

        let value = toleration.at("value").nonzero();
        value.forbidden_if(matches_any, "with the operator Exists");
        value.is(label_value);

        if toleration.text_at("effect") != "NoExecute" {
            toleration
                .at("tolerationSeconds")
                .forbidden("unless the effect is NoExecute");
        }
    }
}
