//! The rows that an ApplicationSet's generators give.

use indexmap::IndexMap;
use serde_json::Value;

use super::git_generator;
use super::template::{Row, Syntax, flattened};
use crate::gitops::task::{Step, Task};
use crate::gitops::values;
use crate::kube::selector::Selector;
use crate::limits;
use crate::object::ValueExt;
use crate::path::FieldPath;

/// The one key of a generator that says which kind it is, and its settings.
pub fn kind_of(generator: &Value) -> Option<(&String, &Value)> {
    generator.entries().find(|(key, _)| *key != "selector")
}

pub fn rows(
    generator: &Value,
    syntax: Syntax,
    task: &Task<'_>,
    field: &FieldPath,
) -> Step<Vec<Row>> {
    let Some((kind, settings)) = kind_of(generator) else {
        return Err(task.fails(field, "this generator is empty"));
    };
    let field = field.key(kind);
    let mut rows = match kind.as_str() {
        "list" => list(settings, syntax, task, &field)?,
        "git" => git_generator::rows(settings, syntax, task, &field)?,
        "matrix" => matrix(settings, syntax, task, &field)?,
        "merge" => merge(settings, syntax, task, &field)?,
        _ => {
            let cause = format!("its `{kind}` generator needs a cluster or the network");
            return Err(task.gap(
                &field,
                &cause,
                "give the Applications that it makes as an input",
            ));
        }
    };
    let selector = Selector::from_field(&generator["selector"]);
    rows.retain(|row| selector.is_empty() || selector.matches(&flattened(row).into()));
    Ok(rows)
}

fn list(settings: &Value, syntax: Syntax, task: &Task<'_>, field: &FieldPath) -> Step<Vec<Row>> {
    let further = values::parse(settings["elementsYaml"].text());
    let further = further.map_err(|cause| {
        task.fails(
            &field.key("elementsYaml"),
            format!("this cannot be read: {cause}"),
        )
    })?;
    let mut rows = Vec::new();
    for (index, element) in settings["elements"].items().iter().enumerate() {
        let is_text = |(key, value): (&String, &Value)| {
            value.is_string()
                || (key == "values" && value.is_object() && value.children().all(Value::is_string))
        };
        match element.as_object() {
            Some(row) if syntax.is_go => rows.push(row.clone()),
            Some(row) if row.iter().all(is_text) => rows.push(flattened(row)),
            _ => {
                return Err(task.fails(
                    &field.key("elements").index(index),
                    "an element must be a map, and without `goTemplate` one of strings",
                ));
            }
        }
    }
    rows.extend(further.items().iter().filter_map(Value::as_object).cloned());
    Ok(rows)
}

/// The second generator is rendered with each row of the first.
fn matrix(settings: &Value, syntax: Syntax, task: &Task<'_>, field: &FieldPath) -> Step<Vec<Row>> {
    let field = field.key("generators");
    let [first, second] = settings["generators"].items() else {
        return Err(task.fails(&field, "a matrix takes exactly two generators"));
    };
    let mut pairs = Vec::new();
    for outer in rows(first, syntax, task, &field.index(0))? {
        for inner in rows(
            &interpolated(second, &outer, syntax, task, &field.index(1))?,
            syntax,
            task,
            &field.index(1),
        )? {
            let clash = inner
                .iter()
                .find(|(key, value)| outer.get(*key).is_some_and(|other| other != *value));
            if let Some((key, _)) = clash.filter(|_| !syntax.is_go) {
                return Err(task.fails(
                    &field,
                    format!("the two generators give `{key}` different values"),
                ));
            }
            pairs.push(overridden(inner, &outer));
            if pairs.len() > limits::FOLLOWED_UNITS {
                return Err(task.fails(
                    &field,
                    format!(
                        "this gives more rows than the limit of {}",
                        limits::FOLLOWED_UNITS
                    ),
                ));
            }
        }
    }
    Ok(pairs)
}

/// A generator's `values` and `template` are left for its own rows to fill in.
fn interpolated(
    generator: &Value,
    row: &Row,
    syntax: Syntax,
    task: &Task<'_>,
    field: &FieldPath,
) -> Step<Value> {
    let Some((kind, _)) = kind_of(generator) else {
        return Ok(generator.clone());
    };
    let mut generator = generator.clone();
    let own_values = generator.take_at(&format!("{kind}.values"));
    let mut rendered = syntax.render(&generator, row, task, field)?;
    if let Some(own_values) = own_values {
        rendered[kind]["values"] = syntax
            .render(&own_values, row, task, field)
            .ok()
            .filter(is_filled_in)
            .unwrap_or(own_values);
    }
    Ok(rendered)
}

fn is_filled_in(values: &Value) -> bool {
    !values
        .children()
        .any(|value| value.text().contains("<no value>"))
}

/// The first generator's rows, each overridden by the later rows that agree with it on the merge keys.
fn merge(settings: &Value, syntax: Syntax, task: &Task<'_>, field: &FieldPath) -> Step<Vec<Row>> {
    let keys = settings["mergeKeys"].items();
    let generators = settings["generators"].items();
    if keys.is_empty() || generators.len() < 2 {
        return Err(task.fails(
            field,
            "a merge needs `mergeKeys` and at least two generators",
        ));
    }
    let mut merged: IndexMap<String, Row> = IndexMap::new();
    for (index, generator) in generators.iter().enumerate() {
        let field = field.key("generators").index(index);
        let mut own: IndexMap<String, Row> = IndexMap::new();
        for row in rows(generator, syntax, task, &field)? {
            let identity: Value = keys
                .iter()
                .map(|key| row.get(key.text()).cloned().unwrap_or_default())
                .collect();
            if own.insert(identity.to_string(), row).is_some() {
                return Err(task.fails(&field, format!("two rows have the merge keys {identity}")));
            }
        }
        if index == 0 {
            merged = own;
            continue;
        }
        for (identity, row) in &mut merged {
            if let Some(stronger) = own.get(identity) {
                *row = overridden(std::mem::take(row), stronger);
            }
        }
    }
    Ok(merged.into_values().collect())
}

fn overridden(mut row: Row, stronger: &Row) -> Row {
    for (key, value) in stronger {
        values::merge(row.entry(key).or_insert(Value::Null), value);
    }
    row
}
