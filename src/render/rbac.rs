//! ServiceAccounts, roles and their bindings.

use k8s_openapi::api::core::v1::ServiceAccount;
use k8s_openapi::api::rbac::v1::{
    ClusterRole, ClusterRoleBinding, PolicyRule, Role, RoleBinding, RoleRef, Subject,
};

use super::build::{Build, Stamp, made_from, unless_empty};
use super::names::{self, shorten};
use crate::config::Place;

/// A rendered ServiceAccount, to which rules can be granted.
pub struct Account<'a> {
    pub name: String,
    stamp: &'a Stamp,
    /// The operator or workload that it belongs to.
    place: &'a Place<'a>,
}

impl<'a> Account<'a> {
    pub fn render(
        name: &str,
        automount_service_account_token: Option<bool>,
        stamp: &'a Stamp,
        place: &'a Place<'a>,
        build: &mut Build<'_>,
    ) -> Self {
        let metadata = build.metadata(stamp, name, names::OBJECT);
        build.add(
            &ServiceAccount {
                metadata,
                automount_service_account_token,
                ..Default::default()
            },
            place.origin(),
        );
        Self {
            name: shorten(name, names::OBJECT),
            stamp,
            place,
        }
    }

    /// A Role and a RoleBinding with the account's own name.
    pub fn grant(&self, rules: Vec<PolicyRule>, build: &mut Build<'_>) {
        let metadata = build.metadata(self.stamp, &self.name, names::OBJECT);
        let role = Role {
            metadata: metadata.clone(),
            rules: unless_empty(rules),
        };
        build.add(&role, made_from(self.place, &[("rules", "rules")]));
        let binding = RoleBinding {
            metadata,
            role_ref: role_ref("Role", &self.name),
            subjects: self.subjects(build),
        };
        build.add(&binding, self.place.at("rules").origin());
    }

    /// A ClusterRole and a ClusterRoleBinding with these names.
    pub fn grant_everywhere(
        &self,
        rules: Vec<PolicyRule>,
        names: [&str; 2],
        stamp: &Stamp,
        build: &mut Build<'_>,
    ) {
        let [role, binding] = names.map(|name| shorten(name, names::OBJECT));
        let cluster_role = ClusterRole {
            metadata: stamp.named(&role),
            rules: Some(rules),
            aggregation_rule: None,
        };
        build.add(
            &cluster_role,
            made_from(self.place, &[("rules", "clusterRules")]),
        );
        let binding = ClusterRoleBinding {
            metadata: stamp.named(&binding),
            role_ref: role_ref("ClusterRole", &role),
            subjects: self.subjects(build),
        };
        build.add(&binding, self.place.at("clusterRules").origin());
    }

    fn subjects(&self, build: &Build<'_>) -> Option<Vec<Subject>> {
        let namespace = build.namespace.map(str::to_owned);
        Some(vec![Subject {
            kind: "ServiceAccount".into(),
            name: self.name.clone(),
            namespace,
            api_group: None,
        }])
    }
}

fn role_ref(kind: &str, name: &str) -> RoleRef {
    RoleRef {
        api_group: "rbac.authorization.k8s.io".into(),
        kind: kind.into(),
        name: name.into(),
    }
}
