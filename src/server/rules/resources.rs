//! Requests and limits, and the quotas and ranges that bound them.

use foldhash::HashSet;

use super::pod::containers;
use crate::kube::quantity::Quantity;
use crate::kube::syntax::{Verdict, dns_label, dns_subdomain, qualified_name, require};
use crate::server::node::Node;

const ONE: i128 = 1_000_000_000;
const COMPUTE: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
const COUNTED: [&str; 9] = [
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
    name.starts_with("hugepages-")
}

fn is_extended(name: &str) -> bool {
    !is_native(name) && !name.starts_with("requests.")
}

/// Devices and huge pages cannot be promised to more pods than there is room for.
fn is_exact(name: &str) -> bool {
    !is_native(name) || is_huge_pages(name)
}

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

fn quota_resource(name: &str) -> Verdict {
    qualified_name(name)?;
    let bare = name.strip_prefix("requests.").unwrap_or(name);
    let is_known = name.contains('/')
        || COUNTED.contains(&name)
        || COMPUTE.contains(&name.strip_prefix("limits.").unwrap_or(bare))
        || is_huge_pages(bare)
        || name == "requests.storage";
    require(
        is_known,
        "must be a standard resource such as requests.cpu or pods, or DOMAIN/NAME",
    )
}

fn amounts(list: &Node<'_>, syntax: fn(&str) -> Verdict) {
    for (name, amount) in list.entries() {
        amount.key_is(name, syntax).not_negative();
        let is_fraction = amount.amount().is_some_and(|nanos| nanos % ONE != 0);
        amount.fail_if(
            is_fraction && (is_extended(name) || COUNTED.contains(&name)),
            "must be a whole number",
        );
    }
}

fn not_above(lower: &Node<'_>, upper: &Node<'_>, what: &str) {
    if lower
        .amount()
        .zip(upper.amount())
        .is_some_and(|(lower, upper)| lower > upper)
    {
        lower.fail(format!("must not be more than {what}, {}", upper.text()));
    }
}

pub fn pod(spec: &Node<'_>) {
    let claims = spec.at("resourceClaims");
    for claim in claims.unique("name").items() {
        claim.at("name").required().is(dns_label);
        claim.exactly_one_of(&["resourceClaimName", "resourceClaimTemplateName"]);
        claim.at("resourceClaimName").is(dns_subdomain);
        claim.at("resourceClaimTemplateName").is(dns_subdomain);
    }
    let claim_names: HashSet<&str> = claims.items().map(|claim| claim.text_at("name")).collect();
    for resources in containers(spec).filter_map(|container| container.get("resources")) {
        requirements(&resources, container_resource);
        let used = resources.at("claims");
        used.unique_by("name and request", |claim| {
            Some((claim.text_at("name"), claim.text_at("request")))
        });
        for claim in used.items() {
            let is_declared = claim_names.contains(claim.text_at("name"));
            claim
                .at("name")
                .required()
                .fail_if(!is_declared, "is not one of the pod's `resourceClaims`");
            claim.at("request").nonzero().is(dns_label);
        }
    }
    overhead(&spec.at("overhead"));
    spec.get("resources")
        .inspect(|resources| pod_level(resources, spec));
}

pub fn overhead(list: &Node<'_>) {
    amounts(list, container_resource);
}

fn pod_level(resources: &Node<'_>, spec: &Node<'_>) {
    requirements(resources, |name| {
        require(
            matches!(name, "cpu" | "memory") || is_huge_pages(name),
            "must be cpu, memory or hugepages-SIZE",
        )
    });
    resources
        .at("claims")
        .nonzero()
        .forbidden_if(true, "for a whole pod");
    for (name, limit) in resources.at("limits").entries() {
        for container in spec.each("containers") {
            not_above(
                &container.at("resources.limits").entry(name),
                &limit,
                "the pod's limit",
            );
        }
    }
    for (name, request) in resources.at("requests").entries() {
        let asked = spec
            .each("containers")
            .filter_map(|it| it.at("resources.requests").entry(name).amount());
        let is_short = request.amount() < Some(asked.fold(0, i128::saturating_add));
        request.fail_if(
            is_short,
            "must be at least what the containers request together",
        );
    }
}

fn requirements(resources: &Node<'_>, syntax: fn(&str) -> Verdict) {
    let (limits, requests) = (resources.at("limits"), resources.at("requests"));
    amounts(&limits, syntax);
    amounts(&requests, syntax);
    for (name, request) in requests.entries() {
        let limit = limits.entry(name);
        limit.required_if(
            is_exact(name),
            "for a resource that cannot be overcommitted",
        );
        let differs = limit.is_set() && limit.amount() != request.amount();
        request.fail_if(
            is_exact(name) && differs,
            "must equal the limit, as this resource cannot be overcommitted",
        );
        not_above(&request, &limit, "the limit");
    }
    let all = || limits.entries().chain(requests.entries());
    for (name, amount) in all().filter(|(name, _)| is_huge_pages(name)) {
        let page = name["hugepages-".len()..]
            .parse()
            .map_or(0, Quantity::nanos);
        let is_whole = page > 0 && amount.amount().is_some_and(|nanos| nanos % page == 0);
        amount.fail_if(!is_whole, "must be a whole number of pages");
        let is_alone = !["cpu", "memory"]
            .into_iter()
            .any(|other| limits.has(other) || requests.has(other));
        resources.fail_if(is_alone, "huge pages need cpu or memory beside them");
    }
}

