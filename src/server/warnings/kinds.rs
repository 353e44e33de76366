//! Which warnings each built-in kind can get.

use super::pod;
use super::shared::{self, warn, warn_if_set};
use crate::kube::syntax::dns_label;
use crate::kube::{GroupKind, KubeVersion, formats};
use crate::object::Object;
use crate::schema::pods;
use crate::server::node::Node;

type Warnings = fn(&Node<'_>);

const KINDS: [(GroupKind<'static>, Warnings); 10] = [
    (GroupKind::core("Endpoints"), endpoints),
    (GroupKind::core("PersistentVolume"), persistent_volume),
    (GroupKind::core("PersistentVolumeClaim"), claim),
    (GroupKind::core("Service"), service),
    (GroupKind::new("apps", "StatefulSet"), stateful_set),
    (GroupKind::new("networking.k8s.io", "Ingress"), ingress),
    (
        GroupKind::new("networking.k8s.io", "NetworkPolicy"),
        network_policy,
    ),
    (GroupKind::new("node.k8s.io", "RuntimeClass"), |class| {
        shared::node_selector(&class.at("scheduling.nodeSelector"))
    }),
    (GroupKind::new("storage.k8s.io", "StorageClass"), |class| {
        shared::node_terms(class.each("allowedTopologies"), "matchLabelExpressions")
    }),
    (GroupKind::new("batch", "CronJob"), cron_job),
];

/// `root` is the object's stored form.
pub fn of_builtin(object: &Object, root: &Node<'_>) {
    if let Some(workload) = pods::workload(object) {
        pod::template(&root.at(workload.template));
        let becomes_host_name = !matches!(object.kind(), "DaemonSet" | "PodTemplate");
        if becomes_host_name && !object.name().is_empty() && dns_label(object.name()).is_err() {
            warn(
                &root.at("metadata.name"),
                "goes into the host names of pods, and so should have no dot and at most 63 characters",
            );
        }
    }
    if let Some((_, check)) = KINDS
        .iter()
        .find(|(kind, _)| *kind == GroupKind::of(object))
    {
        check(root);
    }
}

fn endpoints(endpoints: &Node<'_>) {
    if endpoints.release() >= KubeVersion::v1(33) {
        warn(
            &endpoints.at("kind"),
            "Endpoints are deprecated; use an EndpointSlice",
        );
    }
}

fn persistent_volume(volume: &Node<'_>) {
    let spec = volume.at("spec");
    storage_class_annotation(volume);
    shared::volume_source(&spec);
    shared::node_terms(
        spec.each("nodeAffinity.required.nodeSelectorTerms"),
        "matchExpressions",
    );
    if spec.text_at("persistentVolumeReclaimPolicy") == "Recycle" {
        warn(
            &spec.at("persistentVolumeReclaimPolicy"),
            "`Recycle` is deprecated; use dynamic provisioning",
        );
    }
}

fn storage_class_annotation(object: &Node<'_>) {
    let annotation = object
        .at("metadata.annotations")
        .entry("volume.beta.kubernetes.io/storage-class");
    warn_if_set(
        &annotation,
        "this annotation is deprecated; use `storageClassName`",
    );
}

fn claim(claim: &Node<'_>) {
    storage_class_annotation(claim);
    shared::claim_spec(&claim.at("spec"));
}

fn stateful_set(set: &Node<'_>) {
    for template in set.each("spec.volumeClaimTemplates") {
        shared::claim_spec(&template.at("spec"));
    }
}

fn cron_job(job: &Node<'_>) {
    let schedule = job.at("spec.schedule");
    if schedule.text().contains("TZ") {
        warn(
            &schedule,
            "a time zone in the schedule is not supported; use `timeZone`",
        );
    }
}

fn service(service: &Node<'_>) {
    let spec = service.at("spec");
    let hints = service
        .at("metadata.annotations")
        .entry("service.kubernetes.io/topology-aware-hints");
    warn_if_set(
        &hints,
        "this annotation is deprecated; use service.kubernetes.io/topology-mode",
    );
    if spec.text_at("clusterIP") == "None" {
        for ignored in spec.those_set(["loadBalancerIP", "externalIPs"]) {
            warn(&ignored, "is ignored in a headless Service");
        }
        if spec.text_at("sessionAffinity") == "ClientIP" {
            warn(
                &spec.at("sessionAffinity"),
                "is ignored in a headless Service",
            );
        }
    }
    if spec.text_at("type") == "ExternalName" {
        warn_if_set(
            &spec.at("externalIPs"),
            "is ignored with `type: ExternalName`",
        );
    } else {
        warn_if_set(
            &spec.at("externalName"),
            "is ignored without `type: ExternalName`",
        );
    }
    for address in spec.each("externalIPs").chain(spec.get("loadBalancerIP")) {
        if formats::parse_ip(address.text())
            .is_some_and(|parsed| parsed.to_string() != address.text())
        {
            warn(
                &address,
                "is not written in the standard form, and programs differ on what it means",
            );
        }
    }
    for range in spec.each("loadBalancerSourceRanges") {
        network(&range);
    }
}

fn ingress(ingress: &Node<'_>) {
    if !ingress.has("spec.ingressClassName") {
        let annotation = ingress
            .at("metadata.annotations")
            .entry("kubernetes.io/ingress.class");
        warn_if_set(
            &annotation,
            "this annotation is deprecated; use `spec.ingressClassName`",
        );
    }
}

fn network_policy(policy: &Node<'_>) {
    for (rules, peers) in [("spec.ingress", "from"), ("spec.egress", "to")] {
        for peer in policy.each(rules).flat_map(|rule| rule.each(peers)) {
            for range in peer.each("ipBlock.except").chain(peer.get("ipBlock.cidr")) {
                network(&range);
            }
        }
    }
}

fn network(range: &Node<'_>) {
    let Some((address, length)) = formats::parse_cidr(range.text().trim()) else {
        return;
    };
    if range.release() >= KubeVersion::v1(33) && formats::masked(address, length) != address {
        warn(
            range,
            "has bits set beyond its prefix, and programs differ on whether it means the network or the one address",
        );
    }
}
