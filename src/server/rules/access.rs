//! Roles and their bindings.

use super::metadata::selector;
use super::text::path_segment;
use crate::kube::syntax::dns_subdomain;
use crate::server::node::Node;

const GROUP: &str = "rbac.authorization.k8s.io";

pub fn role(role: &Node<'_>) {
    for rule in role.each("rules") {
        rule.at("nonResourceURLs")
            .nonzero()
            .forbidden_if(true, "in a Role; use a ClusterRole");
        policy_rule(&rule);
    }
}

pub fn cluster_role(role: &Node<'_>) {
    role.each("rules").for_each(|rule| policy_rule(&rule));
    if let Some(aggregation) = role.get("aggregationRule") {
        aggregation
            .at("clusterRoleSelectors")
            .required()
            .items()
            .for_each(|it| selector(&it));
    }
}

fn policy_rule(rule: &Node<'_>) {
    rule.at("verbs").required();
    if rule.at("nonResourceURLs").is_filled() {
        for field in ["apiGroups", "resources", "resourceNames"] {
            rule.at(field)
                .nonzero()
                .forbidden_if(true, "in a rule that has `nonResourceURLs`");
        }
    } else {
        rule.at("apiGroups")
            .required_if(true, r#"in a rule for resources; the core group is [""]"#);
        rule.at("resources").required();
    }
}

pub fn binding(binding: &Node<'_>) {
    let is_cluster_wide = binding.text_at("kind") == "ClusterRoleBinding";
    let role = binding.at("roleRef");
    role.at("apiGroup").nonzero().one_of(&[GROUP]);
    role.at("kind").required().one_of(if is_cluster_wide {
        &["ClusterRole"]
    } else {
        &["Role", "ClusterRole"]
    });
    role.at("name").required().is(path_segment);
    for subject in binding.each("subjects") {
        let (name, group) = (subject.at("name"), subject.at("apiGroup").nonzero());
        name.required();
        if subject
            .at("kind")
            .required()
            .one_of(&["ServiceAccount", "User", "Group"])
            .text()
            == "ServiceAccount"
        {
            name.is(dns_subdomain);
            group.forbidden_if(true, "for a ServiceAccount");
            subject.at("namespace").required_if(
                is_cluster_wide,
                "for a ServiceAccount in a ClusterRoleBinding",
            );
        } else {
            group.one_of(&[GROUP]);
        }
    }
}
