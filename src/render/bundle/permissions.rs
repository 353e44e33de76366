//! The accounts, roles and bindings that a bundle's `permissions` and `clusterPermissions` stand for.

use foldhash::HashSet;
use serde_json::{Value, json};

use super::csv::{INSTALL, Permission};
use super::installation::Installation;
use super::names;
use super::watch::Watched;
use crate::config::ConfigPlace;
use crate::kube::RBAC_GROUP;
use crate::object::{Map, Object, ValueExt};
use crate::render::links::FieldLinks;

const RBAC_API: &str = "rbac.authorization.k8s.io/v1";
/// The fields that Go writes after a rule's `verbs`, in its order, unless they are empty.
const OPTIONAL_RULE_FIELDS: [&str; 4] =
    ["apiGroups", "resources", "resourceNames", "nonResourceURLs"];

pub fn objects(installation: &Installation<'_>) -> Vec<Object> {
    let spec = &installation.csv.spec.install.spec;
    let place = installation.root.at(INSTALL);
    let mut grants = Vec::new();
    for (entry, place) in place
        .at("clusterPermissions")
        .each(&spec.cluster_permissions)
    {
        grants.push(Grant::of(entry, place));
    }
    for (entry, place) in place.at("permissions").each(&spec.permissions) {
        let grant = Grant::of(entry, place);
        match &installation.watched {
            Watched::All => grants.push(grant.with_sight_of_namespaces()),
            Watched::Only(namespaces) => {
                grants.extend(namespaces.iter().map(|namespace| grant.within(namespace)));
            }
        }
    }

    let mut objects = accounts(&grants, installation);
    let mut rendered = HashSet::default();
    for grant in &grants {
        let name = names::of_role(
            &installation.csv.metadata.name,
            grant.entry.account(),
            &grant.as_go_has_it(),
        );
        // An entry that is written twice has one name.
        if rendered.insert((grant.namespace, name.clone())) {
            objects.push(grant.role(&name));
            objects.push(grant.binding(&name, installation.namespace));
        }
    }
    objects
}

/// One for each name, unless Kubernetes or one of the bundle's manifests makes it.
fn accounts(grants: &[Grant<'_>], installation: &Installation<'_>) -> Vec<Object> {
    let manifests = installation.contents.manifests.iter();
    let written = manifests.filter(|object| object.is("", "ServiceAccount"));
    let mut taken: HashSet<&str> = written.map(Object::name).collect();
    taken.insert(Permission::DEFAULT_ACCOUNT);

    let mut accounts = Vec::new();
    for grant in grants {
        let name = grant.entry.account();
        if !taken.insert(name) {
            continue;
        }
        let body = json!({
            "apiVersion": "v1",
            "kind": "ServiceAccount",
            "metadata": {"name": name, "namespace": installation.namespace},
        });
        accounts.push(Object::new(
            body,
            grant.place.at("serviceAccountName").origin(),
        ));
    }
    accounts
}

/// One entry's rules, in one namespace or in all.
#[derive(Clone)]
struct Grant<'g> {
    entry: &'g Permission,
    place: ConfigPlace<'g>,
    rules: Option<Vec<Value>>,
    namespace: Option<&'g str>,
}

impl<'g> Grant<'g> {
    fn of(entry: &'g Permission, place: ConfigPlace<'g>) -> Self {
        Self {
            entry,
            place,
            rules: entry.rules.clone(),
            namespace: None,
        }
    }

    fn within(&self, namespace: &'g str) -> Self {
        Self {
            namespace: Some(namespace),
            ..self.clone()
        }
    }

    /// An operator that watches all namespaces may also see which there are.
    fn with_sight_of_namespaces(mut self) -> Self {
        self.rules.get_or_insert_default().push(json!({
            "apiGroups": [""],
            "resources": ["namespaces"],
            "verbs": ["get", "list", "watch"],
        }));
        self
    }

    /// The entry as Go's types hold it, which is what its name is a hash of.
    fn as_go_has_it(&self) -> Value {
        let rules: Option<Vec<Map>> = self
            .rules
            .as_ref()
            .map(|rules| rules.iter().map(rule_as_go_has_it).collect());
        json!({"serviceAccountName": self.entry.service_account_name, "rules": rules})
    }

    fn role_kind(&self) -> &'static str {
        match self.namespace {
            Some(_) => "Role",
            None => "ClusterRole",
        }
    }

    fn metadata(&self, name: &str) -> Value {
        match self.namespace {
            Some(namespace) => json!({"name": name, "namespace": namespace}),
            None => json!({"name": name}),
        }
    }

    fn role(&self, name: &str) -> Object {
        let mut body = json!({
            "apiVersion": RBAC_API,
            "kind": self.role_kind(),
            "metadata": self.metadata(name),
        });
        if let Some(rules) = &self.rules {
            body["rules"] = json!(rules);
        }
        let mut links = FieldLinks::default();
        links.add("rules", &self.place.at("rules"));
        Object::new(body, links.into_origin(&self.place))
    }

    fn binding(&self, name: &str, account_namespace: &str) -> Object {
        let body = json!({
            "apiVersion": RBAC_API,
            "kind": format!("{}Binding", self.role_kind()),
            "metadata": self.metadata(name),
            "roleRef": {"apiGroup": RBAC_GROUP, "kind": self.role_kind(), "name": name},
            "subjects": [
                {"kind": "ServiceAccount", "name": self.entry.account(), "namespace": account_namespace},
            ],
        });
        Object::new(body, self.place.at("serviceAccountName").origin())
    }
}

fn rule_as_go_has_it(rule: &Value) -> Map {
    let mut fields = Map::new();
    fields.insert("verbs".into(), rule["verbs"].clone());
    for key in OPTIONAL_RULE_FIELDS {
        // Go reads a null among strings as an empty one.
        let words: Vec<&str> = rule[key].items().iter().map(Value::text).collect();
        if !words.is_empty() {
            fields.insert(key.into(), words.into());
        }
    }
    fields
}
