//! ServiceAccounts, roles and their bindings.

use k8s_openapi::api::core::v1::ServiceAccount;
use k8s_openapi::api::rbac::v1::{
    ClusterRole, ClusterRoleBinding, PolicyRule, Role, RoleBinding, RoleRef, Subject,
};

use super::build::{Build, unless_empty};
use super::links::FieldLinks;
use super::names::{self, shorten};
use super::stamp::MetadataStamp;
use crate::config::ConfigPlace;

/// A ServiceAccount, to which rules can be granted.
pub struct Account<'a> {
    pub name: String,
    /// The name of its Role and RoleBinding.
    pub role_name: String,
    pub automount_token: Option<bool>,
    pub stamp: &'a MetadataStamp,
    /// The operator or workload that it belongs to.
    pub place: &'a ConfigPlace<'a>,
}

/// A ClusterRole and its binding, with their names not yet shortened.
pub struct ClusterGrant<'g> {
    pub role_name: &'g str,
    pub binding_name: &'g str,
    pub rules: Vec<PolicyRule>,
    pub stamp: &'g MetadataStamp,
}

impl<'a> Account<'a> {
    /// An account that leaves it to its pods whether they get its token.
    pub fn new(name: &str, stamp: &'a MetadataStamp, place: &'a ConfigPlace<'a>) -> Self {
        Self {
            name: shorten(name, names::OBJECT),
            role_name: shorten(name, names::OBJECT),
            automount_token: None,
            stamp,
            place,
        }
    }

    pub fn render(&self, build: &mut Build<'_>) {
        let account = ServiceAccount {
            metadata: build.metadata(self.stamp, &self.name, names::OBJECT),
            automount_service_account_token: self.automount_token,
            ..ServiceAccount::default()
        };
        build.add(&account, self.place.origin());
    }

    /// Renders a Role and a RoleBinding.
    pub fn grant(&self, rules: Vec<PolicyRule>, build: &mut Build<'_>) {
        let written = self.place.at("rules");
        let metadata = build.metadata(self.stamp, &self.role_name, names::OBJECT);
        let role = Role {
            metadata: metadata.clone(),
            rules: unless_empty(rules),
        };
        let mut links = FieldLinks::default();
        links.add("rules", &written);
        build.add(&role, links.into_origin(self.place));

        let binding = RoleBinding {
            metadata,
            role_ref: role_ref("Role", &self.role_name),
            subjects: Some(vec![self.subject(build)]),
        };
        build.add(&binding, written.origin());
    }

    /// Renders a ClusterRole and a ClusterRoleBinding.
    pub fn grant_everywhere(&self, grant: ClusterGrant<'_>, build: &mut Build<'_>) {
        let written = self.place.at("clusterRules");
        let role_name = shorten(grant.role_name, names::OBJECT);
        let role = ClusterRole {
            metadata: grant.stamp.named(&role_name),
            rules: Some(grant.rules),
            aggregation_rule: None,
        };
        let mut links = FieldLinks::default();
        links.add("rules", &written);
        build.add(&role, links.into_origin(self.place));

        let binding_name = shorten(grant.binding_name, names::OBJECT);
        let binding = ClusterRoleBinding {
            metadata: grant.stamp.named(&binding_name),
            role_ref: role_ref("ClusterRole", &role_name),
            subjects: Some(vec![self.subject(build)]),
        };
        build.add(&binding, written.origin());
    }

    pub fn subject(&self, build: &Build<'_>) -> Subject {
        Subject {
            kind: "ServiceAccount".into(),
            name: self.name.clone(),
            namespace: build.namespace.map(str::to_owned),
            api_group: None,
        }
    }
}

pub fn role_ref(kind: &str, name: &str) -> RoleRef {
    RoleRef {
        api_group: "rbac.authorization.k8s.io".into(),
        kind: kind.into(),
        name: name.into(),
    }
}
