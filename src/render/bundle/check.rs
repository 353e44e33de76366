//! The bundles that OLM's operator-controller refuses, as in its `registryv1/validators`.

use foldhash::HashSet;
use serde_json::Value;

use super::codes::{INVALID_BUNDLE, UNSUPPORTED_IN_BUNDLE};
use super::contents::Contents;
use super::csv::{Csv, DefinitionType};
use super::watch::ALL_NAMESPACES;
use crate::config::ConfigPlace;
use crate::diagnostic::Diagnostics;
use crate::kube::syntax;
use crate::object::ValueExt;
use crate::path::FieldPath;

/// A faulty webhook for these could not be removed again.
const UNGUARDABLE_GROUPS: [&str; 2] = ["*", "olm.operatorframework.io"];
const UNGUARDABLE_ADMISSION_RESOURCES: [&str; 5] = [
    "*",
    "mutatingwebhookconfiguration",
    "mutatingwebhookconfigurations",
    "validatingwebhookconfiguration",
    "validatingwebhookconfigurations",
];

pub fn check(csv: &Csv, contents: &Contents, diagnostics: &mut Diagnostics) {
    let mut checker = BundleChecker {
        csv,
        contents,
        root: ConfigPlace::root(contents.csv.origin()),
        diagnostics,
    };
    checker.strategy();
    checker.deployments();
    checker.crds();
    checker.webhooks();
    checker.conversions();
}

struct BundleChecker<'c> {
    csv: &'c Csv,
    contents: &'c Contents,
    root: ConfigPlace<'c>,
    diagnostics: &'c mut Diagnostics,
}

impl BundleChecker<'_> {
    fn refuse(&mut self, place: &ConfigPlace<'_>, message: impl Into<String>) {
        self.diagnostics.push(place.error(INVALID_BUNDLE, message));
    }

    fn strategy(&mut self) {
        let strategy = self.csv.spec.install.strategy.as_deref();
        if strategy.is_some_and(|strategy| strategy != "deployment") {
            let key = self.root.at("spec.install.strategy");
            let message = "the only install strategy is `deployment`";
            self.diagnostics
                .push(key.error(UNSUPPORTED_IN_BUNDLE, message));
        }
        if !self.csv.spec.api_services.owned.is_empty() {
            let key = self.root.at("spec.apiservicedefinitions.owned");
            let message = "dryrig cannot install a bundle that has APIServices of its own";
            let problem = key.error(UNSUPPORTED_IN_BUNDLE, message);
            self.diagnostics
                .push(problem.with_help("install this operator with OLM"));
        }
    }

    fn deployments(&mut self) {
        let mut names = HashSet::default();
        for (deployment, place) in self.csv.deployments(&self.root) {
            if let Err(rule) = syntax::dns_subdomain(&deployment.name) {
                self.refuse(&place.at("name"), rule);
            } else if !names.insert(&deployment.name) {
                self.refuse(&place.at("name"), "another Deployment has this name");
            }
        }
    }

    fn crds(&mut self) {
        let mut names = HashSet::default();
        for crd in self
            .contents
            .manifests
            .iter()
            .filter(|object| object.is_crd())
        {
            if !names.insert(crd.name()) {
                let message = "another CRD of the bundle has this name";
                let field = FieldPath::of("metadata.name");
                self.diagnostics
                    .push(crd.error(INVALID_BUNDLE, &field, message));
            }
        }
        let list = self.root.at("spec.customresourcedefinitions.owned");
        for (owned, place) in list.each(&self.csv.spec.crds.owned) {
            if !names.contains(owned.name.as_str()) {
                self.refuse(&place.at("name"), "the bundle has no manifest for this CRD");
            }
        }
    }

    fn webhooks(&mut self) {
        let deployments = &self.csv.spec.install.spec.deployments;
        let mut names = HashSet::default();
        for (webhook, place) in self.csv.webhooks(&self.root) {
            if !deployments
                .iter()
                .any(|deployment| deployment.name == webhook.deployment_name)
            {
                self.refuse(
                    &place.at("deploymentName"),
                    "the bundle has no such Deployment",
                );
            }
            if let Err(rule) = syntax::dns_subdomain(webhook.name()) {
                self.refuse(&place.at("generateName"), rule);
            } else if !names.insert((webhook.definition_type, webhook.name())) {
                self.refuse(
                    &place.at("generateName"),
                    "another webhook of this type has this name",
                );
            }
            if webhook.definition_type != DefinitionType::Conversion {
                self.webhook_rules(&place.at("rules"));
            }
        }
    }

    fn webhook_rules(&mut self, list: &ConfigPlace<'_>) {
        let rules = list.path().get(self.contents.csv.body());
        for (rule, place) in list.each(rules.map_or(&[], Value::items)) {
            let groups = rule["apiGroups"].items();
            for (group, place) in place.at("apiGroups").each(groups) {
                if UNGUARDABLE_GROUPS.contains(&group.text()) {
                    self.refuse(&place, "a bundle's webhook may not guard this group");
                }
            }
            if !groups
                .iter()
                .any(|group| group == "admissionregistration.k8s.io")
            {
                continue;
            }
            for (resource, place) in place.at("resources").each(rule["resources"].items()) {
                if UNGUARDABLE_ADMISSION_RESOURCES.contains(&&*resource.text().to_lowercase()) {
                    self.refuse(
                        &place,
                        "a bundle's webhook may not guard webhook configurations",
                    );
                }
            }
        }
    }

    fn conversions(&mut self) {
        let csv = self.csv;
        let mut converted = HashSet::default();
        for (webhook, place) in csv.webhooks(&self.root) {
            if webhook.definition_type != DefinitionType::Conversion {
                continue;
            }
            if let Some(mode) = csv.supported_modes().find(|mode| *mode != ALL_NAMESPACES) {
                let message = format!(
                    "a bundle with a conversion webhook may support only {ALL_NAMESPACES}, but this one supports {mode}"
                );
                self.refuse(&place.at("type"), message);
            }
            for (name, place) in place.at("conversionCRDs").each(&webhook.conversion_crds) {
                if !csv.spec.crds.owned.iter().any(|owned| owned.name == *name) {
                    self.refuse(&place, "the bundle does not own this CRD");
                } else if !converted.insert(name) {
                    self.refuse(&place, "this CRD has a conversion webhook already");
                }
            }
        }
    }
}
