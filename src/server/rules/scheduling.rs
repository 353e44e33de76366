//! Where a pod may run: selectors, affinity, spreading and tolerations.

use foldhash::HashSet;

use super::metadata::{labels, requirement, selector};
use crate::kube::KubeVersion;
use crate::kube::syntax::{dns_label, dns_subdomain, label_value, qualified_name};
use crate::server::node::Node;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub fn pod(spec: &Node<'_>) {
    labels(&spec.at("nodeSelector"));
    tolerations(&spec.at("tolerations"));
    for gate in spec.at("schedulingGates").unique("name").items() {
        gate.at("name").required().is(qualified_name);
    }
    spread(&spec.at("topologySpreadConstraints"));
    if let Some(affinity) = spec.get("affinity.nodeAffinity") {
        affinity.get(REQUIRED).inspect(node_selector);
        for preference in affinity.each(PREFERRED) {
            preference.at("weight").required().within(1..=100);
            node_term(&preference.at("preference"), false);
        }
    }
    for affinity in ["affinity.podAffinity", "affinity.podAntiAffinity"]
        .into_iter()
        .filter_map(|field| spec.get(field))
    {
        affinity.each(REQUIRED).for_each(|term| pod_term(&term));
        for preference in affinity.each(PREFERRED) {
            preference.at("weight").required().within(1..=100);
            pod_term(&preference.at("podAffinityTerm"));
        }
    }
}

pub fn node_selector(selector: &Node<'_>) {
    selector
        .at("nodeSelectorTerms")
        .required()
        .items()
        .for_each(|term| node_term(&term, true));
}

fn node_term(term: &Node<'_>, is_binding: bool) {
    for expression in term.each("matchExpressions") {
        expression.at("operator").required().one_of(&[
            "In",
            "NotIn",
            "Exists",
            "DoesNotExist",
            "Gt",
            "Lt",
        ]);
        requirement(&expression);
        if is_binding && term.release() >= KubeVersion::v1(33) {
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
        values
            .fail_if(values.count() != 1, "must be exactly one node name")
            .all(dns_subdomain);
    }
}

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
        key.fail_if(
            mismatching.contains(key.text()),
            "is also in `mismatchLabelKeys`",
        );
    }
}

fn label_keys(term: &Node<'_>, field: &'static str) {
    term.at(field)
        .nonzero()
        .forbidden_if(!term.has("labelSelector"), "without `labelSelector`")
        .all(qualified_name);
}

fn spread(constraints: &Node<'_>) {
    constraints.unique_by("topologyKey and whenUnsatisfiable", |it| {
        Some((it.text_at("topologyKey"), it.text_at("whenUnsatisfiable")))
    });
    for constraint in constraints.items() {
        constraint.at("maxSkew").required().positive();
        constraint.requires(&["topologyKey", "whenUnsatisfiable"]);
        let is_soft = constraint.text_at("whenUnsatisfiable") != "DoNotSchedule";
        constraint
            .at("minDomains")
            .positive()
            .forbidden_if(is_soft, "unless `whenUnsatisfiable` is DoNotSchedule");
        selector(&constraint.at("labelSelector"));
        label_keys(&constraint, "matchLabelKeys");
    }
}

pub fn tolerations(tolerations: &Node<'_>) {
    for toleration in tolerations.items() {
        let (key, matches_any) = (
            toleration.at("key").nonzero(),
            toleration.text_at("operator") == "Exists",
        );
        key.required_if(!matches_any, "unless the operator is Exists")
            .is(qualified_name);
        toleration
            .at("value")
            .nonzero()
            .forbidden_if(matches_any, "with the operator Exists")
            .is(label_value);
        let evicts = toleration.text_at("effect") == "NoExecute";
        toleration
            .at("tolerationSeconds")
            .forbidden_if(!evicts, "unless the effect is NoExecute");
    }
}
