//! One entry of a part's `validating` or `mutating`.

use serde_json::{Value, json};

use super::codes;
use crate::config::webhooks::AdmissionWebhook;
use crate::config::{self, ConfigPlace, unwrapped};
use crate::object::ValueExt;
use crate::render::build::Build;

/// Every release that serves v1 webhooks speaks this version of AdmissionReview and ConversionReview.
pub const REVIEW_VERSION: &str = "v1";

/// The entry as it stands in a configuration's `webhooks`.
pub fn body(webhook: &AdmissionWebhook, client_config: Value) -> Value {
    let default_versions = [REVIEW_VERSION.to_owned()];
    let review_versions = webhook.admission_review_versions.as_deref();
    let mut body = json!({
        "name": webhook.name,
        "admissionReviewVersions": review_versions.unwrap_or(&default_versions),
        "failurePolicy": webhook.failure_policy,
        "matchConditions": webhook.match_conditions.as_deref().map(unwrapped),
        "matchPolicy": webhook.match_policy,
        "namespaceSelector": webhook.namespace_selector.as_deref(),
        "objectSelector": webhook.object_selector.as_deref(),
        "reinvocationPolicy": webhook.reinvocation_policy,
        "rules": unwrapped(&webhook.rules),
        "sideEffects": webhook.side_effects.as_deref().unwrap_or("None"),
        "timeoutSeconds": webhook.timeout_seconds,
    });
    body["clientConfig"] = client_config;
    config::remove_nulls(&mut body);
    body
}

/// Reports what the server would accept, but what cannot be meant.
pub fn check(webhook: &Value, place: &ConfigPlace<'_>, build: &mut Build<'_>) {
    let rules = webhook["rules"].items();
    if rules.is_empty() {
        let message = "a webhook needs a rule, or it is never called";
        build.report(
            place
                .at("rules")
                .error(config::codes::INVALID_VALUE, message),
        );
    }
    let is_narrowed = ["namespaceSelector", "objectSelector", "matchConditions"]
        .iter()
        .any(|key| !webhook[key].is_zero());
    if is_narrowed || webhook["failurePolicy"] == "Ignore" {
        return;
    }
    if let Some(index) = rules.iter().position(guards_new_pods) {
        let message =
            "this webhook must admit its own pods, so they cannot come back once all are gone";
        let help = "leave them out with an `objectSelector`, or set `failurePolicy: Ignore`";
        let rule = place.at("rules").index(index);
        build.report(
            rule.warning(codes::WEBHOOK_GUARDS_ITSELF, message)
                .with_help(help),
        );
    }
}

fn guards_new_pods(rule: &Value) -> bool {
    let covers = |key: &str, wanted: &str| {
        let mut words = rule[key].items().iter().map(Value::text);
        words.any(|word| word == wanted || word == "*" || word == "*/*")
    };
    covers("apiGroups", "")
        && covers("resources", "pods")
        && covers("operations", "CREATE")
        && rule["scope"] != "Cluster"
}
