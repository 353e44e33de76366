//! The requests and limits of pods and containers, and the names and amounts of resources.
//!
//! These rules follow `pkg/apis/core/validation/validation.go`.

use foldhash::HashSet;

use super::codes;
use super::container::all_containers;
use super::text::SyntaxCheck;
use crate::kube::quantity::Quantity;
use crate::kube::syntax::{Verdict, dns_label, dns_subdomain, qualified_name, require};
use crate::server::node::Node;

/// The amount 1, in the billionths that `Node::amount` gives.
pub const ONE: i128 = 1_000_000_000;
const HUGE_PAGES_PREFIX: &str = "hugepages-";
/// The resources that a quota also counts under their bare name, and of which it counts limits too.
pub const COMPUTE: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
/// The objects that a quota can count by their bare name.
pub const COUNTED: [&str; 9] = [
    "configmaps",
    "persistentvolumeclaims",
    "pods",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "services",
    "services.loadbalancers",
    "services.nodeports",
];

fn is_native(name: &str) -> bool {
    !name.contains('/') || name.contains("kubernetes.io/")
}

fn is_huge_pages(name: &str) -> bool {
    name.starts_with(HUGE_PAGES_PREFIX)
}

fn is_extended(name: &str) -> bool {
    !is_native(name) && !name.starts_with("requests.")
}

/// Devices and huge pages cannot be promised to more pods than there is room for.
pub fn can_be_overcommitted(name: &str) -> bool {
    is_native(name) && !is_huge_pages(name)
}

/// Follows `validateContainerResourceName`.
pub fn container_resource(name: &str) -> Verdict {
    qualified_name(name)?;
    let is_known = if name.contains('/') {
        is_native(name) || is_extended(name)
    } else {
        COMPUTE.contains(&name)
    };
    require(
        is_known || is_huge_pages(name),
        "must be cpu, memory, ephemeral-storage, hugepages-SIZE or DOMAIN/NAME",
    )
}

/// Follows `validatePodResourceName`.
fn pod_resource(name: &str) -> Verdict {
    require(
        matches!(name, "cpu" | "memory") || is_huge_pages(name),
        "must be cpu, memory or hugepages-SIZE",
    )
}

/// Follows `ValidateResourceQuotaResourceName`.
pub fn quota_resource(name: &str) -> Verdict {
    qualified_name(name)?;
    let requested = name.strip_prefix("requests.").unwrap_or(name);
    let requested_or_limited = name.strip_prefix("limits.").unwrap_or(requested);
    let is_known = name.contains('/')
        || COUNTED.contains(&name)
        || COMPUTE.contains(&requested_or_limited)
        || is_huge_pages(requested)
        || name == "requests.storage";
    require(
        is_known,
        "must be a standard resource such as requests.cpu or pods, or DOMAIN/NAME",
    )
}

/// Follows `ValidateResourceQuantityValue`, for each entry of a map from resources to amounts.
pub fn amounts(list: &Node<'_>, name_syntax: SyntaxCheck) {
    for (name, amount) in list.entries() {
        amount.key_is(name, name_syntax).not_negative();
        let is_fraction = amount.amount().is_some_and(|nanos| nanos % ONE != 0);
        if is_fraction && (is_extended(name) || COUNTED.contains(&name)) {
            amount.fail("must be a whole number");
        }
    }
}

/// Faults `lower` if it is more than `upper`, which the message calls `upper_name`.
pub fn not_above(lower: &Node<'_>, upper: &Node<'_>, upper_name: &str) {
    if let Some(amount) = lower.amount()
        && let Some(bound) = upper.amount()
        && amount > bound
    {
        let message = format!("must not be more than {upper_name}, {}", upper.text());
        lower.fail_as(codes::OUT_OF_RANGE, message);
    }
}

