//! `vars`, which are tied to an object where they are declared and expanded once the whole build is done.

use foldhash::HashMap;

use crate::diagnostic::Diagnostics;
use crate::diagnostic::codes::LIMIT_EXCEEDED;
use crate::kustomize::config::{Placed, Var};
use crate::kustomize::resource::{Gvk, Resource};
use crate::kustomize::specs::FieldSpec;
use crate::kustomize::tree::{self, Node, Outcome, Place, Shape, Style, Tag};
use crate::limits;

#[derive(Clone)]
pub struct DeclaredVar {
    name: String,
    field_path: String,
    place: Place,
}

/// Marks the object that the var names, if it is there yet.
pub fn declare_var(entry: &Placed<&Var>, resources: &mut [Resource]) -> Outcome<DeclaredVar> {
    let Var {
        name,
        objref,
        fieldref,
    } = entry.value;
    let mut gvk = Gvk {
        group: &objref.group,
        version: &objref.version,
        kind: &objref.kind,
    };
    match objref.api_version.split('/').collect::<Vec<_>>()[..] {
        [group, version] => (gvk.group, gvk.version) = (group, version),
        [version] if !version.is_empty() => gvk.version = version,
        _ => {}
    }
    let is_named = |resource: &&mut Resource| {
        let mut ids = resource.all_ids();
        ids.any(|id| {
            id.gvk == gvk
                && id.name == objref.name
                && (objref.namespace.is_empty() || id.namespace == objref.namespace)
        })
    };
    let mut matches = resources.iter_mut().filter(is_named);
    match (matches.next(), matches.next()) {
        (Some(_), Some(_)) => {
            return Err(entry
                .place
                .key("objref")
                .fails("this matches several objects"));
        }
        (Some(resource), None) => resource.vars.push(name.clone()),
        (None, _) => {}
    }
    let field_path = if fieldref.field_path.is_empty() {
        "metadata.name"
    } else {
        &fieldref.field_path
    };
    Ok(DeclaredVar {
        name: name.clone(),
        field_path: field_path.to_owned(),
        place: entry.place.clone(),
    })
}

/// A name may be declared only once in a whole build.
pub fn join_vars(
    held: &mut Vec<DeclaredVar>,
    added: impl IntoIterator<Item = DeclaredVar>,
) -> Outcome<()> {
    for var in added {
        if let Some(earlier) = held.iter().find(|earlier| earlier.name == var.name) {
            let message = format!(
                "the build already has the var `{}`, from {}",
                var.name,
                earlier.place.described()
            );
            return Err(var.place.fails(message));
        }
        held.push(var);
    }
    Ok(())
}

pub fn expand_vars(
    vars: &[DeclaredVar],
    specs: &[FieldSpec],
    resources: &mut [Resource],
    warnings: &mut Diagnostics,
) -> Outcome<()> {
    if vars.is_empty() {
        return Ok(());
    }
    let mut values = Values::default();
    for var in vars {
        values
            .0
            .extend(value_of(var, resources)?.map(|value| (var.name.as_str(), value)));
    }
    for resource in resources {
        for spec in specs {
            let mut has_changed = false;
            spec.visit(&mut resource.body, None, &mut |field| {
                has_changed |= values.expand_field(field)?;
                Ok(())
            })?;
            if has_changed {
                resource.settle(&spec.place, warnings);
            }
        }
    }
    Ok(())
}

