//! Turns documents into objects, replacing Lists with their items.

use serde_json::Value;

use super::{Object, Origin, ValueExt, type_name};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::path::FieldPath;
use crate::yaml::{self, Parsed, Source};

/// The objects of several inputs, in order, after reporting the problems of all of them.
pub fn read_all(
    sources: impl IntoIterator<Item = Source>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    let results: Vec<_> = sources
        .into_iter()
        .map(|source| read(source, diagnostics))
        .collect();
    Ok(results
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .flatten()
        .collect())
}

pub fn read(source: Source, diagnostics: &mut Diagnostics) -> Result<Vec<Object>, Failed> {
    let (mut objects, mut outcome) = (Vec::new(), Ok(()));
    for parsed in yaml::read(source, diagnostics)? {
        match from_parsed(parsed) {
            Ok(found) => objects.extend(found),
            Err(problem) => outcome = Err(diagnostics.fail(problem)),
        }
    }
    outcome.map(|()| objects)
}

/// The object that a document holds, or the items of its List.
pub fn from_parsed(
    Parsed {
        document,
        mut value,
    }: Parsed,
) -> Result<Vec<Object>, Diagnostic> {
    let origin = Origin::new(document);
    check_envelope(&value, &origin)?;
    let items_path = FieldPath::of("items");
    let Some(items) = value.take_at("items") else {
        return Ok(vec![Object {
            body: value,
            origin: origin.one_of(1),
            pristine: true,
        }]);
    };
    let Some(item_kind) = value["kind"].text().strip_suffix("List") else {
        let message = "kubectl reads any object with `items` as a List, and would silently drop its other fields";
        return Err(origin.error(Code::UNSORTED, &items_path, message));
    };
    let items = match items {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        other => {
            return Err(origin.error(
                Code::UNSORTED,
                &items_path,
                format!("expected a list, found {}", type_name(&other)),
            ));
        }
    };
    let count = items.len();
    let item_object = |(index, mut body): (usize, Value)| {
        let origin = origin.inside(&items_path.index(index));
        // The API's own typed lists, such as PodList, leave the type out of their items.
        if let Some(map) = body.as_object_mut()
            && !(item_kind.is_empty() || map.contains_key("kind") || map.contains_key("apiVersion"))
        {
            map.shift_insert(0, "apiVersion".into(), value["apiVersion"].clone());
            map.shift_insert(1, "kind".into(), item_kind.into());
        }
        check_envelope(&body, &origin)?;
        if body.get("items").is_some() {
            return Err(origin.error(
                Code::UNSORTED,
                &items_path,
                "kubectl cannot read a List inside a List",
            ));
        }
        Ok(Object {
            body,
            origin: origin.one_of(count),
            pristine: true,
        })
    };
    items.into_iter().enumerate().map(item_object).collect()
}

fn check_envelope(value: &Value, origin: &Origin) -> Result<(), Diagnostic> {
    let Some(map) = value.as_object() else {
        let message = format!("expected a Kubernetes object, found {}", type_name(value));
        // Stray text is as likely to be a pasted token as anything else, so it is not quoted.
        let mut location = origin.locate(&FieldPath::root());
        location
            .iter_mut()
            .for_each(|location| location.excerpt = None);
        return Err(location
            .into_iter()
            .fold(Diagnostic::error(Code::UNSORTED, message), Diagnostic::at));
    };
    match ["apiVersion", "kind"]
        .into_iter()
        .find(|key| value[key].text().is_empty())
    {
        None => Ok(()),
        Some(key) => {
            let problem = origin.error(
                Code::UNSORTED,
                &FieldPath::of(key),
                "a Kubernetes object needs this field, as a string",
            );
            Err(
                match crate::diagnostic::closest(key, map.keys().map(String::as_str))
                    .filter(|near| *near != key)
                {
                    Some(near) => problem
                        .with_help(format!("is `{}` meant to be `{key}`?", near.escape_debug())),
                    None => problem,
                },
            )
        }
    }
}
