//! Random revisions of one small app.

use serde_json::{Map, Value, json};

use crate::support::dice::Dice;

pub const KINDS: &str = "configmaps,secrets,services,deployments,widgets";

pub const WIDGET_CRD: &str = r#"
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                settings: {type: object, additionalProperties: {type: string}}
                parts:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties: {name: {type: string}, size: {type: integer, default: 1}}
"#;

/// Values that a careless shell script or JSON reader would mangle.
const TEXTS: [&str; 4] = ["plain", "a <b> & \"c\",", "two\nlines\\", "größe ~1/2"];

pub fn revision(dice: &mut Dice) -> Vec<Value> {
    let mut objects = vec![deployment(dice)];
    for make in [config_map, secret, service, widget] {
        if !dice.one_in(4) {
            objects.push(make(dice));
        }
    }
    objects
}

fn object(dice: &mut Dice, api_version: &str, kind: &str) -> Value {
    let mut metadata = json!({"name": "app", "labels": {"app": "shop"}});
    if dice.one_in(2) {
        metadata["labels"]["example.com/tier"] = dice.pick(&["web", "back"]).into();
    }
    if dice.one_in(2) {
        metadata["annotations"] = texts(dice);
    }
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
}

fn texts(dice: &mut Dice) -> Value {
    let mut map = Map::new();
    for key in dice.some_of(&["a", "b", "c.d"]) {
        map.insert(key.into(), dice.pick(&TEXTS).into());
    }
    map.insert("always".into(), dice.pick(&TEXTS).into());
    map.into()
}

fn config_map(dice: &mut Dice) -> Value {
    let mut config_map = object(dice, "v1", "ConfigMap");
    config_map["data"] = texts(dice);
    config_map
}

fn secret(dice: &mut Dice) -> Value {
    let mut secret = object(dice, "v1", "Secret");
    secret["type"] = dice
        .pick(&["Opaque", "Opaque", "Opaque", "example.com/other"])
        .into();
    secret["stringData"] = texts(dice);
    secret
}

fn service(dice: &mut Dice) -> Value {
    let mut service = object(dice, "v1", "Service");
    let mut ports = dice.some_of(&[
        json!({"name": "metrics", "port": 9090}),
        json!({"name": "admin", "port": 81}),
    ]);
    ports.push(json!({"name": "http", "port": 80, "targetPort": dice.pick(&[80, 8080])}));
    service["spec"] = json!({"type": dice.pick(&["ClusterIP", "NodePort"]), "selector": {"app": "shop"}, "ports": ports});
    service
}

fn widget(dice: &mut Dice) -> Value {
    let mut widget = object(dice, "example.com/v1", "Widget");
    let mut parts = dice.some_of(&[
        json!({"name": "left"}),
        json!({"name": "right", "size": 9007199254740993_u64}),
    ]);
    parts.push(json!({"name": "middle", "size": dice.pick(&[2, 3])}));
    widget["spec"] = json!({"parts": parts});
    if dice.one_in(2) {
        widget["spec"]["settings"] = texts(dice);
    }
    widget
}

fn deployment(dice: &mut Dice) -> Value {
    let mut main = json!({"name": "main", "image": dice.pick(&["web:latest", "web:1", "web:2"])});
    let mut variables = Vec::new();
    for name in dice.some_of(&["A", "B", "C"]) {
        variables.push(json!({"name": name, "value": dice.pick(&TEXTS)}));
    }
    if !variables.is_empty() {
        main["env"] = variables.into();
    }
    if dice.one_in(2) {
        main["livenessProbe"] = json!({"httpGet": {"port": 80}});
    }
    let mut containers = vec![main];
    if dice.one_in(2) {
        containers.push(json!({"name": "proxy", "image": dice.pick(&["proxy", "proxy:1"])}));
    }
    // Another selector needs a replace.
    let labels = json!({"app": dice.pick(&["web", "web", "web", "web", "web", "www"])});
    let mut deployment = object(dice, "apps/v1", "Deployment");
    deployment["spec"] = json!({
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": {"containers": containers}},
    });
    if dice.one_in(2) {
        deployment["spec"]["replicas"] = dice.pick(&[2, 3]).into();
    }
    deployment
}
