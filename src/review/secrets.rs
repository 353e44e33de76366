//! Keeps the values of Secrets, and ciphertext, out of a review.

use serde_json::Value;

use super::matching::Pair;
use super::verdict::Review;
use crate::diagnostic::Subject;
use crate::diagnostic::secrecy::{self, HIDDEN, Markers, Zone};
use crate::drift;
use crate::ecosystem::secret_texts::SecretTexts;
use crate::ecosystem::{secret_data, sops};
use crate::merge::Change;
use crate::object::{Object, ValueExt};

const SIDES: [&str; 2] = ["*** (before)", "*** (after)"];

pub struct Secrecy(pub SecretTexts);

struct Stars;

impl Markers for Stars {
    fn for_value(&self, _value: &Value, _counterpart: &Value) -> Value {
        HIDDEN.into()
    }

    fn for_key(&self, _key: &str, number: usize, _counterpart: &Value) -> Option<String> {
        Some(format!("{HIDDEN}{number}"))
    }
}

impl Secrecy {
    /// `rendered` are the objects that this one points at. A value of its own that ends up in one of their Secrets is hidden too.
    pub(super) fn mask<'o>(
        &self,
        pair: &Pair<'o>,
        rendered: impl Iterator<Item = &'o Object>,
        changes: &mut [Change],
        mut content: Option<&mut Value>,
    ) {
        if let (Some(old), Some(new)) = (&pair.old, &pair.new) {
            drift::mask_between(changes, old.object, new.object, SIDES);
        }
        if let (Some(content), Some(new)) = (content.as_deref_mut(), &pair.new) {
            let zone = if new.object.is_disguised_secret() {
                Zone::Secret
            } else {
                new.object.zone()
            };
            secrecy::conceal(content, &Value::Null, zone, &Stars);
        }
        let mut own = Vec::new();
        for side in pair.old.iter().chain(&pair.new) {
            for value in side.object.view().value().children() {
                collect_from_secrets(value, &mut own);
            }
        }
        for secret in rendered.filter(|object| object.is("", "Secret")) {
            collect_from_secrets(&secret.view().value(), &mut own);
        }
        let own = SecretTexts::of(own);
        for change in changes.iter_mut() {
            drift::hide_in_path(&mut change.path, &self.0);
        }
        let shown = changes
            .iter_mut()
            .flat_map(|change| change.live.iter_mut().chain(&mut change.desired));
        for value in shown.chain(content) {
            hide_texts(value, &|text| own.hidden_in(&self.0.hidden_in(text)));
        }
    }

    /// Variables can also stand in the names of objects, and so in messages.
    pub fn mask_names(&self, review: &mut Review) {
        let mut names: Vec<&mut String> = Vec::new();
        for object in &mut review.objects {
            names.extend([&mut object.identity.name, &mut object.unit]);
            names.extend(
                [
                    &mut object.identity.namespace,
                    &mut object.former_name,
                    &mut object.former_unit,
                ]
                .into_iter()
                .flatten(),
            );
        }
        names.extend(
            review
                .images
                .iter_mut()
                .chain(&mut review.charts)
                .flat_map(|moved| moved.users.iter_mut().chain([&mut moved.name])),
        );
        names.extend(
            review
                .uncompared
                .iter_mut()
                .flat_map(|unit| [&mut unit.unit, &mut unit.cause]),
        );
        names.extend(review.concerns.iter_mut().map(|concern| &mut concern.cause));
        for name in names {
            self.0.hide_in_name(name);
        }
        for problem in &mut review.new_problems {
            let mut masked = problem
                .clone()
                .with_message(self.0.hidden_in(problem.message()));
            if let Some(Subject {
                kind,
                namespace,
                mut name,
            }) = problem.subject().cloned()
            {
                self.0.hide_in_name(&mut name);
                masked = masked.about(Subject {
                    kind,
                    namespace,
                    name,
                });
            }
            *problem = masked;
        }
    }
}

/// A Secret may stand inside another object, as among a chart's extra objects.
fn collect_from_secrets(value: &Value, texts: &mut Vec<String>) {
    if value["kind"] == "Secret" {
        texts.extend(secret_data::texts(value).into_values());
        texts.extend(
            value["data"]
                .children()
                .map(|encoded| encoded.text().to_owned()),
        );
    }
    for child in value.children() {
        collect_from_secrets(child, texts);
    }
}

/// Ciphertext is replaced too, since it tells a reviewer nothing.
fn hide_texts(value: &mut Value, hidden: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) if sops::is_ciphertext(text) => *text = format!("{HIDDEN} (encrypted)"),
        Value::String(text) => *text = hidden(text),
        Value::Number(number) if hidden(&number.to_string()) != number.to_string() => {
            *value = HIDDEN.into()
        }
        Value::Object(map) => map.values_mut().for_each(|child| hide_texts(child, hidden)),
        other => other
            .items_mut()
            .iter_mut()
            .for_each(|item| hide_texts(item, hidden)),
    }
}
