//! An ApplicationSet: one Application for each row of its generators.

use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;
use serde_json::{Value, json};

use super::source::{ArgoSource, Repository};
use super::template::{Row, Syntax};
use super::{generators, helm};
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
                read_possible_values(task);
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

/// Reads each file of values that the template may name, so that a change to one is noticed although the rows are not known.
fn read_possible_values(task: &Task<'_>) {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{\{.*?\}\}").expect("the pattern is valid"));
    let sources = ArgoSource::all_of(task.spec().at("template.spec"));
    for source in &sources {
        for written in source
            .spec
            .at("helm.valueFiles")
            .items()
            .iter()
            .map(Value::text)
        {
            let (home, path) = match written
                .strip_prefix('$')
                .and_then(|rest| rest.split_once('/'))
            {
                Some((name, path)) => (
                    sources.iter().find(|other| other.spec["ref"] == name),
                    format!("/{path}"),
                ),
                None => (Some(source), written.to_owned()),
            };
            if let Some(Ok(repository)) =
                home.map(|home| Repository::at(home.url(), task, &source.field))
            {
                let folder = repository.path(
                    &repository.root,
                    &TAG.replace_all(source.spec["path"].text(), "*"),
                );
                helm::read_matches(
                    &repository.path(&folder, &TAG.replace_all(&path, "*")),
                    &repository,
                    task,
                    &source.field,
                )
                .ok();
            }
        }
    }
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
