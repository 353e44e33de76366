//! Turns documents into objects, replacing Lists with their items.

use serde_json::Value;

use super::codes::{INVALID_LIST, NOT_AN_OBJECT};
use super::manifest::Object;
use super::origin::Origin;
use super::value::{ValueExt, type_name};
use crate::data::{Data, Form, View};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, closest};
use crate::path::FieldPath;
use crate::yaml::{self, Content, Parsed, Source};

/// The objects of several inputs, in order, after reporting the problems of all of them.
pub fn read_all(
    sources: impl IntoIterator<Item = Source>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    read_all_as(sources, Form::Tree, diagnostics)
}

/// As [`read_all`], for a job that takes objects one at a time. They are packed if the inputs are large.
pub fn read_all_lean(
    sources: Vec<Source>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    let bytes = sources.iter().map(|source| source.bytes().len()).sum();
    read_all_as(sources, Form::for_input(bytes), diagnostics)
}

pub fn read_all_as(
    sources: impl IntoIterator<Item = Source>,
    form: Form,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    let mut objects = Vec::new();
    let mut has_failed = false;
    for source in sources {
        has_failed |= read_into(&mut objects, source, form, diagnostics).is_err();
    }
    if has_failed { Err(Failed) } else { Ok(objects) }
}

pub fn read(source: Source, diagnostics: &mut Diagnostics) -> Result<Vec<Object>, Failed> {
    read_all([source], diagnostics)
}

fn read_into(
    objects: &mut Vec<Object>,
    source: Source,
    form: Form,
    diagnostics: &mut Diagnostics,
) -> Result<(), Failed> {
    let is_generated = source.is_generated();
    let documents = yaml::read_as(source, form, diagnostics)?;
    objects.reserve(documents.len());
    let mut outcome = Ok(());
    for (document, content) in documents {
        if is_generated {
            objects.push(Object::new(content.into_value(), Origin::default()));
        } else if let Err(problem) = add_objects(objects, content, Origin::new(document)) {
            outcome = Err(diagnostics.fail(problem));
        }
    }
    outcome
}

/// The object that a document holds, or the items of its List.
pub fn from_parsed(parsed: Parsed) -> Result<Vec<Object>, Diagnostic> {
    let content = Content::Whole(Data::new(parsed.value, Form::Tree));
    let mut objects = Vec::with_capacity(1);
    add_objects(&mut objects, content, Origin::new(parsed.document))?;
    Ok(objects)
}

fn add_objects(
    objects: &mut Vec<Object>,
    content: Content,
    origin: Origin,
) -> Result<(), Diagnostic> {
    let body = match content {
        Content::Whole(body) => body,
        Content::List { envelope, items } => {
            check_envelope(View::of(&envelope), &origin)?;
            return add_items(objects, &envelope, items, &origin);
        }
    };
    check_envelope(body.view(), &origin)?;
    if body.view().get("items").is_none() {
        objects.push(Object::as_written(body, origin.one_of(1)));
        return Ok(());
    }
    let form = body.form();
    let mut envelope = body.into_tree();
    item_kind(&envelope, &origin)?;
    let items = match envelope["items"].take() {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        other => {
            let message = format!("expected a list, found {}", type_name(&other));
            return Err(origin.error(INVALID_LIST, &FieldPath::of("items"), message));
        }
    };
    let items = items.into_iter().map(|item| Data::new(item, form));
    add_items(objects, &envelope, items.collect(), &origin)
}

/// The kind of a typed list's items. It is empty for a plain List.
fn item_kind<'l>(envelope: &'l Value, origin: &Origin) -> Result<&'l str, Diagnostic> {
    envelope["kind"].text().strip_suffix("List").ok_or_else(|| {
        let message = "kubectl reads any object with `items` as a List, and would silently drop its other fields";
        origin.error(INVALID_LIST, &FieldPath::of("items"), message)
    })
}

fn add_items(
    objects: &mut Vec<Object>,
    envelope: &Value,
    items: Vec<Data>,
    origin: &Origin,
) -> Result<(), Diagnostic> {
    let item_kind = item_kind(envelope, origin)?;
    let items_path = FieldPath::of("items");
    let count = items.len();
    objects.reserve(count);
    for (index, mut body) in items.into_iter().enumerate() {
        let origin = origin.inside(&items_path.index(index));
        if !item_kind.is_empty() {
            let form = body.form();
            let mut typed = body.into_tree();
            fill_in_type(&mut typed, &envelope["apiVersion"], item_kind);
            body = Data::new(typed, form);
        }
        check_envelope(body.view(), &origin)?;
        if body.view().get("items").is_some() {
            let message = "kubectl cannot read a List inside a List";
            return Err(origin.error(INVALID_LIST, &items_path, message));
        }
        objects.push(Object::as_written(body, origin.one_of(count)));
    }
    Ok(())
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

fn check_envelope(body: View<'_>, origin: &Origin) -> Result<(), Diagnostic> {
    if !body.is_map() {
        let message = format!(
            "expected a Kubernetes object, found {}",
            type_name(&body.value())
        );
        let problem = Diagnostic::error(NOT_AN_OBJECT, message);
        let Some(mut location) = origin.locate(&FieldPath::root()) else {
            return Err(problem);
        };
        // Stray text is as likely to be a pasted token as anything else, so it is not quoted.
        location.excerpt = None;
        return Err(problem.at(location));
    }
    for key in ["apiVersion", "kind"] {
        if body.at(key).text().is_empty() {
            let message = "a Kubernetes object needs this field, as a string";
            let problem = origin.error(NOT_AN_OBJECT, &FieldPath::of(key), message);
            return Err(match closest(key, body.entries().map(|(name, _)| name)) {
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
