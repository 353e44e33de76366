//! Admission webhooks, where v1 changed four defaults and added two rules.

use foldhash::HashSet;
use serde_json::{Value, json};

use super::codes;
use super::edit::{MapExt, maps_in};
use super::notes::Notes;
use super::version_change::VersionChange;
use crate::kube::GroupKind;
use crate::object::{Map, ValueExt, split_api_version};
use crate::path::FieldPath;
use crate::schema::{Release, lifecycle};

pub fn convert(object: &mut Map, change: VersionChange<'_>, notes: &mut Notes) {
    let mut names = WebhookNames::of(object.field("webhooks"));
    for (index, webhook) in maps_in(object.get_mut("webhooks")) {
        let at = FieldPath::of("webhooks").index(index);
        webhook.fill("failurePolicy", "Ignore");
        webhook.fill("matchPolicy", "Exact");
        webhook.fill("timeoutSeconds", 30);
        // Never `v1`: the webhook may not speak it.
        if webhook.field("admissionReviewVersions").is_zero() {
            webhook.insert("admissionReviewVersions".into(), json!(["v1beta1"]));
        }
        if matches!(webhook.field("sideEffects").text(), "" | "Unknown" | "Some") {
            webhook.insert("sideEffects".into(), "NoneOnDryRun".into());
            let message = "set to `NoneOnDryRun`, as v1 demands; dry runs now call this webhook, so it must change nothing in one";
            notes.warn(codes::SIDE_EFFECTS_ASSUMED, at.key("sideEffects"), message);
        }
        if let Some(name) = names.replacement(webhook.field("name").text()) {
            notes.note(
                codes::WEBHOOK_RENAMED,
                at.key("name"),
                format!(
                    "renamed to `{}`: v1 needs each name to be unique",
                    name.escape_debug()
                ),
            );
            webhook.insert("name".into(), name.into());
        }
        if webhook.field("matchPolicy") == "Exact" {
            warn_of_dead_rules(
                webhook.field("rules"),
                change.target,
                &at.key("rules"),
                notes,
            );
        }
    }
}

struct WebhookNames {
    written: HashSet<String>,
    seen: HashSet<String>,
    last_number: usize,
}

impl WebhookNames {
    fn of(webhooks: &Value) -> Self {
        let written = webhooks
            .items()
            .iter()
            .map(|webhook| webhook["name"].text().to_owned())
            .collect();
        Self {
            written,
            seen: HashSet::default(),
            last_number: 1,
        }
    }

    /// A free name, if an earlier webhook has this one.
    fn replacement(&mut self, name: &str) -> Option<String> {
        if name.is_empty() || self.seen.insert(name.to_owned()) {
            return None;
        }
        loop {
            self.last_number += 1;
            let numbered = format!("{}.{name}", self.last_number);
            if !self.written.contains(&numbered) {
                return Some(numbered);
            }
        }
    }
}

/// With `matchPolicy: Exact`, a rule for a removed version silently stops seeing its resource.
fn warn_of_dead_rules(rules: &Value, release: &Release, at: &FieldPath, notes: &mut Notes) {
    let target = release.version();
    let removed_apis = lifecycle::APIS
        .iter()
        .filter(|api| api.is_removed_by(target));
    for api in removed_apis {
        let old = api.api_version;
        let (group, _) = split_api_version(old);
        for kind in api.kinds {
            let current = GroupKind::new(lifecycle::current_group(group, kind), kind);
            let Some(plural) = release.kind(current).map(|kind| kind.plural.as_str()) else {
                continue;
            };
            let Some(successor) = lifecycle::newest_served(group, kind, target) else {
                continue;
            };
            let new = successor.api_version;
            if let Some(index) = first_rule_for(rules, old, plural)
                && first_rule_for(rules, new, plural).is_none()
            {
                let message = format!(
                    "{old} is gone, so this webhook sees no {plural} until a rule names {new}"
                );
                notes.warn(codes::WEBHOOK_RULE_OUTDATED, at.index(index), message);
            }
        }
    }
}

/// The position of the first rule that covers a resource in one API version.
fn first_rule_for(rules: &Value, api_version: &str, plural: &str) -> Option<usize> {
    let (group, version) = split_api_version(api_version);
    rules.items().iter().position(|rule| {
        covers(&rule["apiGroups"], group)
            && covers(&rule["apiVersions"], version)
            && covers(&rule["resources"], plural)
    })
}

fn covers(list: &Value, wanted: &str) -> bool {
    list.items()
        .iter()
        .any(|item| item == wanted || item == "*" || item == "*/*")
}
