//! The smaller kinds that describe a cluster.

use super::metadata::{finalizer_with_domain, labels};
use super::text::{self, cidr, path_segment};
use super::{resources, scheduling};
use crate::kube::syntax::{
    dns_1035_label, dns_label, dns_subdomain, label_value, qualified_name, require,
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

pub fn namespace(object: &Node<'_>) {
    object
        .at("spec.finalizers")
        .all(qualified_name)
        .all(finalizer_with_domain);
}

pub fn node(object: &Node<'_>) {
    object
        .at("spec.podCIDRs")
        .all(cidr)
        .unique_by("IP family", |range| Some(range.text().contains(':')));
    object.at("spec.podCIDR").is(cidr);
    let taints = object.at("spec.taints");
    for taint in taints
        .unique_by("key and effect", |it| {
            Some((it.text_at("key"), it.text_at("effect")))
        })
        .items()
    {
        taint.at("key").required().is(qualified_name);
        taint.at("value").is(label_value);
        taint.at("effect").required();
    }
}

pub fn lease(object: &Node<'_>) {
    object.at("spec.leaseDurationSeconds").positive();
    object.at("spec.leaseTransitions").not_negative();
}

pub fn priority_class(class: &Node<'_>) {
    let (name, value) = (class.at("metadata.name"), class.at("value"));
    match name.text() {
        "system-cluster-critical" => value.within(2_000_000_000..=2_000_000_000),
        "system-node-critical" => value.within(2_000_001_000..=2_000_001_000),
        other => {
            name.fail_if(
                other.starts_with("system-"),
                "must not start with `system-`",
            );
            value.fail_if(
                value.number() > Some(1_000_000_000),
                "must be at most 1000000000",
            )
        }
    };
}

pub fn runtime_class(class: &Node<'_>) {
    class.at("handler").required().is(dns_label);
    resources::overhead(&class.at("overhead.podFixed"));
    labels(&class.at("scheduling.nodeSelector"));
    let tolerations = class.at("scheduling.tolerations");
    scheduling::tolerations(&tolerations);
    tolerations.unique_by("key, value and effect", |it| {
        Some(["key", "operator", "value", "effect"].map(|field| it.text_at(field)))
    });
}

pub fn api_service(object: &Node<'_>) {
    let spec = object.at("spec");
    let (group, version) = (spec.at("group").nonzero(), spec.at("version"));
    group
        .required_if(version.text() != "v1", "unless the version is v1")
        .is(dns_subdomain);
    version.required().is(dns_1035_label);
    let is_named_right =
        object.text_at("metadata.name") == format!("{}.{}", version.text(), group.text());
    object
        .at("metadata.name")
        .is(path_segment)
        .fail_if(!is_named_right, "must be the version, a `.` and the group");
    spec.at("groupPriorityMinimum").required().within(1..=20000);
    spec.at("versionPriority").required().within(1..=1000);
    for field in ["caBundle", "insecureSkipTLSVerify"] {
        spec.at(field)
            .nonzero()
            .forbidden_if(!spec.has("service"), "without `service`");
    }
    if let Some(service) = spec.get("service") {
        service.requires(&["name", "namespace"]);
        text::port(&service.at("port"));
        spec.at("insecureSkipTLSVerify")
            .nonzero()
            .forbidden_if(spec.at("caBundle").is_filled(), "together with `caBundle`");
    }
}

pub fn signing_request(object: &Node<'_>) {
    let spec = object.at("spec");
    spec.at("request").required();
    spec.at("signerName").required().is(|name| {
        let is_domain = |domain: &str| domain.contains('.') && dns_subdomain(domain).is_ok();
        let holds = name
            .split_once('/')
            .is_some_and(|(domain, path)| is_domain(domain) && dns_subdomain(path).is_ok());
        require(
            holds,
            "must be a domain and a name, such as example.com/signer",
        )
    });
    spec.at("expirationSeconds").within(600..=i32::MAX.into());
    spec.at("usages")
        .required()
        .unique("")
        .items()
        .for_each(|usage| _ = usage.one_of(&KEY_USAGES));
}
