//! The namespace of objects that name none, where the user has not given one either.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::codes;
use super::comparison::Comparison;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::kube::GroupKind;
use crate::object::Object;
use crate::path::FieldPath;
use crate::schema::Scope;
use crate::server::Cluster;

const HELP: &str = "say which with -n";

/// The namespace that the dump was taken for, or its only one.
pub fn assume<'o>(
    comparison: Comparison<'o>,
    cluster: &Cluster<'o>,
    diagnostics: &mut Diagnostics,
) -> Result<&'o str, Failed> {
    if let Some(recorded) = cluster
        .listing()
        .and_then(|listing| listing.namespace.as_deref())
    {
        return Ok(recorded);
    }
    let live = cluster.live();
    let dumped: BTreeSet<&str> = live.iter().filter_map(Object::namespace).collect();
    let in_namespaces = live.iter().filter(|object| object.namespace().is_some());
    let namespaced_kinds: HashSet<GroupKind<'_>> = in_namespaces.map(GroupKind::of).collect();
    let needs_namespace = |object: &&Object| {
        let is_namespaced = match cluster.catalog().scope(object.group(), object.kind()) {
            Some(scope) => scope == Scope::Namespaced,
            None => namespaced_kinds.contains(&GroupKind::of(object)),
        };
        is_namespaced && object.namespace().is_none()
    };
    let mut manifests = comparison
        .desired
        .iter()
        .chain(comparison.previous.unwrap_or_default());
    let first_unplaced = manifests.find(needs_namespace);
    let metadata = FieldPath::of("metadata");

    if dumped.len() > 1 {
        let problem = match first_unplaced {
            Some(object) => {
                let message = "this object names no namespace, and the dump holds several";
                object.error(codes::NAMESPACE_AMBIGUOUS, &metadata, message)
            }
            None if comparison.desired.is_empty() && comparison.selector.is_some() => {
                Diagnostic::error(
                    codes::NAMESPACE_AMBIGUOUS,
                    "the dump holds several namespaces",
                )
            }
            None => return Ok("default"),
        };
        return Err(diagnostics.fail(problem.with_help(HELP)));
    }
    let namespace = dumped.first().copied();
    if let Some(object) = first_unplaced
        && (namespace.is_none()
            || !holds_any(live, comparison.desired.iter().filter(needs_namespace)))
    {
        let message = match namespace {
            Some(namespace) => {
                format!("this object names no namespace, so the dump's `{namespace}` is assumed")
            }
            None => "neither this object nor the dump names a namespace, so `default` is assumed"
                .to_owned(),
        };
        diagnostics.push(
            object
                .warning(codes::NAMESPACE_ASSUMED, &metadata, message)
                .with_help(HELP),
        );
    }
    Ok(namespace.unwrap_or("default"))
}

/// A dump that holds one of the objects by kind and name is plainly of the right namespace.
fn holds_any<'o>(live: &[Object], mut objects: impl Iterator<Item = &'o Object>) -> bool {
    let names: HashSet<(&str, &str)> = live
        .iter()
        .map(|object| (object.kind(), object.name()))
        .collect();
    objects.any(|object| names.contains(&(object.kind(), object.name())))
}
