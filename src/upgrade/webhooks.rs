//! Admission webhooks, where v1 changed four defaults and added two rules.

use foldhash::HashSet;
use serde_json::{Value, json};

use super::edit::{MapExt, maps_in};
use super::kinds::Step;
use super::notes::Notes;
use crate::kube::KubeVersion;
use crate::object::{Map, ValueExt, split_api_version};
use crate::path::FieldPath;
use crate::schema::{Catalog, lifecycle};

pub fn convert(object: &mut Map, step: Step<'_>, notes: &mut Notes) {
    let mut names = Names::of(object.field("webhooks"));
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
            notes.warn(at.key("sideEffects"), message);
        }
        if let Some(name) = names.replacement(webhook.field("name").text()) {
            notes.note(
                at.key("name"),
                format!(
                    "renamed to `{}`: v1 needs each name to be unique",
                    name.escape_debug()
                ),
            );
            webhook.insert("name".into(), name.into());
        }
        if webhook.field("matchPolicy") == "Exact" {
            warn_of_dead_rules(webhook.field("rules"), step.target, &at.key("rules"), notes);
        }
    }
}

struct Names {
    written: HashSet<String>,
    seen: HashSet<String>,
    last_number: usize,
}

impl Names {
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
        let numbered = || {
            self.last_number += 1;
            format!("{}.{name}", self.last_number)
        };
        std::iter::repeat_with(numbered).find(|candidate| !self.written.contains(candidate))
    }
}

/// With `matchPolicy: Exact`, a rule for a removed version silently stops seeing its resource.
fn warn_of_dead_rules(rules: &Value, target: KubeVersion, at: &FieldPath, notes: &mut Notes) {
    let catalog = Catalog::default();
    let covers = |rule: &Value, api_version: &str, plural: &str| {
        let (group, version) = split_api_version(api_version);
        let lists = |key: &str, wanted: &str| {
            rule[key]
                .items()
                .iter()
                .any(|item| item == wanted || item == "*" || item == "*/*")
        };
        lists("apiGroups", group) && lists("apiVersions", version) && lists("resources", plural)
    };
    for api in lifecycle::APIS
        .iter()
        .filter(|api| api.is_removed_by(target))
    {
        let (old, group) = (api.api_version, split_api_version(api.api_version).0);
        for kind in api.kinds {
            let plural = catalog.plural(lifecycle::current_group(group, kind), kind);
            let Some((plural, new)) = plural.zip(lifecycle::newest_served(group, kind, target))
            else {
                continue;
            };
            let first = |api_version| {
                rules
                    .items()
                    .iter()
                    .position(|rule| covers(rule, api_version, plural))
            };
            if let (Some(index), None) = (first(old), first(new.api_version)) {
                let message = format!(
                    "{old} is gone, so this webhook sees no {plural} until a rule names {}",
                    new.api_version
                );
                notes.warn(at.index(index), message);
            }
        }
    }
}
