//! What other managers do to an object.

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::dice::Dice;

/// Adds something of its own to the object. The editor's name is in the key or the name of all that it adds.
pub fn add_something(cluster: &Cluster, dice: &mut Dice, object: &Value, editor: &str) {
    let own = json!({editor: "bWluZQ"});
    let mut choices = vec![
        json!({"metadata": {"labels": own}}),
        json!({"metadata": {"annotations": own}}),
    ];
    let in_pod =
        |container: Value| json!({"spec": {"template": {"spec": {"containers": [container]}}}});
    match object["kind"].as_str().unwrap() {
        "ConfigMap" | "Secret" => choices.push(json!({"data": {editor: "bWluZQ=="}})),
        "Widget" => {
            choices.push(json!({"spec": {"settings": own}}));
            choices.push(json!({"spec": {"parts": [{"name": editor}]}}));
        }
        "Deployment" => {
            choices.push(in_pod(json!({"name": editor, "image": "agent:1"})));
            choices.push(in_pod(
                json!({"name": "main", "env": [{"name": editor, "value": "1"}]}),
            ));
        }
        _ => {}
    }
    let fields = dice.pick(&choices);
    // A custom resource takes no patch that merges lists.
    if object["kind"] == "Widget" || dice.one_in(2) {
        apply(cluster, object, fields, editor);
    } else {
        patch(cluster, object, &fields, editor);
    }
}

/// Takes a field that every revision of the app sets: it writes another value, or it applies the very same one.
pub fn take_a_field(cluster: &Cluster, dice: &mut Dice, object: &Value, editor: &str) {
    let keeps_value = dice.one_in(2);
    let value = |pointer: &str, other: Value| {
        if keeps_value {
            object.pointer(pointer).unwrap().clone()
        } else {
            other
        }
    };
    let item_of = |list: &str, name: &str| {
        let items = object.pointer(list).unwrap().as_array().unwrap();
        format!(
            "{list}/{}",
            items.iter().position(|item| item["name"] == name).unwrap()
        )
    };
    let fields = match object["kind"].as_str().unwrap() {
        "Deployment" => {
            let image = value(
                &(item_of("/spec/template/spec/containers", "main") + "/image"),
                json!("web:9"),
            );
            json!({"spec": {"template": {"spec": {"containers": [{"name": "main", "image": image}]}}}})
        }
        "Service" => {
            let target = value(&(item_of("/spec/ports", "http") + "/targetPort"), json!(9));
            json!({"spec": {"ports": [{"port": 80, "protocol": "TCP", "targetPort": target}]}})
        }
        "Widget" => {
            let size = value(&(item_of("/spec/parts", "middle") + "/size"), json!(9));
            json!({"spec": {"parts": [{"name": "middle", "size": size}]}})
        }
        _ => json!({"data": {"always": value("/data/always", json!("dGhlaXJz"))}}),
    };
    apply(cluster, object, fields, editor);
}

fn apply(cluster: &Cluster, object: &Value, mut fields: Value, editor: &str) {
    fields["apiVersion"] = object["apiVersion"].clone();
    fields["kind"] = object["kind"].clone();
    fields["metadata"]["name"] = object["metadata"]["name"].clone();
    fields["metadata"]["namespace"] = object["metadata"]["namespace"].clone();
    let group = if object["apiVersion"] == "v1" {
        "api"
    } else {
        "apis"
    };
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let path = format!(
        "/{group}/{}/namespaces/{}/{}s/{}?force=true&fieldManager={editor}",
        text(&object["apiVersion"]),
        text(&object["metadata"]["namespace"]),
        text(&object["kind"]).to_lowercase(),
        text(&object["metadata"]["name"]),
    );
    cluster.apply_as_controller(&path, &fields);
}

fn patch(cluster: &Cluster, object: &Value, fields: &Value, editor: &str) {
    let args = [
        "patch",
        "-f",
        "-",
        "--field-manager",
        editor,
        "-p",
        &fields.to_string(),
    ];
    cluster.kubectl(&args, object.to_string()).exits(0);
}