/// A var whose field is a map or a list has none, and is left as it is written.
fn value_of(var: &DeclaredVar, resources: &[Resource]) -> Outcome<Option<Node>> {
    let Some(resource) = resources
        .iter()
        .find(|resource| resource.vars.contains(&var.name))
    else {
        return Err(var.place.key("objref").fails(format!(
            "the var `{}` names no object of the build",
            var.name
        )));
    };
    let place = var.place.key("fieldref");
    let steps = tree::path_steps(&with_dotted_indexes(&var.field_path), &place)?;
    let Some(field) = tree::find(&resource.body, &steps, &place)? else {
        return Err(place.fails(format!(
            "{} has no field `{}`",
            resource.id(),
            var.field_path
        )));
    };
    let text = field.text();
    let (tag, canonical) = match field.tag() {
        None => return Ok(None),
        Some(Tag::Int) => (
            Tag::Int,
            text.parse::<i64>().ok().map(|number| number.to_string()),
        ),
        Some(Tag::Float) => (
            Tag::Float,
            text.parse::<f64>().ok().map(|number| number.to_string()),
        ),
        Some(Tag::Bool) => (
            Tag::Bool,
            text.to_lowercase()
                .parse::<bool>()
                .ok()
                .map(|truth| truth.to_string()),
        ),
        Some(_) => (Tag::Str, Some(text.to_owned())),
    };
    match canonical {
        Some(text) => Ok(Some(Node::scalar(&text, tag, &field.place))),
        None => Err(field.place.fails(format!(
            "the var `{}` cannot read this value; write it in decimal, or quote it",
            var.name
        ))),
    }
}

/// `ports[0].port` as `ports.0.port`.
fn with_dotted_indexes(path: &str) -> String {
    let dotted = |part: &str| {
        let (list, index) = part.strip_suffix(']')?.rsplit_once('[')?;
        let index: usize = index.parse().ok()?;
        Some(format!("{list}.{index}"))
    };
    let parts: Vec<String> = path
        .split('.')
        .map(|part| dotted(part).unwrap_or_else(|| part.to_owned()))
        .collect();
    parts.join(".")
}

#[derive(Default)]
struct Values<'v>(HashMap<&'v str, Node>);

impl Values<'_> {
    /// Returns whether anything has changed.
    fn expand_field(&self, field: &mut Node) -> Outcome<bool> {
        if field.shape() == Shape::Scalar {
            return self.expand_scalar(field);
        }
        if let Some(item) = field.items().iter().find(|item| !item.is_string()) {
            return Err(item
                .place
                .fails("kustomize expands vars in this list, so each item must be a string"));
        }
        let mut has_changed = false;
        for child in field.children_mut() {
            has_changed |= self.expand_scalar(child)?;
        }
        Ok(has_changed)
    }

    fn expand_scalar(&self, field: &mut Node) -> Outcome<bool> {
        if !field.is_string() {
            return Ok(false);
        }
        let text = field.text();
        let whole = text
            .strip_prefix("$(")
            .and_then(|rest| rest.strip_suffix(')'));
        let new = match whole.and_then(|name| self.0.get(name)) {
            // A field that is nothing but a var takes its type.
            Some(value) => value.clone(),
            None => Node::scalar(&self.expanded(text, &field.place)?, Tag::Str, &field.place),
        };
        let has_changed = new.text() != text;
        if has_changed {
            field.overwrite(new);
        } else {
            field.content = new.content;
        }
        field.style = Style::Plain;
        Ok(has_changed)
    }

    fn expanded(&self, text: &str, place: &Place) -> Outcome<String> {
        let mut result = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            result.push_str(before);
            rest = after.strip_prefix('$').unwrap_or(after);
            let Some((name, following)) = after
                .strip_prefix('(')
                .and_then(|inside| inside.split_once(')'))
            else {
                result.push('$');
                continue;
            };
            match self.0.get(name) {
                Some(value) if value.tag() == Some(Tag::Float) => {
                    result.push_str(&float_in_text(value.text()))
                }
                Some(value) => result.push_str(value.text()),
                None => result.extend(["$(", name, ")"]),
            }
            rest = following;
            if result.len() > limits::BUILT_OBJECT_BYTES {
                let message = format!(
                    "vars make this text larger than the limit of {}",
                    limits::in_mib(limits::BUILT_OBJECT_BYTES)
                );
                return Err(place.error(LIMIT_EXCEEDED, message));
            }
        }
        Ok(result + rest)
    }
}

/// Inside a text, Go prints a very large or small float with an exponent.
fn float_in_text(decimal: &str) -> String {
    match decimal.parse::<f64>() {
        Ok(number) if number != 0.0 && !(1e-4..1e21).contains(&number.abs()) => {
            tree::go_float(number)
        }
        _ => decimal.to_owned(),
    }
}