/// Everything that a pod and its containers ask for.
pub fn pod(spec: &Node<'_>) {
    let claims = spec.at("resourceClaims");
    pod_claims(&claims);
    let declared: HashSet<&str> = claims.items().map(|claim| claim.text_at("name")).collect();
    for container in all_containers(spec) {
        if let Some(resources) = container.get("resources") {
            requirements(&resources, container_resource);
            used_claims(&resources.at("claims"), &declared);
        }
    }
    overhead(&spec.at("overhead"));
    if let Some(resources) = spec.get("resources") {
        pod_level(&resources, spec);
    }
}

/// Follows `validatePodResourceClaims`.
fn pod_claims(claims: &Node<'_>) {
    claims.unique("name");
    for claim in claims.items() {
        claim.at("name").required().is(dns_label);
        claim.exactly_one_of(&["resourceClaimName", "resourceClaimTemplateName"]);
        claim.at("resourceClaimName").is(dns_subdomain);
        claim.at("resourceClaimTemplateName").is(dns_subdomain);
    }
}

/// Follows `validateResourceClaimNames`.
fn used_claims(claims: &Node<'_>, declared: &HashSet<&str>) {
    claims.unique_by_fields("name and request", ["name", "request"]);
    for claim in claims.items() {
        let name = claim.at("name");
        name.required();
        if !declared.contains(name.text()) {
            name.fail_as(
                codes::UNDECLARED_NAME,
                "is not one of the pod's `resourceClaims`",
            );
        }
        claim.at("request").nonzero().is(dns_label);
    }
}

/// Follows `validateOverhead`.
pub fn overhead(list: &Node<'_>) {
    amounts(list, container_resource);
}

/// Follows `validatePodResources` and `validatePodResourceConsistency`.
fn pod_level(resources: &Node<'_>, spec: &Node<'_>) {
    requirements(resources, pod_resource);
    resources
        .at("claims")
        .nonzero()
        .forbidden("for a whole pod");
    for (name, pod_limit) in resources.at("limits").entries() {
        for container in spec.each("containers") {
            let limit = container.at("resources.limits").entry(name);
            not_above(&limit, &pod_limit, "the pod's limit");
        }
    }
    for (name, request) in resources.at("requests").entries() {
        if request.amount() < Some(requested_by_containers(spec, name)) {
            request.fail_as(
                codes::OUT_OF_RANGE,
                "must be at least what the containers request together",
            );
        }
    }
}

fn requested_by_containers(spec: &Node<'_>, name: &str) -> i128 {
    let mut total: i128 = 0;
    for container in spec.each("containers") {
        if let Some(amount) = container.at("resources.requests").entry(name).amount() {
            total = total.saturating_add(amount);
        }
    }
    total
}

/// Follows `validateResourceRequirements`.
fn requirements(resources: &Node<'_>, name_syntax: SyntaxCheck) {
    let limits = resources.at("limits");
    let requests = resources.at("requests");
    amounts(&limits, name_syntax);
    amounts(&requests, name_syntax);

    for (name, request) in requests.entries() {
        let limit = limits.entry(name);
        if !can_be_overcommitted(name) {
            limit.required_here("for a resource that cannot be overcommitted");
            if limit.is_set() && limit.amount() != request.amount() {
                request.fail("must equal the limit, as this resource cannot be overcommitted");
            }
        }
        not_above(&request, &limit, "the limit");
    }

    for (name, amount) in limits.entries().chain(requests.entries()) {
        let Some(page_size) = name.strip_prefix(HUGE_PAGES_PREFIX) else {
            continue;
        };
        whole_pages(&amount, page_size);
        if !has_cpu_or_memory(&limits) && !has_cpu_or_memory(&requests) {
            resources.fail_as(
                codes::MISSING_FIELD,
                "huge pages need cpu or memory beside them",
            );
        }
    }
}

fn has_cpu_or_memory(list: &Node<'_>) -> bool {
    list.has("cpu") || list.has("memory")
}

/// Follows `validateResourceQuantityHugePageValue`.
fn whole_pages(amount: &Node<'_>, page_size: &str) {
    let page = page_size.parse().map_or(0, Quantity::nanos);
    let is_whole = page > 0 && amount.amount().is_some_and(|nanos| nanos % page == 0);
    if !is_whole {
        amount.fail("must be a whole number of pages");
    }
}
