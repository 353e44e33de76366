//! What editors are told about the layers.

use serde_json::{Value, json};

use crate::support::{dryrig, items_of};

/// The definition that a property refers to first.
fn definition_of<'s>(schema: &'s Value, property: &'s Value) -> &'s Value {
    if let Some(target) = property["$ref"].as_str() {
        return schema
            .pointer(&target[1..])
            .expect("the reference has a target");
    }
    let members = property.get("anyOf").or(property.get("allOf"));
    definition_of(schema, &members.unwrap()[0])
}

#[test]
fn in_an_environment_any_key_may_be_left_out_or_be_null() {
    let schema = dryrig(&["schema"], "").exits(0).json();
    let environment = &schema["definitions"]["Environment"];
    let spec = definition_of(&schema, &environment["properties"]["spec"]);
    assert_eq!(spec["properties"].get("environments"), None);

    let workload = definition_of(&schema, &spec["properties"]["workload"]);
    assert_eq!(workload.get("required"), None);
    let containers = &workload["properties"]["containers"];
    assert_eq!(containers["type"], json!(["array", "null"]));
    let container = definition_of(&schema, &containers["items"]);
    assert!(items_of(&container["properties"]["$patch"]["enum"]).contains(&json!("delete")));

    // A list that is replaced as a whole needs whole items.
    let rule = definition_of(&schema, &workload["properties"]["rules"]["items"]);
    assert_eq!(rule["required"], json!(["verbs"]));
}

#[test]
fn only_with_layers_may_the_operator_lack_an_image() {
    let schema = dryrig(&["schema"], "").exits(0).json();
    let [whole, layered] = items_of(&schema["properties"]["spec"]["anyOf"]) else {
        panic!("a spec has two forms");
    };
    let operator_in = |spec| {
        let spec = definition_of(&schema, spec);
        definition_of(&schema, &spec["properties"]["operator"])
    };
    assert_eq!(operator_in(whole)["required"], json!(["image"]));
    assert_eq!(operator_in(&layered["allOf"][0]).get("required"), None);
    assert_eq!(layered["anyOf"][0]["required"], json!(["defaults"]));
}
