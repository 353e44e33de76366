//! The smaller kinds that describe a cluster. Each names the upstream file that it follows.

use super::addresses;
use super::metadata::{finalizer_with_domain, labels};
use super::text::{self, cidr, path_segment};
use super::{codes, resources, scheduling};
use crate::kube::syntax::{
    Verdict, dns_1035_label, dns_label, dns_subdomain, label_value, qualified_name, require,
};
use crate::server::node::Node;

const KEY_USAGES: [&str; 23] = [
    "any",
    "cert sign",
    "client auth",
    "code signing",
    "content commitment",
    "crl sign",
    "data encipherment",
    "decipher only",
    "digital signature",
    "email protection",
    "encipher only",
    "ipsec end system",
    "ipsec tunnel",
    "ipsec user",
    "key agreement",
    "key encipherment",
    "microsoft sgc",
    "netscape sgc",
    "ocsp signing",
    "s/mime",
    "server auth",
    "signing",
    "timestamping",
];

/// Follows `ValidateNamespace` in `pkg/apis/core/validation/validation.go`.
pub fn namespace(object: &Node<'_>) {
    let finalizers = object.at("spec.finalizers");
    finalizers.all(qualified_name).all(finalizer_with_domain);
}

/// Follows `ValidateNode` in `pkg/apis/core/validation/validation.go`.
pub fn node(object: &Node<'_>) {
    let ranges = object.at("spec.podCIDRs");
    ranges.all(cidr);
    text::one_for_each_ip_family(&ranges);
    object.at("spec.podCIDR").is(cidr);
    for range in ranges.items() {
        addresses::strict_cidr(&range);
    }

    let taints = object.at("spec.taints");
    taints.unique_by_fields("key and effect", ["key", "effect"]);
    for taint in taints.items() {
        taint.at("key").required().is(qualified_name);
        taint.at("value").is(label_value);
        taint.at("effect").required();
    }
}

/// Follows `ValidateLeaseSpec` in `pkg/apis/coordination/validation/validation.go`.
pub fn lease(object: &Node<'_>) {
    object.at("spec.leaseDurationSeconds").positive();
    object.at("spec.leaseTransitions").not_negative();
}

/// Follows `ValidatePriorityClass` in `pkg/apis/scheduling/validation/validation.go`.
pub fn priority_class(class: &Node<'_>) {
    let name = class.at("metadata.name");
    let value = class.at("value");
    if let Some(fixed) = system_priority(name.text()) {
        value.within(fixed..=fixed);
        return;
    }
    if name.text().starts_with("system-") {
        name.fail("must not start with `system-`");
    }
    if value.number() > Some(1_000_000_000) {
        value.fail_as(codes::OUT_OF_RANGE, "must be at most 1000000000");
    }
}

/// The value of a priority class that every cluster has.
fn system_priority(name: &str) -> Option<i64> {
    match name {
        "system-cluster-critical" => Some(2_000_000_000),
        "system-node-critical" => Some(2_000_001_000),
        _ => None,
    }
}

/// Follows `ValidateRuntimeClass` in `pkg/apis/node/validation/validation.go`.
pub fn runtime_class(class: &Node<'_>) {
    class.at("handler").required().is(dns_label);
    resources::overhead(&class.at("overhead.podFixed"));
    labels(&class.at("scheduling.nodeSelector"));

    let tolerations = class.at("scheduling.tolerations");
    scheduling::tolerations(&tolerations);
    tolerations.unique_by_fields(
        "key, value and effect",
        ["key", "operator", "value", "effect"],
    );
}

/// Follows `ValidateAPIService` in
/// `staging/src/k8s.io/kube-aggregator/pkg/apis/apiregistration/validation/validation.go`.
pub fn api_service(object: &Node<'_>) {
    let spec = object.at("spec");
    let group = spec.at("group").nonzero();
    let version = spec.at("version");
    group.required_if(version.text() != "v1", "unless the version is v1");
    group.is(dns_subdomain);
    version.required().is(dns_1035_label);

    let name = object.at("metadata.name");
    name.is(path_segment);
    if name.text() != format!("{}.{}", version.text(), group.text()) {
        name.fail("must be the version, a `.` and the group");
    }
    spec.at("groupPriorityMinimum").required().within(1..=20000);
    spec.at("versionPriority").required().within(1..=1000);

    let ca_bundle = spec.at("caBundle").nonzero();
    let skips_tls = spec.at("insecureSkipTLSVerify").nonzero();
    if let Some(service) = spec.get("service") {
        service.requires(&["name", "namespace"]);
        text::port(&service.at("port"));
        skips_tls.forbidden_if(ca_bundle.is_set(), "together with `caBundle`");
    } else {
        ca_bundle.forbidden("without `service`");
        skips_tls.forbidden("without `service`");
    }
}

/// Follows `validateCertificateSigningRequest` in `pkg/apis/certificates/validation/validation.go`.
pub fn signing_request(object: &Node<'_>) {
    let spec = object.at("spec");
    spec.at("request").required();
    spec.at("signerName").required().is(signer_name);
    spec.at("expirationSeconds").within(600..=i32::MAX.into());

    let usages = spec.at("usages");
    usages.required().unique_items().all_among(&KEY_USAGES);
}

fn signer_name(name: &str) -> Verdict {
    const RULE: &str = "must be a domain and a name, such as example.com/signer";
    let (domain, path) = name.split_once('/').ok_or(RULE)?;
    let is_domain = domain.contains('.') && dns_subdomain(domain).is_ok();
    require(is_domain && dns_subdomain(path).is_ok(), RULE)
}
