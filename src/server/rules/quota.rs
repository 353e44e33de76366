//! ResourceQuotas.
//!
//! These rules follow `pkg/apis/core/validation/validation.go`.

use foldhash::HashSet;

use super::resources::{amounts, quota_resource};
use crate::server::node::Node;

const SCOPES: [&str; 7] = [
    "BestEffort",
    "CrossNamespacePodAffinity",
    "NotBestEffort",
    "NotTerminating",
    "PriorityClass",
    "Terminating",
    "VolumeAttributesClass",
];

/// Follows `ValidateResourceQuotaSpec`.
pub fn quota(quota: &Node<'_>) {
    let hard = quota.at("spec.hard");
    amounts(&hard, quota_resource);

    let listed: Vec<Node<'_>> = quota.each("spec.scopes").collect();
    scopes(&listed, &hard);

    let expressions = quota.at("spec.scopeSelector.matchExpressions");
    let selected: Vec<Node<'_>> = expressions
        .items()
        .map(|expression| expression.at("scopeName"))
        .collect();
    scopes(&selected, &hard);
    for expression in expressions.items() {
        scope_expression(&expression);
    }
}

/// Follows `validateScopedResourceSelectorRequirement`.
fn scope_expression(expression: &Node<'_>) {
    let operator = expression.at("operator");
    let scope_has_values = matches!(
        expression.text_at("scopeName"),
        "PriorityClass" | "VolumeAttributesClass"
    );
    if !scope_has_values {
        operator.one_of(&["Exists"]);
    }
    operator.required();

    let takes_values = matches!(operator.text(), "In" | "NotIn");
    let values = expression.at("values").nonzero();
    values.exactly_if(takes_values, "with the operators In and NotIn");
}

/// Follows `validateResourceQuotaScopes`.
fn scopes(scopes: &[Node<'_>], hard: &Node<'_>) {
    let names: HashSet<&str> = scopes.iter().map(Node::text).collect();
    for scope in scopes {
        scope.required().one_of(&SCOPES);
        if let Some(opposite) = scope.text().strip_prefix("Not")
            && names.contains(opposite)
        {
            scope.fail("contradicts another scope");
        }
    }
    for (resource, amount) in hard.entries() {
        let is_standard = !resource.contains('/');
        if is_standard && !names.iter().all(|scope| can_limit(scope, resource)) {
            amount.fail("cannot be limited under this quota's scopes");
        }
    }
}

fn can_limit(scope: &str, resource: &str) -> bool {
    match scope {
        "BestEffort" => resource == "pods",
        "VolumeAttributesClass" => {
            matches!(resource, "persistentvolumeclaims" | "requests.storage")
        }
        _ => matches!(resource.rsplit('.').next(), Some("pods" | "cpu" | "memory")),
    }
}
