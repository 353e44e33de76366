//! Which fields the deployer is to own once a step has run.

use serde_json::{Value, json};

use crate::ecosystem::{kubectl, managers};
use crate::merge::{self, FieldSet};
use crate::object::Object;
use crate::schema::Shape;

/// The part of `stored` that the manifest sets, with what these field trees hold.
///
/// Applying that changes no value, not even one that an ignore rule or an autoscaler holds.
pub fn owned_part(stored: &Value, manifest: &Value, inherited: &[&Value], shape: &Shape) -> Value {
    let mut implied = json!({"apiVersion": "", "kind": "", "metadata": {"name": ""}});
    if kubectl::record_in(stored).is_some() {
        implied["metadata"]["annotations"][kubectl::LAST_APPLIED] = "".into();
    }
    // A Secret's `stringData` is stored as `data`.
    if stored["kind"] == "Secret" && manifest["stringData"].is_object() {
        implied["data"] = manifest["stringData"].clone();
    }
    let implied_tree = FieldSet::tree_of(&implied, shape);
    let manifest_tree = FieldSet::tree_of(manifest, shape);
    let mut trees = vec![&implied_tree, &manifest_tree];
    trees.extend(inherited);
    merge::extract(stored, &trees.into_iter().collect(), shape)
}

/// The field trees from which the deployer's apply would remove whatever it does not send.
///
/// They are its own, and those of whoever wrote kubectl's record, which kubectl hands to a server-side applier. A step
/// that rewrites the record takes it from that manager first, so that the defaults it holds do not pass to the deployer.
pub fn inherited_trees<'o>(live: &'o Object, after: &Value, deployer: &str) -> Vec<&'o Value> {
    let record_stays = kubectl::record_in(live.body()) == kubectl::record_in(after);
    let mut trees = Vec::new();
    for entry in managers::entries(live) {
        let is_deployers = entry["manager"] == deployer
            && entry["operation"] == "Apply"
            && entry["subresource"].is_null();
        let fields = FieldSet::from_iter([&entry["fieldsV1"]]);
        let record = fields
            .field("metadata")
            .field("annotations")
            .field(kubectl::LAST_APPLIED);
        let wrote_record = entry["operation"] == "Update" && !record.is_empty();
        if is_deployers || (wrote_record && record_stays) {
            trees.push(&entry["fieldsV1"]);
        }
    }
    trees
}
