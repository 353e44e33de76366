//! The cluster as admission will find it while an input is being deployed.

use crate::diagnostic::Diagnostic;
use crate::drift::Update;
use crate::ecosystem::sops;
use crate::object::Object;
use crate::schema::Scope;
use crate::server::admission_codes::UNCHECKED_WITHOUT_OBJECT;
use crate::server::{Cluster, is_consulted};

/// Objects that name no namespace go to the dump's, if it has just one, as they do in `diff`.
pub fn with_assumed_namespace<'c>(cluster: &'c Cluster<'c>) -> Cluster<'c> {
    let mut dumped = cluster.live_namespaces();
    let only = dumped.next().filter(|_| dumped.next().is_none());
    let recorded = cluster
        .listing()
        .and_then(|listing| listing.namespace.as_deref());
    cluster
        .clone()
        .in_namespace(cluster.namespace().or(recorded).or(only))
}

/// The warning for an object that cannot be looked for in the dump, since nothing says where it goes.
pub fn unplaced(object: &Object, cluster: &Cluster<'_>) -> Option<Diagnostic> {
    let is_unplaced = object.namespace().or(cluster.namespace()).is_none()
        && cluster.live_namespaces().next().is_some()
        && cluster.catalog().scope(object.group(), object.kind()) == Some(Scope::Namespaced);
    let message = "it names no namespace and the dump has several, so it was judged as a new object in none of them";
    is_unplaced.then(|| {
        Diagnostic::warning(UNCHECKED_WITHOUT_OBJECT, message).with_help("say which with -n")
    })
}

/// The cluster with the namespaces, limits, quotas, classes and policies of an input in force.
pub fn with_admission_of<'c>(input: &[&Object], cluster: &Cluster<'c>) -> Cluster<'c> {
    // Nothing can be read from ciphertext.
    let readable = input
        .iter()
        .copied()
        .filter(|manifest| !sops::is_encrypted(manifest));
    let mut deployed: Vec<&Object> = readable.collect();
    let mut merged = Vec::new();
    for (position, manifest) in deployed.iter().enumerate() {
        if let Some(object) = merged_if_consulted(manifest, cluster) {
            merged.push((position, object));
        }
    }
    for (position, object) in &merged {
        deployed[*position] = object;
    }
    cluster.with_admission_of(&deployed)
}

/// A live Namespace keeps the labels that others have given it.
fn merged_if_consulted(manifest: &Object, cluster: &Cluster<'_>) -> Option<Object> {
    if !is_consulted(manifest) {
        return None;
    }
    let live = cluster.live_counterpart(manifest)?.opened();
    Some(Update::of(&manifest.opened(), &live, cluster)?.merged)
}
