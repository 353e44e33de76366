//! Roles and their bindings.
//!
//! These rules follow `pkg/apis/rbac/validation/validation.go`.

use super::metadata::selector;
use super::text::path_segment;
use crate::kube::syntax::dns_subdomain;
use crate::server::node::Node;

const GROUP: &str = "rbac.authorization.k8s.io";

/// Follows `ValidateRole`.
pub fn role(role: &Node<'_>) {
    for rule in role.each("rules") {
        let urls = rule.at("nonResourceURLs").nonzero();
        urls.forbidden("in a Role; use a ClusterRole");
        policy_rule(&rule);
    }
}

/// Follows `ValidateClusterRole`.
pub fn cluster_role(role: &Node<'_>) {
    for rule in role.each("rules") {
        policy_rule(&rule);
    }
    if let Some(aggregation) = role.get("aggregationRule") {
        let selectors = aggregation.at("clusterRoleSelectors");
        selectors.required();
        for role_selector in selectors.items() {
            selector(&role_selector);
        }
    }
}

/// Follows `ValidatePolicyRule`.
fn policy_rule(rule: &Node<'_>) {
    rule.at("verbs").required();
    if rule.at("nonResourceURLs").is_filled() {
        for field in ["apiGroups", "resources", "resourceNames"] {
            let list = rule.at(field).nonzero();
            list.forbidden("in a rule that has `nonResourceURLs`");
        }
    } else {
        rule.at("apiGroups")
            .required_here(r#"in a rule for resources; the core group is [""]"#);
        rule.at("resources").required();
    }
}

/// Follows `ValidateRoleBinding`.
pub fn role_binding(binding: &Node<'_>) {
    role_reference(&binding.at("roleRef"), &["Role", "ClusterRole"]);
    for entry in binding.each("subjects") {
        subject(&entry);
    }
}

/// Follows `ValidateClusterRoleBinding`.
pub fn cluster_role_binding(binding: &Node<'_>) {
    role_reference(&binding.at("roleRef"), &["ClusterRole"]);
    for entry in binding.each("subjects") {
        subject(&entry);
        if entry.text_at("kind") == "ServiceAccount" {
            entry
                .at("namespace")
                .required_here("for a ServiceAccount in a ClusterRoleBinding");
        }
    }
}

fn role_reference(reference: &Node<'_>, kinds: &[&str]) {
    reference.at("apiGroup").nonzero().one_of(&[GROUP]);
    reference.at("kind").required().one_of(kinds);
    reference.at("name").required().is(path_segment);
}

/// Follows `ValidateRoleBindingSubject`.
fn subject(subject: &Node<'_>) {
    let name = subject.at("name");
    name.required();
    let kind = subject.at("kind");
    kind.required().one_of(&["ServiceAccount", "User", "Group"]);

    let group = subject.at("apiGroup").nonzero();
    if kind.text() == "ServiceAccount" {
        name.is(dns_subdomain);
        group.forbidden("for a ServiceAccount");
    } else {
        group.one_of(&[GROUP]);
    }
}
