//! A field of the wrong type must not pass for an absent one, since the deployer's CRD would refuse the whole object.

use serde_json::Value;

use super::task::{Step, Task};
use crate::object::{ValueExt, type_name};
use crate::path::FieldPath;

const TEXTS: &str = "path targetNamespace namePrefix nameSuffix releaseName chart.spec.chart chart.spec.version \
    source.path source.chart source.targetRevision source.helm.values destination.namespace templatePatch";
const LISTS: &str = "patches images components postBuild.substituteFrom valuesFrom postRenderers chart.spec.valuesFiles \
    sources source.helm.valueFiles source.helm.parameters source.kustomize.images source.kustomize.patches generators";
const MAPS: &str = "sourceRef postBuild postBuild.substitute commonMetadata values chartRef source source.helm.valuesObject template";

pub fn check(task: &Task<'_>) -> Step<()> {
    require(task, TEXTS, "a string", Value::is_string)?;
    require(task, LISTS, "a list", Value::is_array)?;
    require(task, MAPS, "a map", Value::is_object)
}

fn require(task: &Task<'_>, fields: &str, wanted: &str, has_type: fn(&Value) -> bool) -> Step<()> {
    for field in fields.split_whitespace() {
        let value = task.spec().at(field);
        if !value.is_null() && !has_type(value) {
            return Err(task.fails(
                &FieldPath::of("spec").keys(field),
                format!("expected {wanted}, found {}", type_name(value)),
            ));
        }
    }
    Ok(())
}
