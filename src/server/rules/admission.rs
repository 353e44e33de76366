//! Admission webhooks and policies. Their CEL expressions are not compiled.

use foldhash::HashSet;

use super::metadata::selector;
use super::text::{self, path_segment};
use crate::kube::syntax::{
    Verdict, dns_1035_label, dns_subdomain, label_value, qualified_name, require,
};
use crate::server::node::Node;

pub fn webhooks(configuration: &Node<'_>) {
    for webhook in configuration.at("webhooks").unique("name").items() {
        let has_three_parts = webhook.text_at("name").split('.').count() >= 3;
        let name = webhook.at("name");
        name.required().is(dns_subdomain).fail_if(
            !has_three_parts,
            "must have three parts, such as check.example.com",
        );
        webhook
            .at("sideEffects")
            .required()
            .one_of(&["None", "NoneOnDryRun"]);
        webhook.at("timeoutSeconds").within(1..=30);
        webhook
            .at("reinvocationPolicy")
            .one_of(&["Never", "IfNeeded"]);
        review_versions(&webhook.at("admissionReviewVersions"));
        client_config(webhook.at("clientConfig").required());
        selector(&webhook.at("namespaceSelector"));
        selector(&webhook.at("objectSelector"));
        webhook.each("rules").for_each(|it| rule(&it));
        match_conditions(&webhook);
    }
}

pub fn review_versions(versions: &Node<'_>) {
    versions.required().unique("").all(dns_1035_label);
    versions.fail_if(
        !versions.holds("v1") && !versions.holds("v1beta1"),
        "must hold v1 or v1beta1",
    );
}

pub fn client_config(config: &Node<'_>) {
    config.exactly_one_of(&["url", "service"]);
    config.at("url").is(webhook_url);
    if let Some(service) = config.get("service") {
        service.requires(&["name", "namespace"]);
        text::port(&service.at("port"));
        service.at("path").nonzero().is(service_path);
    }
}

fn webhook_url(url: &str) -> Verdict {
    let rest = url
        .split_once("://")
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("https"));
    let rest = rest
        .ok_or("must start with https://")?
        .1
        .trim_end_matches(['?', '#']);
    let host = rest.split('/').next().unwrap_or_default();
    require(!host.is_empty() && !host.contains(' '), "must have a host")?;
    require(
        !host.contains('@') && !rest.contains(['?', '#']),
        "must have no user, query or fragment",
    )
}

fn service_path(path: &str) -> Verdict {
    let steps = path.strip_prefix('/').ok_or("must start with `/`")?;
    let is_plain = steps
        .split_terminator('/')
        .all(|step| dns_subdomain(step).is_ok());
    require(
        is_plain,
        "must be made of lower-case DNS names, with one `/` between them",
    )
}

fn rule(rule: &Node<'_>) {
    for field in ["operations", "apiGroups", "apiVersions"] {
        let list = rule.at(field);
        list.required().fail_if(
            list.holds("*") && list.count() > 1,
            "must hold nothing else beside `*`",
        );
    }
    for operation in rule.each("operations") {
        operation.one_of(&["CREATE", "UPDATE", "DELETE", "CONNECT", "*"]);
    }
    rule.each("apiVersions")
        .for_each(|version| _ = version.required());
    rule.at("scope").one_of(&["Cluster", "Namespaced", "*"]);
    rule_resources(&rule.at("resources"));
}

fn rule_resources(resources: &Node<'_>) {
    resources.required().fail_if(
        resources.holds("*/*") && resources.count() > 1,
        "must hold nothing else beside `*/*`",
    );
    // The server looks only at the last entry that has no subresource, and only at wildcards that came earlier.
    let last_plain = resources
        .items()
        .filter(|resource| !resource.text().contains('/'))
        .last();
    let is_redundant =
        resources.holds("*") && last_plain.is_some_and(|resource| resource.text() != "*");
    resources.fail_if(is_redundant, "must hold only subresources beside `*`");
    let mut earlier = HashSet::default();
    for resource in resources.items() {
        if let Some((name, part)) = resource.required().text().split_once('/') {
            let is_covered = earlier.contains(&(name, "*")) || earlier.contains(&("*", part));
            resource.fail_if(is_covered, "is already covered by a wildcard");
            earlier.insert((name, part));
        }
    }
}

fn expression(expression: &Node<'_>) {
    expression
        .required()
        .fail_if(expression.text().trim().is_empty(), "must not be blank");
}

fn match_conditions(holder: &Node<'_>) {
    for condition in holder
        .at("matchConditions")
        .at_most(64)
        .unique("name")
        .items()
    {
        condition.at("name").required().is(qualified_name);
        expression(&condition.at("expression"));
    }
}

fn match_resources(matcher: &Node<'_>) {
    selector(&matcher.at("namespaceSelector"));
    selector(&matcher.at("objectSelector"));
    for named in matcher
        .each("resourceRules")
        .chain(matcher.each("excludeResourceRules"))
    {
        named.at("resourceNames").unique("").all(path_segment);
        rule(&named);
    }
}

pub fn policy(object: &Node<'_>) {
    let spec = object.at("spec");
    spec.at("matchConstraints.resourceRules").required();
    match_resources(&spec.at("matchConstraints"));
    match_conditions(&spec);
    if let Some(kind) = spec.get("paramKind") {
        kind.at("kind").required().is(text::kind_name);
        kind.at("apiVersion")
            .required()
            .is(|api_version| match api_version.split_once('/') {
                Some((group, version)) if !group.is_empty() => {
                    dns_subdomain(group).and(dns_1035_label(version))
                }
                _ => dns_1035_label(api_version.trim_start_matches('/')),
            });
    }
    spec.at("validations").required_if(
        !spec.at("auditAnnotations").is_filled(),
        "unless there are `auditAnnotations`",
    );
    for validation in spec.each("validations") {
        expression(&validation.at("expression"));
        validation
            .at("message")
            .is(|message| require(!message.trim().contains('\n'), "must be one line"));
        validation.at("reason").one_of(&[
            "Unauthorized",
            "Forbidden",
            "Invalid",
            "RequestEntityTooLarge",
        ]);
    }
    for annotation in spec
        .at("auditAnnotations")
        .at_most(20)
        .unique("key")
        .items()
    {
        annotation.at("key").required().is(label_value);
        expression(&annotation.at("valueExpression"));
    }
    for variable in spec.each("variables") {
        variable.at("name").required().is(|name| {
            let is_word = name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
            require(
                is_word && !name.starts_with(|first: char| first.is_ascii_digit()),
                "must be a CEL identifier",
            )
        });
        expression(&variable.at("expression"));
    }
}

pub fn policy_binding(object: &Node<'_>) {
    let spec = object.at("spec");
    spec.at("policyName").required().is(dns_subdomain);
    let actions = spec.at("validationActions");
    actions
        .required()
        .unique("")
        .items()
        .for_each(|action| _ = action.one_of(&["Deny", "Warn", "Audit"]));
    actions.fail_if(
        actions.holds("Deny") && actions.holds("Warn"),
        "cannot hold both Deny and Warn",
    );
    match_resources(&spec.at("matchResources"));
    if let Some(parameters) = spec.get("paramRef") {
        parameters.exactly_one_of(&["name", "selector"]);
        parameters.at("name").is(path_segment);
        selector(&parameters.at("selector"));
        parameters
            .at("parameterNotFoundAction")
            .required()
            .one_of(&["Allow", "Deny"]);
    }
}
