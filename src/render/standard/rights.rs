//! The roles that a part's rules make.

use k8s_openapi::api::rbac::v1::PolicyRule;

use crate::config::unwrapped;
use crate::render::build::Build;
use crate::render::codes;
use crate::render::part::Part;
use crate::render::pod::PodDraft;
use crate::render::rbac::{Account, ClusterGrant};

pub fn render(part: &Part<'_>, account: &Account<'_>, pod: &PodDraft, build: &mut Build<'_>) {
    grant_rules(part, account, build);
    grant_cluster_rules(part, account, build);
    check_token(part, pod, build);
}

/// An operator always has a Role, even one without rules.
pub fn has_role(part: &Part<'_>) -> bool {
    part.is_operator || !part.rules.is_empty() || part.keys.leader_election
}

fn grant_rules(part: &Part<'_>, account: &Account<'_>, build: &mut Build<'_>) {
    if !has_role(part) {
        return;
    }
    let mut rules = unwrapped(part.rules);
    if part.keys.leader_election {
        let lease_verbs = [
            "get", "list", "watch", "create", "update", "patch", "delete",
        ];
        rules.push(rule(&["coordination.k8s.io"], "leases", &lease_verbs));
        rules.push(rule(&["", "events.k8s.io"], "events", &["create", "patch"]));
    }
    account.grant(rules, build);
}

fn rule(groups: &[&str], resource: &str, verbs: &[&str]) -> PolicyRule {
    PolicyRule {
        api_groups: Some(groups.iter().copied().map(str::to_owned).collect()),
        resources: Some(vec![resource.to_owned()]),
        verbs: verbs.iter().copied().map(str::to_owned).collect(),
        ..PolicyRule::default()
    }
}

fn grant_cluster_rules(part: &Part<'_>, account: &Account<'_>, build: &mut Build<'_>) {
    if part.cluster_rules.is_empty() {
        return;
    }
    let key = part.place.at("clusterRules");
    let Some(namespace) = build.require_namespace("a ClusterRoleBinding", &key) else {
        return;
    };
    // No namespace or app has a `:` in its name, so two installs never share these objects.
    let name = format!("{namespace}:{}", part.name);
    let grant = ClusterGrant {
        role_name: &name,
        binding_name: &name,
        rules: unwrapped(part.cluster_rules),
        stamp: &part.stamp,
    };
    account.grant_everywhere(grant, build);
}

fn check_token(part: &Part<'_>, pod: &PodDraft, build: &mut Build<'_>) {
    let has_rights =
        !part.rules.is_empty() || !part.cluster_rules.is_empty() || part.keys.leader_election;
    let account = part.keys.service_account.as_ref();
    let of_account = account.and_then(|account| account.automount_service_account_token);
    let is_withheld = pod.spec.automount_service_account_token.or(of_account) == Some(false);
    let mut volumes = pod.spec.volumes.iter().flatten();
    if has_rights && is_withheld && !volumes.any(|volume| volume.projected.is_some()) {
        let message = "this part has RBAC rules, but its pods get no token to use them with";
        let warning = part.place.warning(codes::RIGHTS_WITHOUT_TOKEN, message);
        build.report(warning.with_help("give it `pod: {automountServiceAccountToken: true}`"));
    }
}
