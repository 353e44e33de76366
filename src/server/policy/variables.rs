//! The variables that the expressions of policies and webhooks have.

use std::sync::{Arc, LazyLock};

use crate::cel::{Declared, Environment, Layout, ListIdentity, Type};
use crate::kube::pattern::Patterns;

/// In the order in which they are declared. A policy's own variables come after them.
#[derive(Clone, Copy)]
pub enum Variable {
    Object,
    OldObject,
    Params,
    Request,
    NamespaceObject,
    Authorizer,
    RequestResource,
}

impl Variable {
    pub const ALL: [Self; 7] = [
        Self::Object,
        Self::OldObject,
        Self::Params,
        Self::Request,
        Self::NamespaceObject,
        Self::Authorizer,
        Self::RequestResource,
    ];

    fn declaration(self) -> (&'static str, Type) {
        match self {
            Self::Object => ("object", Type::Dyn),
            Self::OldObject => ("oldObject", Type::Dyn),
            Self::Params => ("params", Type::Dyn),
            Self::Request => ("request", Type::of(&REQUEST)),
            Self::NamespaceObject => ("namespaceObject", Type::of(&NAMESPACE)),
            Self::Authorizer => ("authorizer", Type::Opaque("Authorizer")),
            Self::RequestResource => ("authorizer.requestResource", Type::Opaque("ResourceCheck")),
        }
    }
}

pub fn environment(has_params: bool) -> Environment {
    let mut environment = Environment::sharing(&Patterns::default());
    for variable in Variable::ALL {
        let (name, declared) = variable.declaration();
        let is_available = has_params || !matches!(variable, Variable::Params);
        environment.declare(name, is_available.then_some(declared));
    }
    environment
}

/// The environment of a message, which may not ask the authorizer.
pub fn without_authorizer(environment: &Environment) -> Environment {
    let mut narrower = environment.clone();
    for variable in [Variable::Authorizer, Variable::RequestResource] {
        narrower.declare(variable.declaration().0, None);
    }
    narrower
}

fn text() -> Arc<Declared> {
    Declared::unsized_as(Layout::Text)
}

fn list_of(item: Arc<Declared>) -> Arc<Declared> {
    Declared::unsized_as(Layout::List(item, ListIdentity::Position))
}

fn map_of(value: Arc<Declared>) -> Arc<Declared> {
    Declared::unsized_as(Layout::Map(value))
}

/// An object with these fields of text, and these others.
fn object(texts: &[&str], others: &[(&str, Arc<Declared>)]) -> Arc<Declared> {
    let texts = texts.iter().map(|name| ((*name).to_owned(), text()));
    let others = others
        .iter()
        .map(|(name, field)| ((*name).to_owned(), Arc::clone(field)));
    Declared::unsized_as(Layout::Object(texts.chain(others).collect()))
}

static REQUEST: LazyLock<Arc<Declared>> = LazyLock::new(|| {
    let kind = object(&["group", "version", "kind"], &[]);
    let resource = object(&["group", "version", "resource"], &[]);
    let user = object(
        &["username", "uid"],
        &[
            ("groups", list_of(text())),
            ("extra", map_of(list_of(text()))),
        ],
    );
    object(
        &[
            "name",
            "namespace",
            "operation",
            "subResource",
            "requestSubResource",
        ],
        &[
            ("kind", Arc::clone(&kind)),
            ("requestKind", kind),
            ("resource", Arc::clone(&resource)),
            ("requestResource", resource),
            ("userInfo", user),
            ("dryRun", Declared::unsized_as(Layout::Bool)),
            ("options", Declared::unsized_as(Layout::Dyn)),
        ],
    )
});

static NAMESPACE: LazyLock<Arc<Declared>> = LazyLock::new(|| {
    let time = || Declared::unsized_as(Layout::DateTime);
    let int = || Declared::unsized_as(Layout::Int);
    let metadata = object(
        &[
            "name",
            "generateName",
            "namespace",
            "UID",
            "resourceVersion",
        ],
        &[
            ("labels", map_of(text())),
            ("annotations", map_of(text())),
            ("finalizers", list_of(text())),
            ("creationTimestamp", time()),
            ("deletionTimestamp", time()),
            ("deletionGracePeriodSeconds", int()),
            ("generation", int()),
        ],
    );
    let condition = object(
        &["status", "type", "message", "reason"],
        &[("lastTransitionTime", time())],
    );
    object(
        &[],
        &[
            ("metadata", metadata),
            ("spec", object(&[], &[("finalizers", list_of(text()))])),
            (
                "status",
                object(&["phase"], &[("conditions", list_of(condition))]),
            ),
        ],
    )
});
