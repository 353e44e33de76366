//! Finds the parameters that a binding gives its policy.

use serde_json::Value;

use super::request::Request;
use crate::kube::GroupKind;
use crate::kube::selector::Selector;
use crate::object::ValueExt;
use crate::schema::Scope;
use crate::server::surroundings::{Consulted, parameter_kind};

pub enum Parameters<'r> {
    /// The policy runs once with each. A null stands for none.
    Each(Vec<&'r Value>),
    /// The binding cannot be used, for this reason.
    Misconfigured(String),
    /// The cluster may have this, and dryrig does not.
    NotAtHand(String),
}

pub fn of<'r>(policy: &Value, binding: &Value, request: &Request<'r>) -> Parameters<'r> {
    let reference = binding.at("spec.paramRef");
    let Some(kind) = parameter_kind(policy).filter(|_| reference.is_object()) else {
        return Parameters::Each(vec![&Value::Null]);
    };
    let surroundings = request.surroundings();
    let stated_namespace = reference["namespace"]
        .as_str()
        .filter(|name| !name.is_empty());
    let is_global = match request.cluster.catalog().scope(kind.group, kind.kind) {
        Some(scope) => scope == Scope::Cluster,
        None => {
            stated_namespace.is_none()
                && (!request.is_namespaced || surroundings.all(kind).next().is_some())
        }
    };
    let namespace = match stated_namespace {
        Some(_) if is_global => {
            return Parameters::Misconfigured(format!(
                "its binding names a namespace, and a {} has none",
                kind.kind
            ));
        }
        Some(namespace) => namespace,
        None if is_global => "",
        None if request.is_namespaced => request.namespace.unwrap_or_default(),
        None => {
            return Parameters::Misconfigured(format!(
                "its binding names no namespace for the {}",
                kind.kind
            ));
        }
    };

    let name = reference["name"].text();
    let found: Vec<&Value> = if name.is_empty() {
        let selector = Selector::from_field(&reference["selector"]);
        let candidates = surroundings
            .within(kind, namespace)
            .map(|candidate| before_request(candidate, kind, request));
        candidates
            .filter(|body| selector.matches(body.at("metadata.labels")))
            .collect()
    } else {
        surroundings
            .named(kind, namespace, name)
            .map(|found| before_request(found, kind, request))
            .into_iter()
            .collect()
    };
    if !found.is_empty() {
        return Parameters::Each(found);
    }
    let sought = match name {
        "" => format!("a {} that its binding selects", kind.kind),
        _ => format!("the {} `{name}`", kind.kind),
    };
    let is_place_known = is_global || !namespace.is_empty();
    if !request.cluster.lists(kind, Some(namespace)) || !is_place_known {
        return Parameters::NotAtHand(sought);
    }
    if reference["parameterNotFoundAction"] == "Allow" {
        return Parameters::Each(Vec::new());
    }
    Parameters::Misconfigured(format!(
        "it needs {sought}, which neither the dump nor the input has"
    ))
}

/// The update of a parameter itself is judged by the value that it replaces.
fn before_request<'r>(
    parameter: &'r Consulted,
    kind: GroupKind<'_>,
    request: &Request<'_>,
) -> &'r Value {
    let namespace = parameter
        .body
        .at("metadata.namespace")
        .as_str()
        .or(request.namespace);
    let is_itself = kind == request.kind
        && parameter.name() == request.object.name()
        && namespace == request.namespace;
    parameter
        .dumped()
        .filter(|_| is_itself)
        .unwrap_or(&parameter.body)
}
