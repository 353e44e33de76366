//! Whether a request is one that a policy, a binding or a webhook asks for.

use serde_json::Value;

use crate::cel::Unknown;
use crate::kube::selector::Selector;
use crate::object::ValueExt;

const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// What rules and selectors look at.
pub struct Attributes<'r> {
    pub operation: &'static str,
    pub group: &'r str,
    pub version: &'r str,
    /// The other versions in which the cluster serves the kind.
    pub other_versions: Vec<&'r str>,
    pub plural: String,
    pub name: &'r str,
    pub is_namespaced: bool,
    pub namespace_labels: NamespaceLabels<'r>,
    pub labels: &'r Value,
    pub old_labels: Option<&'r Value>,
}

pub enum NamespaceLabels<'r> {
    /// A cluster-scoped object meets every namespace selector.
    NotApplicable,
    Known(&'r Value),
    /// The Namespace is not at hand. Its name is, unless the object does not say where it goes.
    OnlyName(Option<&'r str>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Yes,
    No,
    Perhaps(Unknown),
}

impl Fit {
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (_, Self::No) | (Self::Yes, _) => other,
            _ => self,
        }
    }

    fn of(fits: bool) -> Self {
        if fits { Self::Yes } else { Self::No }
    }
}

/// A policy's `matchConstraints`, a binding's `matchResources`, or a webhook.
pub struct Matcher<'m> {
    written: &'m Value,
    /// The field that holds its rules.
    rules: &'static str,
}

impl<'m> Matcher<'m> {
    pub fn of_policy(written: &'m Value) -> Self {
        Self {
            written,
            rules: "resourceRules",
        }
    }

    pub fn of_webhook(written: &'m Value) -> Self {
        Self {
            written,
            rules: "rules",
        }
    }

    pub fn has_rules(&self) -> bool {
        !self.written[self.rules].items().is_empty()
    }

    /// The version of the kind in which its rules take the request, if they do. With no rules, it takes every request.
    pub fn version_for<'r>(&self, request: &Attributes<'r>) -> Option<&'r str> {
        if self
            .first_version(&self.written["excludeResourceRules"], request)
            .is_some()
        {
            return None;
        }
        if !self.has_rules() {
            return Some(request.version);
        }
        self.first_version(&self.written[self.rules], request)
    }

    fn first_version<'r>(&self, rules: &Value, request: &Attributes<'r>) -> Option<&'r str> {
        let is_taken = |version: &&str| {
            rules
                .items()
                .iter()
                .any(|rule| takes(rule, request, version))
        };
        let others = if self.written["matchPolicy"] == "Exact" {
            &[][..]
        } else {
            &request.other_versions
        };
        [request.version]
            .iter()
            .chain(others)
            .copied()
            .find(is_taken)
    }

    /// What its two selectors say.
    pub fn selects(&self, request: &Attributes<'_>) -> Fit {
        let by_object = Selector::from_field(&self.written["objectSelector"]);
        let mut labels = [request.labels].into_iter().chain(request.old_labels);
        let fit = Fit::of(labels.any(|labels| by_object.matches(labels)));
        fit.and(selects_namespace(
            &self.written["namespaceSelector"],
            &request.namespace_labels,
        ))
    }
}

/// The groups and resources that some webhooks name. It rules most requests out before any rule is read.
#[derive(Debug)]
pub struct WebhookResources(Vec<NamedResource>);

/// Either part may be `*`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct NamedResource {
    group: String,
    plural: String,
}

impl WebhookResources {
    pub fn of_webhooks(webhooks: &Value) -> Self {
        let mut named = Vec::new();
        for rule in webhooks
            .items()
            .iter()
            .flat_map(|webhook| webhook["rules"].items())
        {
            for group in rule["apiGroups"].items() {
                named.extend(
                    rule["resources"]
                        .items()
                        .iter()
                        .map(|resource| NamedResource {
                            group: group.text().to_owned(),
                            plural: plural_in(resource).to_owned(),
                        }),
                );
            }
        }
        named.sort_unstable();
        named.dedup();
        Self(named)
    }

    pub fn includes(&self, request: &Attributes<'_>) -> bool {
        self.0.iter().any(|NamedResource { group, plural }| {
            (*plural == request.plural || plural == "*") && (group == request.group || group == "*")
        })
    }
}

/// `pods/*` takes the pods themselves too, and `pods/status` does not.
fn plural_in(resource: &Value) -> &str {
    resource
        .text()
        .strip_suffix("/*")
        .unwrap_or(resource.text())
}

fn takes(rule: &Value, request: &Attributes<'_>, version: &str) -> bool {
    let lists = |field: &str, wanted: &str| {
        rule[field]
            .items()
            .iter()
            .any(|item| item == "*" || item == wanted)
    };
    let is_resource = |written: &Value| ["*", &request.plural].contains(&plural_in(written));
    let is_in_scope = match rule["scope"].text() {
        "Cluster" => !request.is_namespaced,
        "Namespaced" => request.is_namespaced,
        _ => true,
    };
    let names = rule["resourceNames"].items();
    rule["resources"].items().iter().any(is_resource)
        && lists("apiGroups", request.group)
        && lists("apiVersions", version)
        && lists("operations", request.operation)
        && is_in_scope
        && (names.is_empty() || names.iter().any(|name| name == request.name))
}

fn selects_namespace(written: &Value, labels: &NamespaceLabels<'_>) -> Fit {
    let selector = Selector::from_field(written);
    match labels {
        _ if selector.is_empty() => Fit::Yes,
        NamespaceLabels::NotApplicable => Fit::Yes,
        NamespaceLabels::Known(labels) => Fit::of(selector.matches(*labels)),
        NamespaceLabels::OnlyName(None) => Fit::Perhaps(Unknown::Namespace),
        NamespaceLabels::OnlyName(Some(name)) => {
            let by_name = Fit::of(selector.could_match(&Value::from_iter([(NAME_LABEL, *name)])));
            let on_others = selector.ignoring(&[NAME_LABEL]);
            by_name.and(if on_others.is_empty() {
                Fit::Yes
            } else {
                Fit::Perhaps(Unknown::Namespace)
            })
        }
    }
}
