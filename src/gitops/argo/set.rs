//! An ApplicationSet: one Application for each row of its generators.

use foldhash::HashSet;
use serde_json::{Value, json};

use super::generators;
use super::template::{Row, Syntax};
use crate::gitops::task::{Step, Stop, Task};
use crate::gitops::values;
use crate::merge::merge_patch;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;

const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

pub fn application_set(task: &mut Task<'_>) -> Step<Vec<Object>> {
    let spec = task.spec();
    let syntax = Syntax::of(spec);
    task.findings.placement.keeps_objects = matches!(
        spec.at("syncPolicy.applicationsSync").text(),
        "create-only" | "create-update"
    );
    let mut applications = Vec::new();
    let mut names = HashSet::default();
    for (index, generator) in spec["generators"].items().iter().enumerate() {
        let field = FieldPath::of("spec.generators").index(index);
        let rows = match generators::rows(generator, syntax, task, &field) {
            // The other generators' Applications do not depend on this one.
            Err(Stop::Gap(warning)) => {
                task.findings.messages.push(warning);
                task.findings.placement.lacks_objects = true;
                continue;
            }
            rows => rows?,
        };
        let mut template = spec["template"].clone();
        if let Some((_, settings)) = generators::kind_of(generator) {
            override_with_filled(&mut template, &settings["template"]);
        }
        for row in rows {
            let application = application(&template, &row, syntax, task)?;
            if !names.insert(application.name().to_owned()) {
                let cause = format!("two Applications get the name `{}`", application.name());
                return Err(task.fails(&FieldPath::of("spec.template.metadata.name"), cause));
            }
            applications.push(application);
        }
    }
    Ok(applications)
}

/// A generator's template must have the required fields too, so its empty ones override nothing.
fn override_with_filled(template: &mut Value, own: &Value) {
    match (template, own) {
        (Value::Object(map), Value::Object(own)) => {
            for (key, value) in own.iter().filter(|(_, value)| !value.is_zero()) {
                override_with_filled(map.entry(key).or_insert(Value::Null), value);
            }
        }
        (template, own) if !own.is_zero() => template.clone_from(own),
        _ => {}
    }
}

fn application(template: &Value, row: &Row, syntax: Syntax, task: &Task<'_>) -> Step<Object> {
    let field = FieldPath::of("spec.template");
    let rendered = syntax.render(template, row, task, &field)?;
    let mut body = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": rendered["metadata"],
        "spec": rendered["spec"],
    });
    if let Some(patch) = task.spec()["templatePatch"].as_str() {
        let field = FieldPath::of("spec.templatePatch");
        let patch = values::parse_map(syntax.render_text(patch, row, task, &field)?);
        let mut patch = patch.map_err(|cause| {
            task.fails(
                &field,
                format!("what this renders to cannot be read: {cause}"),
            )
        })?;
        patch.take_at("spec.project");
        merge_patch(&mut body, &patch);
    }
    let Some(metadata) = body
        .map_at("metadata")
        .filter(|metadata| metadata.contains_key("name"))
    else {
        return Err(task.fails(&field, "the template needs a `metadata.name`"));
    };
    metadata.insert("namespace".into(), task.namespace().into());
    if task.spec().at("syncPolicy.preserveResourcesOnDeletion") != true {
        metadata.entry("finalizers").or_insert(json!([FINALIZER]));
    }
    Ok(Object::new(body, task.origin_of(&field)))
}
