//! Bindings of an account to roles that exist already.

use foldhash::HashSet;
use k8s_openapi::api::rbac::v1::{ClusterRoleBinding, RoleBinding};

use crate::config::{BoundRole, ConfigPlace, GrantScope, RoleKind};
use crate::render::build::Build;
use crate::render::codes;
use crate::render::links::FieldLinks;
use crate::render::names::{self, shorten};
use crate::render::rbac::{Account, role_ref};
use crate::render::stamp::MetadataStamp;

/// A binding's role can never change, so its name holds the role's: another role then means another binding.
pub struct Bindings<'b> {
    stamp: &'b MetadataStamp,
    /// Parts that share an account may each ask for the same role.
    rendered: HashSet<BindingName>,
}

#[derive(PartialEq, Eq, Hash)]
struct BindingName {
    scope: GrantScope,
    namespace: Option<String>,
    name: String,
}

impl<'b> Bindings<'b> {
    pub fn new(stamp: &'b MetadataStamp) -> Self {
        Self {
            stamp,
            rendered: HashSet::default(),
        }
    }

    pub fn render(
        &mut self,
        role: &BoundRole,
        account: &Account<'_>,
        place: &ConfigPlace<'_>,
        build: &mut Build<'_>,
    ) {
        let Some(binding) = name_of(role, account, place, build) else {
            return;
        };
        let scope = binding.scope;
        let mut metadata = self.stamp.named(&shorten(&binding.name, names::OBJECT));
        metadata.namespace = binding.namespace.clone();
        if !self.rendered.insert(binding) {
            return;
        }

        let role_ref = role_ref(kind_of(role), &role.name);
        let subjects = Some(vec![account.subject(build)]);
        let mut links = FieldLinks::default();
        links.add("roleRef", place);
        links.add("metadata", place);
        let origin = links.into_origin(place);
        match scope {
            GrantScope::Cluster => build.add(
                &ClusterRoleBinding {
                    metadata,
                    role_ref,
                    subjects,
                },
                origin,
            ),
            GrantScope::Namespace => build.add(
                &RoleBinding {
                    metadata,
                    role_ref,
                    subjects,
                },
                origin,
            ),
        };
    }
}

fn kind_of(role: &BoundRole) -> &'static str {
    match role.kind {
        RoleKind::Role => "Role",
        RoleKind::ClusterRole => "ClusterRole",
    }
}

/// Returns `None` after an error.
fn name_of(
    role: &BoundRole,
    account: &Account<'_>,
    place: &ConfigPlace<'_>,
    build: &mut Build<'_>,
) -> Option<BindingName> {
    let can_be_everywhere = role.kind == RoleKind::ClusterRole && role.namespace.is_none();
    let scope = match role.scope {
        Some(GrantScope::Cluster) if !can_be_everywhere => {
            let message =
                "only a ClusterRole without `namespace` can be granted in the whole cluster";
            return build.refuse(place.at("scope").error(codes::INAPPLICABLE_KEY, message));
        }
        Some(written) => written,
        None if can_be_everywhere => GrantScope::Cluster,
        None => GrantScope::Namespace,
    };

    let kind = kind_of(role).to_lowercase();
    let mut name = format!("{}:{kind}:{}", account.name, role.name);
    // Outside the app's namespace, two installs must not share a binding.
    if scope == GrantScope::Cluster || role.namespace.is_some() {
        let own_namespace = build.require_namespace("this binding", place)?;
        name = format!("{own_namespace}:{name}");
    }
    let namespace = match scope {
        GrantScope::Cluster => None,
        GrantScope::Namespace => role.namespace.as_deref().or(build.namespace),
    };
    Some(BindingName {
        scope,
        namespace: namespace.map(str::to_owned),
        name,
    })
}
