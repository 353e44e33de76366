//! The objects that admission consults about others: namespaces, limits, quotas, classes, policies and webhooks.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::policy::{CompiledPolicy, Conditions, WebhookResources};
use crate::kube::GroupKind;
use crate::object::{Object, ValueExt, split_api_version};
use crate::schema::{Catalog, Scope, stored_form};

const ADMISSION_GROUP: &str = "admissionregistration.k8s.io";

pub const NAMESPACE: GroupKind<'static> = GroupKind::core("Namespace");
pub const LIMIT_RANGE: GroupKind<'static> = GroupKind::core("LimitRange");
pub const QUOTA: GroupKind<'static> = GroupKind::core("ResourceQuota");
pub const PRIORITY_CLASS: GroupKind<'static> = GroupKind::new("scheduling.k8s.io", "PriorityClass");
pub const RUNTIME_CLASS: GroupKind<'static> = GroupKind::new("node.k8s.io", "RuntimeClass");
pub const STORAGE_CLASS: GroupKind<'static> = GroupKind::new("storage.k8s.io", "StorageClass");
pub const INGRESS_CLASS: GroupKind<'static> = GroupKind::new("networking.k8s.io", "IngressClass");
pub const POLICY: GroupKind<'static> = GroupKind::new(ADMISSION_GROUP, "ValidatingAdmissionPolicy");
pub const BINDING: GroupKind<'static> =
    GroupKind::new(ADMISSION_GROUP, "ValidatingAdmissionPolicyBinding");
pub const MUTATING_POLICY: GroupKind<'static> =
    GroupKind::new(ADMISSION_GROUP, "MutatingAdmissionPolicy");
pub const MUTATING_BINDING: GroupKind<'static> =
    GroupKind::new(ADMISSION_GROUP, "MutatingAdmissionPolicyBinding");
pub const MUTATING_WEBHOOKS: GroupKind<'static> =
    GroupKind::new(ADMISSION_GROUP, "MutatingWebhookConfiguration");
pub const VALIDATING_WEBHOOKS: GroupKind<'static> =
    GroupKind::new(ADMISSION_GROUP, "ValidatingWebhookConfiguration");

pub const CONSULTED: [GroupKind<'static>; 13] = [
    NAMESPACE,
    LIMIT_RANGE,
    QUOTA,
    PRIORITY_CLASS,
    RUNTIME_CLASS,
    STORAGE_CLASS,
    INGRESS_CLASS,
    POLICY,
    BINDING,
    MUTATING_POLICY,
    MUTATING_BINDING,
    MUTATING_WEBHOOKS,
    VALIDATING_WEBHOOKS,
];

/// Whether admission consults objects of this kind, whatever the policies' parameters are.
pub fn is_consulted(object: &Object) -> bool {
    CONSULTED.contains(&GroupKind::of(object))
}

/// One such object, as the server holds it or will hold it.
#[derive(Debug)]
pub struct Consulted {
    pub body: Value,
    /// Whether it comes from the input, as opposed to a dump.
    pub is_input: bool,
    /// The dump's revision of an object of the input.
    replaced: Option<Arc<Consulted>>,
    policy: OnceLock<CompiledPolicy>,
    conditions: OnceLock<Vec<Conditions>>,
    resources: OnceLock<WebhookResources>,
}

impl Consulted {
    pub fn name(&self) -> &str {
        self.body.at("metadata.name").text()
    }

    /// What the dump holds of it, with its status.
    pub fn dumped(&self) -> Option<&Value> {
        match &self.replaced {
            Some(replaced) => replaced.dumped(),
            None => (!self.is_input).then_some(&self.body),
        }
    }

    /// Its expressions, if it is a ValidatingAdmissionPolicy.
    pub fn policy(&self) -> &CompiledPolicy {
        self.policy
            .get_or_init(|| CompiledPolicy::of(&self.body["spec"]))
    }

    /// What its webhooks ask for, if it is a configuration of webhooks.
    pub fn resources(&self) -> &WebhookResources {
        self.resources
            .get_or_init(|| WebhookResources::of_webhooks(&self.body["webhooks"]))
    }

    /// The match conditions of each of its webhooks, or else those of its `spec`.
    pub fn conditions(&self) -> &[Conditions] {
        self.conditions
            .get_or_init(|| match self.body.get("webhooks") {
                Some(webhooks) => webhooks.items().iter().map(Conditions::of).collect(),
                None => vec![Conditions::of(&self.body["spec"])],
            })
    }
}

type ByName = BTreeMap<String, Arc<Consulted>>;

/// The objects of one kind.
#[derive(Clone, Debug, Default)]
struct Shelf {
    group: String,
    kind: String,
    /// Those with no namespace are under `""`.
    by_namespace: BTreeMap<String, Arc<ByName>>,
    /// How many of them only the dump has.
    dumped_only: usize,
}

/// Clones share their objects, so each policy is compiled at most once.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    shelves: Vec<Arc<Shelf>>,
}

/// Where the objects come from that are added to the surroundings.
#[derive(Clone, Copy)]
pub struct Sources<'s> {
    pub catalog: &'s Catalog<'s>,
    pub live: &'s [Object],
}

impl Surroundings {
    pub fn of_dump(sources: Sources<'_>) -> Self {
        let mut surroundings = Self::default();
        for object in sources.live.iter().filter(|object| is_consulted(object)) {
            surroundings.shelve(object, object.namespace(), false, sources.catalog);
        }
        surroundings.shelve_dumped_parameters(sources);
        surroundings
    }

