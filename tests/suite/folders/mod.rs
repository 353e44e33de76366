//! Folders as inputs: the search, charts, and a repository's settings.

mod charts;
mod search;
mod settings;

use crate::support::Scratch;

pub fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
}

/// A git work tree in which two overlays share a base.
pub fn repository() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(".git/HEAD", "");
    scratch.write("base/kustomization.yaml", "resources: [map.yaml]\n");
    scratch.write("base/map.yaml", config_map("shared"));
    for overlay in ["staging", "production"] {
        scratch.write(
            &format!("{overlay}/kustomization.yaml"),
            "resources: [../base]\n",
        );
    }
    scratch
}

pub const WIDGET: &str =
    "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspec: {size: large}\n";
pub const WIDGET_CRD: &str = "apiVersion: apiextensions.k8s.io/v1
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
          spec: {type: object, properties: {size: {type: integer}}}
";
