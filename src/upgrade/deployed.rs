//! The API versions with which the objects of a dump were deployed. A server gives every object in a current one.

use serde_json::Value;

use super::outdated::Outdated;
use crate::kube::KubeVersion;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// A removed version in kubectl's record of the last manifest, or else in the server's record of an apply.
pub fn outdated_when_applied(live: &Object, target: KubeVersion) -> Option<(Outdated, String)> {
    let find = |api_version: &Value, path: FieldPath| {
        let differs = api_version != live.api_version();
        Outdated::find(api_version.text(), live.kind(), target, || path).filter(|_| differs)
    };
    let recorded = live
        .annotation(LAST_APPLIED)
        .and_then(|record| serde_json::from_str::<Value>(record).ok());
    if let Some(outdated) = recorded.and_then(|manifest| {
        find(
            &manifest["apiVersion"],
            FieldPath::of("metadata.annotations").key(LAST_APPLIED),
        )
    }) {
        return Some((outdated, "the manifest that kubectl last applied".into()));
    }
    let entries = live
        .body()
        .at("metadata.managedFields")
        .items()
        .iter()
        .enumerate();
    entries
        .filter(|(_, entry)| entry["operation"] == "Apply")
        .find_map(|(index, entry)| {
            let path = FieldPath::of("metadata.managedFields")
                .index(index)
                .key("apiVersion");
            let source = format!("the manifest that {} last applied", entry["manager"].text());
            Some((find(&entry["apiVersion"], path)?, source))
        })
}