    /// Adds the objects of an input, each of which takes the place of an earlier one with its identity.
    pub fn add_inputs(
        &mut self,
        inputs: &[&Object],
        default_namespace: Option<&str>,
        sources: Sources<'_>,
    ) {
        let add = |surroundings: &mut Self, object: &Object| {
            surroundings.shelve(
                object,
                object.namespace().or(default_namespace),
                true,
                sources.catalog,
            );
        };
        for object in inputs.iter().filter(|object| is_consulted(object)) {
            add(self, object);
        }
        self.shelve_dumped_parameters(sources);
        for object in inputs {
            if !is_consulted(object) && self.shelf(GroupKind::of(object)).is_some() {
                add(self, object);
            }
        }
    }

    /// Makes a shelf for each kind of parameter that has none yet.
    fn shelve_dumped_parameters(&mut self, sources: Sources<'_>) {
        let policies: Vec<Arc<Consulted>> = self.all(POLICY).cloned().collect();
        for policy in policies {
            let Some(kind) =
                parameter_kind(&policy.body).filter(|kind| self.shelf(*kind).is_none())
            else {
                continue;
            };
            self.shelf_mut(kind);
            for object in sources
                .live
                .iter()
                .filter(|object| GroupKind::of(object) == kind)
            {
                self.shelve(object, object.namespace(), false, sources.catalog);
            }
        }
    }

    fn shelve(
        &mut self,
        object: &Object,
        namespace: Option<&str>,
        is_input: bool,
        catalog: &Catalog<'_>,
    ) {
        let mut body = object.view().value().into_owned();
        body.take_at("metadata.managedFields");
        if let Some(resource) = catalog.resource(object.api_version(), object.kind()) {
            stored_form(&mut body, resource);
        }
        let is_global = catalog.scope(object.group(), object.kind()) == Some(Scope::Cluster);
        let namespace = namespace.filter(|_| !is_global).unwrap_or_default();
        let shelf = self.shelf_mut(GroupKind::of(object));
        let by_name = Arc::make_mut(shelf.by_namespace.entry(namespace.into()).or_default());
        let earlier = by_name.remove(object.name());
        let was_dumped_only = earlier.as_ref().is_some_and(|earlier| !earlier.is_input);
        shelf.dumped_only =
            shelf.dumped_only + usize::from(!is_input) - usize::from(was_dumped_only);
        let replaced = match earlier {
            Some(earlier) if earlier.is_input => earlier.replaced.clone(),
            dumped => dumped.filter(|_| is_input),
        };
        let consulted = Consulted {
            body,
            is_input,
            replaced,
            policy: OnceLock::new(),
            conditions: OnceLock::new(),
            resources: OnceLock::new(),
        };
        by_name.insert(object.name().into(), Arc::new(consulted));
    }

    pub fn is_empty(&self) -> bool {
        self.shelves.is_empty()
    }

    fn position(&self, kind: GroupKind<'_>) -> Option<usize> {
        self.shelves
            .iter()
            .position(|shelf| GroupKind::new(&shelf.group, &shelf.kind) == kind)
    }

    fn shelf(&self, kind: GroupKind<'_>) -> Option<&Shelf> {
        Some(&self.shelves[self.position(kind)?])
    }

    fn shelf_mut(&mut self, kind: GroupKind<'_>) -> &mut Shelf {
        let position = self.position(kind).unwrap_or_else(|| {
            self.shelves.push(Arc::new(Shelf {
                group: kind.group.into(),
                kind: kind.kind.into(),
                ..Shelf::default()
            }));
            self.shelves.len() - 1
        });
        Arc::make_mut(&mut self.shelves[position])
    }

    fn by_name(&self, kind: GroupKind<'_>, namespace: &str) -> Option<&ByName> {
        Some(self.shelf(kind)?.by_namespace.get(namespace)?)
    }

    pub fn named(
        &self,
        kind: GroupKind<'_>,
        namespace: &str,
        name: &str,
    ) -> Option<&Arc<Consulted>> {
        self.by_name(kind, namespace)?.get(name)
    }

    /// The objects of a kind in one namespace, by name.
    pub fn within<'s>(
        &'s self,
        kind: GroupKind<'_>,
        namespace: &str,
    ) -> impl Iterator<Item = &'s Arc<Consulted>> + use<'s> {
        self.by_name(kind, namespace)
            .into_iter()
            .flat_map(BTreeMap::values)
    }

    /// The objects of a cluster-scoped kind, by name.
    pub fn all<'s>(
        &'s self,
        kind: GroupKind<'_>,
    ) -> impl Iterator<Item = &'s Arc<Consulted>> + use<'s> {
        self.within(kind, "")
    }

    /// Whether the dump seems to list a kind in full. One of only the input's own objects says nothing of any others.
    pub fn seems_to_list(&self, kind: GroupKind<'_>) -> bool {
        self.shelf(kind).is_some_and(|shelf| shelf.dumped_only > 0)
    }
}

pub fn parameter_kind(policy: &Value) -> Option<GroupKind<'_>> {
    let written = policy["spec"].get("paramKind")?;
    let (group, _) = split_api_version(written["apiVersion"].text());
    Some(GroupKind::new(group, written["kind"].text()))
}
