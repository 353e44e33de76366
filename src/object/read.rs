//! Turns documents into objects, replacing Lists with their items.

use serde_json::Value;

use super::codes::{INVALID_LIST, NOT_AN_OBJECT};
use super::manifest::Object;
use super::origin::Origin;
use super::value::{ValueExt, type_name};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, closest};
use crate::path::FieldPath;
use crate::yaml::{self, Parsed, Source};

/// The objects of several inputs, in order, after reporting the problems of all of them.
pub fn read_all(
    sources: impl IntoIterator<Item = Source>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    let mut objects = Vec::new();
    let mut has_failed = false;
    for source in sources {
        match read(source, diagnostics) {
            Ok(found) => objects.extend(found),
            Err(Failed) => has_failed = true,
        }
    }
    if has_failed { Err(Failed) } else { Ok(objects) }
}

pub fn read(source: Source, diagnostics: &mut Diagnostics) -> Result<Vec<Object>, Failed> {
    let mut objects = Vec::new();
    let mut has_failed = false;
    let is_generated = source.is_generated();
    for parsed in yaml::read(source, diagnostics)? {
        if is_generated {
            objects.push(Object::new(parsed.value, Origin::default()));
            continue;
        }
        match from_parsed(parsed) {
            Ok(found) => objects.extend(found),
            Err(problem) => {
                diagnostics.push(problem);
                has_failed = true;
            }
        }
    }
    if has_failed { Err(Failed) } else { Ok(objects) }
}

/// The object that a document holds, or the items of its List.
pub fn from_parsed(parsed: Parsed) -> Result<Vec<Object>, Diagnostic> {
    let Parsed {
        document,
        mut value,
    } = parsed;
    let origin = Origin::new(document);
    check_envelope(&value, &origin)?;
    match value.take_at("items") {
        Some(items) => list_items(&value, items, &origin),
        None => Ok(vec![Object::as_written(value, origin.one_of(1))]),
    }
}

fn list_items(list: &Value, items: Value, origin: &Origin) -> Result<Vec<Object>, Diagnostic> {
    let items_path = FieldPath::of("items");
    let Some(item_kind) = list["kind"].text().strip_suffix("List") else {
        let message = "kubectl reads any object with `items` as a List, and would silently drop its other fields";
        return Err(origin.error(INVALID_LIST, &items_path, message));
    };
    let items = match items {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        other => {
            let message = format!("expected a list, found {}", type_name(&other));
            return Err(origin.error(INVALID_LIST, &items_path, message));
        }
    };
    let count = items.len();
    let mut objects = Vec::with_capacity(count);
    for (index, mut body) in items.into_iter().enumerate() {
        let origin = origin.inside(&items_path.index(index));
        if !item_kind.is_empty() {
            fill_in_type(&mut body, &list["apiVersion"], item_kind);
        }
        check_envelope(&body, &origin)?;
        if body.get("items").is_some() {
            let message = "kubectl cannot read a List inside a List";
            return Err(origin.error(INVALID_LIST, &items_path, message));
        }
        objects.push(Object::as_written(body, origin.one_of(count)));
    }
    Ok(objects)
}

/// The API's own typed lists, such as PodList, leave the type out of their items.
fn fill_in_type(item: &mut Value, api_version: &Value, kind: &str) {
    if let Some(map) = item.as_object_mut()
        && !map.contains_key("kind")
        && !map.contains_key("apiVersion")
    {
        map.shift_insert(0, "apiVersion".into(), api_version.clone());
        map.shift_insert(1, "kind".into(), kind.into());
    }
}

fn check_envelope(value: &Value, origin: &Origin) -> Result<(), Diagnostic> {
    let Some(map) = value.as_object() else {
        let message = format!("expected a Kubernetes object, found {}", type_name(value));
        let problem = Diagnostic::error(NOT_AN_OBJECT, message);
        let Some(mut location) = origin.locate(&FieldPath::root()) else {
            return Err(problem);
        };
        // Stray text is as likely to be a pasted token as anything else, so it is not quoted.
        location.excerpt = None;
        return Err(problem.at(location));
    };
    for key in ["apiVersion", "kind"] {
        if value[key].text().is_empty() {
            let message = "a Kubernetes object needs this field, as a string";
            let problem = origin.error(NOT_AN_OBJECT, &FieldPath::of(key), message);
            return Err(match closest(key, map.keys().map(String::as_str)) {
                Some(near) if near != key => {
                    problem.with_help(format!("is `{near}` meant to be `{key}`?"))
                }
                _ if problem
                    .file()
                    .is_some_and(|file| file.ends_with("kustomization.yaml")) =>
                {
                    problem.with_help("to build a kustomization, name its folder")
                }
                _ => problem,
            });
        }
    }
    Ok(())
}

/// The objects in some YAML that is known to be valid.
#[cfg(test)]
pub fn parse(yaml: &str) -> Vec<Object> {
    let mut diagnostics = Diagnostics::default();
    let objects = read(Source::new("test.yaml", yaml), &mut diagnostics);
    objects.unwrap_or_else(|Failed| panic!("{diagnostics:?}"))
}
