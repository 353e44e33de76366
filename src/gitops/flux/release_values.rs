//! The values of a HelmRelease. It follows `chartutil/values.go` of fluxcd/pkg.

use serde_json::{Value, json};

use crate::ecosystem::{secret_data, sops};
use crate::gitops::task::{Step, Task, filled};
use crate::gitops::values::{self, Assignment};
use crate::object::ValueExt;
use crate::path::FieldPath;

pub fn of_release(task: &mut Task<'_>) -> Step<Value> {
    let spec = task.spec();
    let mut inline = if spec["values"].is_object() {
        spec["values"].clone()
    } else {
        json!({})
    };
    let mut result = json!({});
    for (index, reference) in spec["valuesFrom"].items().iter().enumerate() {
        let field = FieldPath::of("spec.valuesFrom").index(index);
        let Some(text) = referenced_text(reference, task, &field)? else {
            continue;
        };
        let mut secret_values = Vec::new();
        if let Some(target) = filled(&reference["targetPath"]) {
            let assignments = assignments_to(target, &text, reference["literal"] == true);
            for assignment in assignments.map_err(|cause| {
                task.fails(&field, format!("Helm cannot set this value: {cause}"))
            })? {
                assign(&assignment, &mut result, &mut inline);
                secret_values.push(assignment.value);
            }
        } else {
            let more = values::parse_map(text).map_err(|cause| {
                task.fails(&field, format!("these values cannot be read: {cause}"))
            })?;
            values::merge(&mut result, &more);
            secret_values.push(more);
        }
        if reference["kind"] == "Secret" {
            collect_texts(
                &secret_values.into(),
                &mut task.findings.placement.secret_texts,
            );
        }
    }
    values::merge(&mut result, &inline);
    Ok(result)
}

/// `None` if it is optional and absent.
fn referenced_text(
    reference: &Value,
    task: &mut Task<'_>,
    field: &FieldPath,
) -> Step<Option<String>> {
    const HELP: &str = "give an object of that name with --stand-in FILE";
    let (kind, name) = (reference["kind"].text(), reference["name"].text());
    let key = filled(&reference["valuesKey"]).unwrap_or("values.yaml");
    let described = format!("the {kind} `{}/{name}`", task.namespace());
    let object = task.find(kind, task.namespace(), name);
    match object.map(|object| secret_data::texts(object.body()).remove(key)) {
        Some(Some(text)) if sops::has_ciphertext(&text) => Err(task.gap(
            field,
            &format!("SOPS has encrypted its values in {described}"),
            HELP,
        )),
        Some(Some(text)) => Ok(Some(text)),
        _ if reference["optional"] == true => Ok(None),
        Some(None) => Err(task.fails(field, format!("{described} has no key `{key}`"))),
        None => Err(task.gap(
            field,
            &format!("only the cluster has {described}, which holds its values"),
            HELP,
        )),
    }
}

fn assignments_to(target: &str, text: &str, is_literal: bool) -> Result<Vec<Assignment>, String> {
    if is_literal {
        return Ok(vec![Assignment {
            path: values::path_of(target)?,
            value: text.into(),
        }]);
    }
    let is_quoted = ['\'', '"']
        .iter()
        .any(|quote| text.starts_with(*quote) && text.ends_with(*quote));
    let text = if is_quoted {
        text.trim_matches(['\'', '"'])
    } else {
        text
    };
    values::assignments(&format!("{target}={text}"), is_quoted)
}

/// Flux shares the maps that only the inline values have. So below one of those, and only there, a target wins over them.
fn assign(assignment: &Assignment, result: &mut Value, inline: &mut Value) {
    let is_map_in = |values: &Value, length: usize| {
        FieldPath::root()
            .join(&assignment.path[..length])
            .get(values)
            .is_some_and(Value::is_object)
    };
    if (1..assignment.path.len())
        .any(|length| is_map_in(inline, length) && !is_map_in(result, length))
    {
        assignment.apply(inline);
    } else {
        values::merge(result, inline);
        assignment.apply(result);
    }
}

fn collect_texts(value: &Value, texts: &mut Vec<String>) {
    texts.extend(value.as_str().map(str::to_owned));
    texts.extend(value.as_number().map(ToString::to_string));
    for child in value.children() {
        collect_texts(child, texts);
    }
}
