//! Divides objects among Apps: one for each namespace in which pods run.

use indexmap::IndexMap;

use super::{codes, controller, naming};
use crate::diagnostic::Diagnostics;
use crate::object::Object;
use crate::path::FieldPath;
use crate::schema::{Catalog, Scope};

/// The objects that one App is to render.
pub struct AppObjects<'o> {
    pub name: String,
    pub namespace: Option<&'o str>,
    pub objects: Vec<&'o Object>,
}

impl<'o> AppObjects<'o> {
    /// The controllers that could become parts.
    pub fn workloads(&self) -> Vec<&'o Object> {
        let is_own = |object: &&Object| object.namespace() == self.namespace;
        let objects = self.objects.iter().copied().filter(is_own);
        objects
            .filter(|object| controller::is_workload(object))
            .collect()
    }
}

/// The first App is the main one. It also gets the cluster's objects, and those of namespaces with no App of their own.
pub fn divide<'o>(
    objects: &'o [Object],
    name: Option<&str>,
    catalog: &Catalog<'_>,
    diagnostics: &mut Diagnostics,
) -> Vec<AppObjects<'o>> {
    let is_namespaced = |object: &Object| {
        object.namespace().is_some()
            || catalog.scope(object.group(), object.kind()) == Some(Scope::Namespaced)
    };
    let mut by_namespace: IndexMap<Option<&str>, Vec<&Object>> = IndexMap::new();
    let mut others = Vec::new();
    for object in objects {
        if is_namespaced(object) {
            by_namespace
                .entry(object.namespace())
                .or_default()
                .push(object);
        } else {
            others.push(object);
        }
    }
    if by_namespace.len() > 1
        && let Some(homeless) = by_namespace.get(&None)
    {
        let message = "this object names no namespace, while others do";
        let name = FieldPath::of("metadata.name");
        let warning = homeless[0].warning(codes::MIXED_NAMESPACES, &name, message);
        diagnostics.push(
            warning.with_help("pass `--namespace`, or such objects become an App of their own"),
        );
    }

    let mut groups = Vec::new();
    for (namespace, objects) in by_namespace {
        groups.push(AppObjects {
            name: String::new(),
            namespace,
            objects,
        });
    }
    groups.sort_by_cached_key(|group| {
        std::cmp::Reverse((group.workloads().len(), group.objects.len()))
    });

    let mut apps: Vec<AppObjects<'o>> = Vec::new();
    for group in groups {
        if apps.is_empty() || group.namespace.is_none() || !group.workloads().is_empty() {
            apps.push(group);
        } else {
            others.extend(group.objects);
        }
    }
    if apps.is_empty() {
        apps.push(AppObjects {
            name: String::new(),
            namespace: None,
            objects: Vec::new(),
        });
    }
    apps[0].objects.extend(others);
    for app in &mut apps {
        app.name = match name {
            Some(name) => name.to_owned(),
            None => naming::app_name(&app.workloads(), &app.objects, app.namespace),
        };
    }
    apps
}
