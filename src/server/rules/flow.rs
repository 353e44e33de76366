//! API priority and fairness.
//!
//! These rules follow `pkg/apis/flowcontrol/validation/validation.go`.

use super::codes;
use super::union::UnionMember;
use crate::kube::syntax::{Verdict, dns_label, dns_subdomain, require};
use crate::server::node::Node;

const VERBS: [&str; 10] = [
    "*",
    "create",
    "delete",
    "deletecollection",
    "get",
    "list",
    "patch",
    "proxy",
    "update",
    "watch",
];

const SUBJECTS: [UnionMember; 3] = [
    UnionMember {
        value: "User",
        field: "user",
    },
    UnionMember {
        value: "Group",
        field: "group",
    },
    UnionMember {
        value: "ServiceAccount",
        field: "serviceAccount",
    },
];

/// Whether this is the schema or the level, which every cluster has, for requests that never wait.
fn is_exempt(object: &Node<'_>) -> bool {
    object.text_at("metadata.name") == "exempt"
}

/// Follows `ValidateFlowSchemaSpec`.
pub fn schema(object: &Node<'_>) {
    let spec = object.at("spec");
    let first_precedence = if is_exempt(object) { 1 } else { 2 };
    spec.at("matchingPrecedence")
        .within(first_precedence..=10000);
    spec.at("priorityLevelConfiguration.name")
        .required()
        .is(dns_subdomain);
    if let Some(method) = spec.get("distinguisherMethod") {
        method
            .at("type")
            .required()
            .one_of(&["ByUser", "ByNamespace"]);
    }
    for rule in spec.each("rules") {
        rule_with_subjects(&rule);
    }
}

/// Follows `ValidateFlowSchemaPolicyRulesWithSubjects`.
fn rule_with_subjects(rule: &Node<'_>) {
    let subjects = rule.at("subjects");
    subjects.required();
    for entry in subjects.items() {
        subject(&entry);
    }

    let resource_rules = rule.at("resourceRules");
    let non_resource_rules = rule.at("nonResourceRules");
    resource_rules.required_if(
        !non_resource_rules.is_filled(),
        "without `nonResourceRules`",
    );
    for entry in resource_rules.items() {
        resource_rule(&entry);
    }
    for entry in non_resource_rules.items() {
        non_resource_rule(&entry);
    }
}

/// Follows `ValidateFlowSchemaResourcePolicyRule`.
fn resource_rule(rule: &Node<'_>) {
    for field in ["verbs", "apiGroups", "resources"] {
        rule.at(field).required().alone_if_holding("*");
    }
    rule.at("verbs").all_among(&VERBS);

    let namespaces = rule.at("namespaces");
    namespaces.required_if(
        !rule.is_true("clusterScope"),
        "without `clusterScope: true`",
    );
    namespaces.all(namespace_or_wildcard).alone_if_holding("*");
}

/// Follows `ValidateFlowSchemaNonResourcePolicyRule`.
fn non_resource_rule(rule: &Node<'_>) {
    for field in ["verbs", "nonResourceURLs"] {
        rule.at(field).required().alone_if_holding("*");
    }
    rule.at("verbs").all_among(&VERBS);
    rule.at("nonResourceURLs").all(non_resource_url);
}

fn namespace_or_wildcard(name: &str) -> Verdict {
    if name == "*" { Ok(()) } else { dns_label(name) }
}

/// Follows `ValidateNonResourceURLPath`.
fn non_resource_url(url: &str) -> Verdict {
    let is_plain = url.starts_with('/') && !url.contains(' ') && !url.contains("//");
    let has_inner_wildcard = url.strip_suffix("/*").unwrap_or(url).contains('*');
    let is_path = is_plain && !has_inner_wildcard;
    require(
        url == "*" || is_path,
        "must be `*` or a path, which may end in `/*`",
    )
}

/// Follows `ValidateFlowSchemaSubject`.
fn subject(subject: &Node<'_>) {
    let kinds = SUBJECTS.map(|member| member.value);
    subject.at("kind").required().one_of(&kinds);
    for member in SUBJECTS {
        member.check(subject, "kind");
        if let Some(details) = subject.get(member.field) {
            details.at("name").required();
        }
    }
    if let Some(account) = subject.get("serviceAccount") {
        let name = account.at("name");
        if name.text() != "*" {
            name.is(dns_subdomain);
        }
        account.at("namespace").required().is(dns_label);
    }
}

/// Follows `ValidatePriorityLevelConfigurationSpec`.
pub fn priority_level(object: &Node<'_>) {
    let spec = object.at("spec");
    let is_limited = !is_exempt(object);
    let expected_type = if is_limited { "Limited" } else { "Exempt" };
    spec.at("type").required().one_of(&[expected_type]);
    spec.at("exempt")
        .forbidden_if(is_limited, "with `type: Limited`");

    let limited = spec.at("limited");
    limited.exactly_if(is_limited, "with `type: Limited`");
    if limited.is_set() {
        limits(&limited);
    }
}

/// Follows `ValidateLimitedPriorityLevelConfiguration` and `ValidateLimitResponse`.
fn limits(limited: &Node<'_>) {
    limited.at("nominalConcurrencyShares").not_negative();
    limited.at("lendablePercent").within(0..=100);
    limited.at("borrowingLimitPercent").not_negative();

    let response = limited.at("limitResponse.type");
    response.required().one_of(&["Queue", "Reject"]);
    let settings = limited.at("limitResponse.queuing");
    settings.exactly_if(response.text() == "Queue", "with `type: Queue`");
    queuing(&settings);
}

/// Follows `ValidatePriorityLevelQueuingConfiguration`.
fn queuing(queuing: &Node<'_>) {
    queuing.at("queueLengthLimit").positive();
    let queues = queuing.at("queues");
    queues.within(1..=10_000_000);

    let hand_size = queuing.at("handSize");
    hand_size.positive();
    if hand_size.number() > queues.number() {
        hand_size.fail_as(codes::OUT_OF_RANGE, "must not be more than `queues`");
    }
    if let Some(size) = hand_size.number()
        && let Some(count) = queues.number()
    {
        let entropy_bits = size as f64 * (count as f64).log2();
        if entropy_bits > 60.0 {
            hand_size.fail_as(codes::OUT_OF_RANGE, "must be at most 60 / log2(`queues`)");
        }
    }
}
