//! Admission webhooks and policies.
//!
//! These rules follow `pkg/apis/admissionregistration/validation/validation.go`.

use foldhash::HashSet;

use super::codes;
use super::metadata::selector;
use super::text::{kind_name, path_segment};
use super::webhook::{client_config, review_versions};
use crate::cel::Program;
use crate::diagnostic::Diagnostic;
use crate::kube::syntax::{
    Verdict, dns_1035_label, dns_subdomain, label_value, qualified_name, require,
};
use crate::schema::codes::INVALID_EXPRESSION;
use crate::server::node::Node;
use crate::server::policy::{CompiledPolicy, Conditions, Expression};

/// Follows `validateValidatingWebhookConfiguration` and `validateMutatingWebhookConfiguration`.
pub fn webhook_configuration(configuration: &Node<'_>) {
    let webhooks = configuration.at("webhooks");
    webhooks.unique("name");
    for entry in webhooks.items() {
        webhook(&entry);
    }
}

/// Follows `validateValidatingWebhook` and `validateMutatingWebhook`.
fn webhook(webhook: &Node<'_>) {
    webhook.at("name").required().is(webhook_name);
    webhook
        .at("sideEffects")
        .required()
        .one_of(&["None", "NoneOnDryRun"]);
    webhook.at("timeoutSeconds").within(1..=30);
    webhook
        .at("reinvocationPolicy")
        .one_of(&["Never", "IfNeeded"]);
    review_versions(&webhook.at("admissionReviewVersions"));
    client_config(&webhook.at("clientConfig"));
    selector(&webhook.at("namespaceSelector"));
    selector(&webhook.at("objectSelector"));
    for rule in webhook.each("rules") {
        rule_with_operations(&rule);
    }
    match_conditions(&webhook.at("matchConditions"));
    compile(webhook, Conditions::of(webhook.value()).0.iter());
}

fn webhook_name(name: &str) -> Verdict {
    dns_subdomain(name)?;
    require(
        name.split('.').count() >= 3,
        "must have three parts, such as check.example.com",
    )
}

/// Follows `validateRuleWithOperations`.
fn rule_with_operations(rule: &Node<'_>) {
    for field in ["operations", "apiGroups", "apiVersions"] {
        rule.at(field).required().alone_if_holding("*");
    }
    rule.at("operations")
        .all_among(&["CREATE", "UPDATE", "DELETE", "CONNECT", "*"]);
    for version in rule.each("apiVersions") {
        version.required();
    }
    rule.at("scope").one_of(&["Cluster", "Namespaced", "*"]);
    rule_resources(&rule.at("resources"));
}

/// Follows `validateResources`.
fn rule_resources(resources: &Node<'_>) {
    resources.required().alone_if_holding("*/*");

    // The server looks only at the last entry that has no subresource.
    let last_plain = resources
        .items()
        .filter(|resource| !resource.text().contains('/'))
        .last();
    if resources.holds("*") && last_plain.is_some_and(|resource| resource.text() != "*") {
        resources.fail("must hold only subresources beside `*`");
    }

    // It also looks only at the wildcards that came earlier.
    let mut earlier = HashSet::default();
    for resource in resources.items() {
        resource.required();
        let Some((name, subresource)) = resource.text().split_once('/') else {
            continue;
        };
        if earlier.contains(&(name, "*")) || earlier.contains(&("*", subresource)) {
            resource.fail_as(codes::DUPLICATE_ITEM, "is already covered by a wildcard");
        }
        earlier.insert((name, subresource));
    }
}

fn expression(expression: &Node<'_>) {
    expression.required();
    if expression.text().trim().is_empty() {
        expression.fail_as(codes::MISSING_FIELD, "must not be blank");
    }
}

/// The expressions' paths start at `holder`.
fn compile<'e>(holder: &Node<'_>, expressions: impl Iterator<Item = &'e Expression>) {
    for Expression {
        source,
        path,
        program,
    } in expressions
    {
        if let Err(refusal) = Program::as_new_in(program, source, holder.release()) {
            holder.report(Diagnostic::error(INVALID_EXPRESSION, refusal).on_field(path.clone()));
        }
    }
}

/// Follows `validateMatchConditions`.
fn match_conditions(conditions: &Node<'_>) {
    conditions.at_most(64).unique("name");
    for condition in conditions.items() {
        condition.at("name").required().is(qualified_name);
        expression(&condition.at("expression"));
    }
}

/// Follows `validateMatchResources`.
fn match_resources(matcher: &Node<'_>) {
    selector(&matcher.at("namespaceSelector"));
    selector(&matcher.at("objectSelector"));
    for field in ["resourceRules", "excludeResourceRules"] {
        for rule in matcher.each(field) {
            rule.at("resourceNames").unique_items().all(path_segment);
            rule_with_operations(&rule);
        }
    }
}

/// Follows `validateValidatingAdmissionPolicySpec`.
pub fn policy(object: &Node<'_>) {
    let spec = object.at("spec");
    spec.at("matchConstraints.resourceRules").required();
    match_resources(&spec.at("matchConstraints"));
    match_conditions(&spec.at("matchConditions"));
    if let Some(param_kind) = spec.get("paramKind") {
        param_kind.at("kind").required().is(kind_name);
        param_kind.at("apiVersion").required().is(api_version);
    }

    let validations = spec.at("validations");
    let annotations = spec.at("auditAnnotations");
    validations.required_if(
        !annotations.is_filled(),
        "unless there are `auditAnnotations`",
    );
    for entry in validations.items() {
        validation(&entry);
    }
    annotations.at_most(20).unique("key");
    for annotation in annotations.items() {
        annotation.at("key").required().is(label_value);
        expression(&annotation.at("valueExpression"));
    }

    for variable in spec.each("variables") {
        variable.at("name").required().is(cel_identifier);
        expression(&variable.at("expression"));
    }
    compile(&spec, CompiledPolicy::of(spec.value()).expressions());
}

/// Follows `validateValidation`.
fn validation(validation: &Node<'_>) {
    const REASONS: [&str; 4] = [
        "Unauthorized",
        "Forbidden",
        "Invalid",
        "RequestEntityTooLarge",
    ];
    expression(&validation.at("expression"));
    validation.at("message").is(one_line);
    validation.at("reason").one_of(&REASONS);
}

fn one_line(message: &str) -> Verdict {
    require(!message.trim().contains('\n'), "must be one line")
}

fn api_version(text: &str) -> Verdict {
    match text.split_once('/') {
        Some((group, version)) if !group.is_empty() => {
            dns_subdomain(group)?;
            dns_1035_label(version)
        }
        _ => dns_1035_label(text.trim_start_matches('/')),
    }
}

fn cel_identifier(name: &str) -> Verdict {
    let is_word = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let starts_with_digit = name.starts_with(|first: char| first.is_ascii_digit());
    require(is_word && !starts_with_digit, "must be a CEL identifier")
}

/// Follows `validateValidatingAdmissionPolicyBindingSpec`.
pub fn policy_binding(object: &Node<'_>) {
    let spec = object.at("spec");
    spec.at("policyName").required().is(dns_subdomain);

    let actions = spec.at("validationActions");
    actions.required().unique_items();
    actions.all_among(&["Deny", "Warn", "Audit"]);
    if actions.holds("Deny") && actions.holds("Warn") {
        actions.fail("cannot hold both Deny and Warn");
    }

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
