//! The pods, workloads and Services that will exist, and how far the absence of one says anything.

use foldhash::{HashMap, HashSet};

use super::label_index::{LabelIndex, Labelled};
use super::whereabouts::Whereabouts;
use super::{needs, pod_makers};
use crate::kube::RBAC_GROUP;
use crate::object::{Identity, Object};
use crate::schema::{Scope, pods};
use crate::server::Cluster;

#[derive(PartialEq, Eq, Hash)]
struct PlacedName<'o> {
    name: &'o str,
    whereabouts: Whereabouts<'o>,
}

/// Objects by their names. A name has one object of each kind in a namespace, and the index keeps the first.
#[derive(Default)]
pub struct NameIndex<'o>(HashMap<PlacedName<'o>, Vec<&'o Object>>);

impl<'o> NameIndex<'o> {
    fn add(&mut self, object: &'o Object, home: Whereabouts<'o>) {
        let name = object.name();
        for whereabouts in [home, Whereabouts::Anywhere] {
            let namesakes = self.0.entry(PlacedName { name, whereabouts }).or_default();
            if namesakes.iter().all(|other| other.kind() != object.kind()) {
                namesakes.push(object);
            }
        }
    }

    /// The objects that this name may mean in a namespace.
    pub fn named(&self, name: &'o str, namespace: Whereabouts<'o>) -> Vec<&'o Object> {
        let mut found = Vec::new();
        for whereabouts in namespace.reach() {
            if let Some(namesakes) = self.0.get(&PlacedName { name, whereabouts }) {
                found.extend(namesakes);
            }
        }
        found
    }
}

/// What the input and the live cluster hold together.
pub struct Inventory<'o> {
    pub cluster: &'o Cluster<'o>,
    pub pods: LabelIndex<'o>,
    pub workloads: NameIndex<'o>,
    pub services: NameIndex<'o>,
    pub service_labels: LabelIndex<'o>,
    /// Whether some program may give pods further labels while they run.
    pub pods_may_gain_labels: bool,
    /// Where a program may make further pods and Services.
    operated: HashSet<Whereabouts<'o>>,
}

impl<'o> Inventory<'o> {
    pub fn new(input: &[&'o Object], cluster: &'o Cluster<'o>) -> Self {
        let mut inventory = Self {
            cluster,
            pods: LabelIndex::default(),
            workloads: NameIndex::default(),
            services: NameIndex::default(),
            service_labels: LabelIndex::default(),
            pods_may_gain_labels: false,
            operated: HashSet::default(),
        };
        let objects = future_objects(input, cluster);
        for object in &objects {
            inventory.add(object);
        }
        inventory.add_idle_accounts(&objects);
        inventory
    }

    fn add(&mut self, object: &'o Object) {
        let home = self.home_of(object);
        if let Some(workload) = pods::workload(object) {
            let holder = object.view().at(workload.template);
            self.pods.add(Labelled { object, holder }, home);
            self.workloads.add(object, home);
        } else if object.is("", "Service") {
            let holder = object.view();
            self.service_labels.add(Labelled { object, holder }, home);
            self.services.add(object, home);
        } else if pod_makers::may_make_pods(object) {
            let scope = self.cluster.catalog().scope(object.group(), object.kind());
            // A resource that has no namespace may stand for pods in any.
            let has_namespace = match scope {
                Some(scope) => scope == Scope::Namespaced,
                None => object.namespace().is_some(),
            };
            self.mark_operated(if has_namespace {
                home
            } else {
                Whereabouts::Unstated
            });
        } else if object.group() == RBAC_GROUP {
            self.pods_may_gain_labels =
                self.pods_may_gain_labels || pod_makers::LABELLING_PODS.is_granted_by(object);
        }
    }

    /// An account that no pod uses is meant for pods that some program starts later, if any program may.
    fn add_idle_accounts(&mut self, objects: &[&'o Object]) {
        let mut roles = objects.iter().filter(|object| object.group() == RBAC_GROUP);
        if !roles.any(|role| pod_makers::STARTING_PODS.is_granted_by(role)) {
            return;
        }
        let used: HashSet<&str> = objects
            .iter()
            .filter_map(|object| needs::service_account(object))
            .map(|account| account.name)
            .collect();
        for account in objects
            .iter()
            .filter(|object| object.is("", "ServiceAccount"))
        {
            if account.name() != "default" && !used.contains(account.name()) {
                self.mark_operated(self.home_of(account));
            }
        }
    }

    fn mark_operated(&mut self, namespace: Whereabouts<'o>) {
        self.operated.extend([namespace, Whereabouts::Anywhere]);
    }

    pub fn home_of(&self, object: &'o Object) -> Whereabouts<'o> {
        Whereabouts::of(object, self.cluster)
    }

    /// Whether any of a namespace's workloads are at hand. If none is, they are in files that were not given.
    pub fn has_workloads_of(&self, namespace: Whereabouts<'o>) -> bool {
        self.pods.has_any_in(namespace)
    }

    /// Whether a pod or Service that is not at hand can be taken not to exist in this namespace.
    pub fn is_complete_for(&self, namespace: Whereabouts<'o>) -> bool {
        let is_platforms = matches!(namespace, Whereabouts::Namespace(name) if pod_makers::is_platform_namespace(name));
        let is_operated = namespace
            .reach()
            .any(|place| self.operated.contains(&place));
        self.has_workloads_of(namespace) && !is_platforms && !is_operated
    }
}

/// An object of the input takes the place of its live counterpart, whose labels and ports will be gone.
fn future_objects<'o>(input: &[&'o Object], cluster: &Cluster<'o>) -> Vec<&'o Object> {
    let mut objects: Vec<&Object> = input.to_vec();
    if !cluster.live().is_empty() {
        let replaced: HashSet<Identity> = input
            .iter()
            .map(|object| cluster.identity(object))
            .collect();
        let live = cluster.live().iter();
        objects.extend(live.filter(|object| !replaced.contains(&cluster.identity(object))));
    }
    objects
}
