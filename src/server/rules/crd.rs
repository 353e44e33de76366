//! CustomResourceDefinitions.

use serde_json::Value;

use super::admission::{client_config, review_versions};
use super::text::kind_name;
use crate::kube::syntax::{Verdict, dns_1035_label, dns_subdomain, require};
use crate::object::ValueExt;
use crate::schema::openapi::{self, Patterns};
use crate::server::node::Node;

pub fn definition(crd: &Node<'_>) {
    let spec = crd.at("spec");
    let group = spec.at("group");
    group.required().is(dns_subdomain).fail_if(
        !group.text().contains('.'),
        "must be a domain with at least one dot",
    );
    names(&spec.at("names"));
    let expected = format!("{}.{}", spec.text_at("names.plural"), group.text());
    if crd.text_at("metadata.name") != expected {
        crd.at("metadata.name").fail(format!(
            "must be the plural and the group, {}",
            Value::from(expected)
        ));
    }
    spec.at("scope")
        .required()
        .one_of(&["Cluster", "Namespaced"]);
    let rule = "cannot be true; put `x-kubernetes-preserve-unknown-fields: true` in the schema";
    spec.at("preserveUnknownFields")
        .fail_if(spec.is_true("preserveUnknownFields"), rule);
    approval(
        &crd.at("metadata.annotations")
            .entry("api-approved.kubernetes.io"),
        group.text(),
    );
    let versions = spec.at("versions");
    let stored = versions
        .items()
        .filter(|version| version.is_true("storage"))
        .count();
    versions.required().unique("name").fail_if(
        stored != 1,
        "must have exactly one version with `storage: true`",
    );
    let patterns = Patterns::default();
    versions.items().for_each(|it| version(&it, &patterns));
    spec.get("conversion").inspect(conversion);
}

fn names(names: &Node<'_>) {
    names.at("plural").required().is(dns_1035_label);
    names.at("kind").required();
    for field in ["kind", "listKind"] {
        names.at(field).nonzero().is(kind_name);
    }
    names.at("listKind").fail_if(
        names.has("listKind") && names.text_at("listKind") == names.text_at("kind"),
        "must differ from `kind`",
    );
    names.at("singular").nonzero().is(dns_1035_label);
    names.at("shortNames").all(dns_1035_label);
    names.at("categories").all(dns_1035_label);
}

fn approval(annotation: &Node<'_>, group: &str) {
    let is_under = |domain| {
        group
            .strip_suffix(domain)
            .is_some_and(|rest: &str| rest.is_empty() || rest.ends_with('.'))
    };
    if is_under("k8s.io") || is_under("kubernetes.io") {
        annotation
            .required_if(true, "for a group under k8s.io or kubernetes.io")
            .is(|text| {
                let is_url = text
                    .split_once("://")
                    .is_some_and(|(_, rest)| !rest.is_empty() && !rest.starts_with('/'));
                require(
                    is_url || text.starts_with("unapproved"),
                    "must be a URL, or start with `unapproved`",
                )
            });
    }
}

fn simple_json_path(path: &str) -> Verdict {
    require(path.starts_with('.'), "must be a path that starts with `.`")
}

fn version(version: &Node<'_>, patterns: &Patterns) {
    version.at("name").required().is(dns_1035_label);
    let warning = version.at("deprecationWarning");
    warning
        .forbidden_if(!version.is_true("deprecated"), "without `deprecated: true`")
        .at_most(256);
    warning.fail_if(*warning.value() == "", "must not be empty");
    let schema = version.at("schema.openAPIV3Schema");
    if schema.required().is_set() {
        let faults =
            openapi::check_schema(schema.value(), version.has("subresources.status"), patterns);
        faults.into_iter().for_each(|fault| schema.report(fault));
    }
    if let Some(scale) = version.get("subresources.scale") {
        scale
            .at("specReplicasPath")
            .required()
            .is(|path| require(path.starts_with(".spec."), "must be under .spec"));
        scale
            .at("statusReplicasPath")
            .required()
            .is(|path| require(path.starts_with(".status."), "must be under .status"));
        let is_inside = |path: &str| path.starts_with(".spec.") || path.starts_with(".status.");
        scale
            .at("labelSelectorPath")
            .nonzero()
            .is(|path| require(is_inside(path), "must be under .spec or .status"));
    }
    for column in version.each("additionalPrinterColumns") {
        column.at("name").required();
        column
            .at("type")
            .required()
            .one_of(&["boolean", "date", "integer", "number", "string"]);
        column.at("format").nonzero().one_of(&[
            "byte",
            "date",
            "date-time",
            "double",
            "float",
            "int32",
            "int64",
            "password",
        ]);
        column.at("jsonPath").required().is(simple_json_path);
    }
    for field in version
        .at("selectableFields")
        .at_most(8)
        .unique("jsonPath")
        .items()
    {
        let path = field.at("jsonPath");
        let steps = path
            .required()
            .is(simple_json_path)
            .text()
            .split('.')
            .skip(1);
        let kind = steps.fold(schema.value(), openapi::field_schema)["type"].text();
        let is_selectable = matches!(kind, "string" | "integer" | "boolean")
            && !path.text().starts_with(".metadata.");
        path.fail_if(
            !is_selectable,
            "must lead to a string, integer or boolean field outside `metadata`",
        );
    }
}

fn conversion(conversion: &Node<'_>) {
    if conversion
        .at("strategy")
        .required()
        .one_of(&["None", "Webhook"])
        .text()
        == "Webhook"
    {
        client_config(conversion.at("webhook.clientConfig").required());
        review_versions(&conversion.at("webhook.conversionReviewVersions"));
    } else {
        conversion
            .at("webhook.clientConfig")
            .forbidden_if(true, "without `strategy: Webhook`");
        conversion
            .at("webhook.conversionReviewVersions")
            .nonzero()
            .forbidden_if(true, "without `strategy: Webhook`");
    }
}