pub fn quota(quota: &Node<'_>) {
    let (hard, scopes) = (quota.at("spec.hard"), quota.at("spec.scopes"));
    amounts(&hard, quota_resource);
    let expressions = || quota.each("spec.scopeSelector.matchExpressions");
    quota_scopes(&scopes.items().collect::<Vec<_>>(), &hard);
    quota_scopes(
        &expressions()
            .map(|expression| expression.at("scopeName"))
            .collect::<Vec<_>>(),
        &hard,
    );
    for expression in expressions() {
        let (operator, values) = (expression.at("operator"), expression.at("values").nonzero());
        if !matches!(
            expression.text_at("scopeName"),
            "PriorityClass" | "VolumeAttributesClass"
        ) {
            operator.one_of(&["Exists"]);
        }
        values.exactly_if(
            matches!(operator.required().text(), "In" | "NotIn"),
            "with the operators In and NotIn",
        );
    }
}

fn quota_scopes(scopes: &[Node<'_>], hard: &Node<'_>) {
    let names: HashSet<&str> = scopes.iter().map(Node::text).collect();
    for scope in scopes {
        scope.required().one_of(&[
            "BestEffort",
            "CrossNamespacePodAffinity",
            "NotBestEffort",
            "NotTerminating",
            "PriorityClass",
            "Terminating",
            "VolumeAttributesClass",
        ]);
        let is_contradicted = scope
            .text()
            .strip_prefix("Not")
            .is_some_and(|opposite| names.contains(opposite));
        scope.fail_if(is_contradicted, "contradicts another scope");
    }
    for (name, amount) in hard.entries().filter(|(name, _)| !name.contains('/')) {
        let applies = |scope: &&str| match *scope {
            "BestEffort" => name == "pods",
            "VolumeAttributesClass" => {
                matches!(name, "persistentvolumeclaims" | "requests.storage")
            }
            _ => matches!(name.rsplit('.').next(), Some("pods" | "cpu" | "memory")),
        };
        amount.fail_if(
            !names.iter().all(applies),
            "cannot be limited under this quota's scopes",
        );
    }
}

pub fn limit_range(range: &Node<'_>) {
    for limit in range.at("spec.limits").unique("type").items() {
        let kind = limit.at("type");
        if !kind.required().is(qualified_name).text().contains('/') {
            kind.one_of(&["Pod", "Container", "PersistentVolumeClaim"]);
        }
        let is_compute = matches!(kind.text(), "Pod" | "Container");
        for bound in [
            "max",
            "min",
            "default",
            "defaultRequest",
            "maxLimitRequestRatio",
        ] {
            limit.at(bound).nonzero().forbidden_if(
                kind.text() == "Pod" && bound.starts_with("default"),
                "for `type: Pod`",
            );
            for (name, amount) in limit.at(bound).entries() {
                amount.key_is(name, |name| match name {
                    _ if is_compute => container_resource(name),
                    "storage" => Ok(()),
                    _ => quota_resource(name),
                });
            }
        }
        let is_unbounded = !limit.has("min.storage") && !limit.has("max.storage");
        limit.fail_if(
            kind.text() == "PersistentVolumeClaim" && is_unbounded,
            "must have a `min` or `max` for storage",
        );
        limit_order(&limit);
    }
}

fn limit_order(limit: &Node<'_>) {
    const ASCENDING: [&str; 4] = ["min", "defaultRequest", "default", "max"];
    for (position, lower) in ASCENDING.into_iter().enumerate() {
        for (name, amount) in limit.at(lower).entries() {
            for upper in ASCENDING[position + 1..].iter().rev() {
                not_above(&amount, &limit.at(upper).entry(name), &format!("`{upper}`"));
            }
        }
    }
    for (name, ratio) in limit.at("maxLimitRequestRatio").entries() {
        ratio.fail_if(ratio.amount() < Some(ONE), "must be at least 1");
        let [least, most] = ["min", "max"].map(|bound| limit.at(bound).entry(name).amount());
        if let (Some(least), Some(most), Some(nanos)) = (least, most, ratio.amount()) {
            ratio.fail_if(
                nanos as f64 / ONE as f64 > most as f64 / least as f64,
                "must not be more than max / min",
            );
        }
    }
    for (name, request) in limit
        .at("defaultRequest")
        .entries()
        .filter(|(name, _)| is_exact(name))
    {
        let default = limit.at("default").entry(name).amount();
        request.fail_if(
            default.is_some() && default != request.amount(),
            "must equal `default` for this resource",
        );
    }
}
