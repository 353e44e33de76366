//! PersistentVolumeClaims, and the templates from which they are made.
//!
//! These rules follow `pkg/apis/core/validation/validation.go`.

use super::codes;
use super::metadata::{labels_and_annotations, selector};
use crate::kube::GroupKind;
use crate::kube::gates::Gate;
use crate::kube::syntax::dns_subdomain;
use crate::schema::codes::UNSUPPORTED_VALUE;
use crate::server::node::Node;

const ACCESS_MODES: [&str; 4] = [
    "ReadWriteOnce",
    "ReadOnlyMany",
    "ReadWriteMany",
    "ReadWriteOncePod",
];

/// The kinds that `dataSource` could name before there was a `dataSourceRef`.
const ORIGINAL_SOURCES: [GroupKind<'static>; 2] = [
    GroupKind::core("PersistentVolumeClaim"),
    GroupKind::new("snapshot.storage.k8s.io", "VolumeSnapshot"),
];

/// Follows `ValidatePersistentVolumeClaim`.
pub fn claim(claim: &Node<'_>) {
    let spec = claim.at("spec");
    storage_request(&spec);
    // A lone `dataSource` of a kind that it never supported is dropped unread, though not from a template.
    let source_kind = GroupKind::new(
        spec.text_at("dataSource.apiGroup"),
        spec.text_at("dataSource.kind"),
    );
    if spec.has("dataSourceRef") || ORIGINAL_SOURCES.contains(&source_kind) {
        data_sources(&spec);
    }
}

/// Follows `ValidatePersistentVolumeClaimTemplate`.
pub fn ephemeral_template(template: &Node<'_>) {
    let metadata = template.at("metadata");
    labels_and_annotations(&metadata);
    for (field, value) in metadata.entries() {
        if !matches!(field, "labels" | "annotations") {
            value.nonzero().forbidden("in an ephemeral volume's claim");
        }
    }
    template_spec(&template.at("spec"));
}

/// Follows `ValidatePersistentVolumeClaimSpec`.
pub fn template_spec(spec: &Node<'_>) {
    storage_request(spec);
    data_sources(spec);
}

fn storage_request(spec: &Node<'_>) {
    access_modes(&spec.at("accessModes"));
    selector(&spec.at("selector"));
    spec.at("resources.requests.storage").required().positive();
    for field in ["storageClassName", "volumeAttributesClassName"] {
        spec.at(field).nonzero().is(dns_subdomain);
    }
}

fn data_sources(spec: &Node<'_>) {
    for source in spec.those_set(["dataSource", "dataSourceRef"]) {
        data_source(&source);
    }
    if let Some(source) = spec.get("dataSource")
        && let Some(reference) = spec.get("dataSourceRef")
        && !name_the_same(&source, &reference)
    {
        source.fail("must be the same as `dataSourceRef`");
    }
}

fn name_the_same(source: &Node<'_>, reference: &Node<'_>) -> bool {
    ["apiGroup", "kind", "name"]
        .into_iter()
        .all(|field| source.text_at(field) == reference.text_at(field))
}

/// Follows `validateDataSource` and `validateDataSourceRef`.
fn data_source(source: &Node<'_>) {
    source.requires(&["kind", "name"]);
    let is_claim = source.text_at("kind") == "PersistentVolumeClaim";
    let group = source.at("apiGroup").nonzero();
    group.required_if(!is_claim, "unless the kind is PersistentVolumeClaim");
    group.is(dns_subdomain);
}

/// The access modes of a claim or of a PersistentVolume.
pub fn access_modes(modes: &Node<'_>) {
    modes.required().all_among(&ACCESS_MODES);
    for mode in modes
        .items()
        .filter(|mode| mode.text() == "ReadWriteOncePod")
    {
        mode.needs_feature(
            Gate::ReadWriteOncePod,
            UNSUPPORTED_VALUE,
            "cannot be ReadWriteOncePod",
        );
    }
    let has_other_mode = modes.items().any(|mode| mode.text() != "ReadWriteOncePod");
    if modes.holds("ReadWriteOncePod") && has_other_mode {
        modes.fail_as(
            codes::FORBIDDEN_FIELD,
            "cannot hold ReadWriteOncePod together with another mode",
        );
    }
}
