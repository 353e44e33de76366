//! A Kustomization's `postBuild`: where its variables come from, and how they change objects.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::envsubst::{self, Variable};
use crate::diagnostic::{Diagnostic, Severity};
use crate::ecosystem::placement::Placeholders;
use crate::ecosystem::{secret_data, sops};
use crate::gitops::codes::{DEPLOYER_FAILS, VARIABLES_ASSUMED};
use crate::gitops::task::{Step, Task};
use crate::gitops::values;
use crate::kustomize::string_as_go_writes_it;
use crate::object::{Map, Object, ValueExt};
use crate::path::{FieldPath, Trail};

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

#[derive(Default)]
struct Variables {
    /// `None` stands for an encrypted value.
    values: BTreeMap<String, Option<String>>,
    /// The objects that only the cluster has, and which may define any variable.
    absent: Vec<String>,
    encrypted: BTreeSet<String>,
    /// Whether one of the values may be overridden by an absent object.
    is_assumed: bool,
}

impl Variables {
    fn of(task: &mut Task<'_>, built: &[Object]) -> Step<Self> {
        let post_build = &task.spec()["postBuild"];
        let supplied = &task.context.settings.variables;
        let mut variables = Self::default();
        for reference in post_build["substituteFrom"].items() {
            let (kind, name) = (reference["kind"].text(), reference["name"].text());
            let is_named = |object: &&Object| {
                object.is("", kind)
                    && object.name() == name
                    && object.namespace() == Some(task.key.namespace.as_str())
            };
            let own = built.iter().find(is_named);
            if kind == "Secret" {
                // What the user supplies may well be its values.
                task.findings
                    .placement
                    .secret_texts
                    .extend(supplied.values().cloned());
            }
            let described = format!("the {kind} `{}/{name}`", task.namespace());
            match own.or_else(|| task.find(kind, task.namespace(), name)) {
                Some(object) => variables.add(object, &described, task),
                None if reference["optional"] == true => variables.add_supplied(supplied),
                None => {
                    variables.is_assumed = !variables.values.is_empty() && supplied.is_empty();
                    variables.add_supplied(supplied);
                    variables.absent.push(described);
                }
            }
        }
        for (name, value) in post_build["substitute"].entries() {
            let Some(text) = value.as_str() else {
                return Err(task.fails(
                    &FieldPath::of("spec.postBuild.substitute").key(name),
                    "this must be a string; quote it",
                ));
            };
            variables
                .values
                .insert(name.clone(), Some(text.replace('\n', "")));
        }
        let is_name = |name: &str| {
            name.starts_with(|first: char| !first.is_ascii_digit())
                && name
                    .chars()
                    .all(|sign| sign.is_ascii_alphanumeric() || sign == '_')
        };
        if let Some(name) = variables.values.keys().find(|name| !is_name(name)) {
            return Err(task.fails(
                &FieldPath::of("spec.postBuild"),
                format!("Flux refuses `{name}` as the name of a variable"),
            ));
        }
        Ok(variables)
    }

    fn add(&mut self, object: &Object, described: &str, task: &mut Task<'_>) {
        let mut object = object.clone();
        sops::mark_encrypted_files(&mut object);
        for (name, text) in secret_data::texts(object.body()) {
            let mut value = Some(text.replace('\n', ""));
            if sops::is_ciphertext(&text) {
                value = task.context.settings.variables.get(name).cloned();
                self.encrypted.insert(described.to_owned());
            }
            if object.kind() == "Secret" {
                task.findings.placement.secret_texts.extend(value.clone());
            }
            self.values.insert(name.to_owned(), value);
        }
    }

    fn add_supplied(&mut self, supplied: &BTreeMap<String, String>) {
        self.values.extend(
            supplied
                .iter()
                .map(|(name, value)| (name.clone(), Some(value.clone()))),
        );
    }

    fn cause_of(&self, unresolved: &BTreeSet<String>) -> String {
        let names: Vec<String> = unresolved
            .iter()
            .map(|name| format!("${{{name}}}"))
            .collect();
        let is_encrypted = unresolved.iter().all(|name| self.values.contains_key(name));
        let why = if is_encrypted {
            format!(
                "SOPS has encrypted {}",
                Vec::from_iter(self.encrypted.clone()).join(" and ")
            )
        } else if self.absent.is_empty() {
            "nothing defines them; Flux 1.9 refuses that, and earlier releases read them as empty"
                .to_owned()
        } else {
            format!("only the cluster has {}", self.absent.join(" and "))
        };
        format!(
            "these variables stay as they are written: {}, since {why}",
            names.join(", ")
        )
    }
}

pub fn post_build(objects: &mut [Object], task: &mut Task<'_>) -> Step<()> {
    let variables = Variables::of(task, objects)?;
    let is_always = task.spec().at("postBuild.substituteStrategy") == "Always";
    if variables.values.is_empty() && variables.absent.is_empty() && !is_always {
        return Ok(());
    }
    let supplied = &task.context.settings.variables;
    let lookup = |name: &str| match (variables.values.get(name), supplied.get(name)) {
        (Some(Some(value)), _) | (None, Some(value)) => Variable::Is(value),
        (None, None) if variables.absent.is_empty() => Variable::Unset,
        _ => Variable::Unknown,
    };
    let mut run = Substitution {
        lookup: &lookup,
        unresolved: BTreeSet::new(),
    };
    for object in objects {
        let is_disabled =
            [object.label(SWITCH), object.annotation(SWITCH)].contains(&Some("disabled"));
        if !is_disabled && let Err((path, cause)) = run.visit(object.body_mut(), Trail::Root) {
            let problem = object.error(
                DEPLOYER_FAILS,
                &path,
                format!("Flux cannot substitute this: {cause}"),
            );
            let help = format!(
                "write `$$` for a dollar sign, or annotate the object with `{SWITCH}: disabled`"
            );
            return Err(problem
                .with_help(help)
                .in_unit(&task.object.subject().to_string())
                .into());
        }
    }
    if !run.unresolved.is_empty() {
        let warning = task.shortfall(
            &FieldPath::of("spec.postBuild"),
            &variables.cause_of(&run.unresolved),
            "give each with --var NAME=VALUE",
        );
        task.findings.messages.push(warning);
        task.findings.placement.placeholders = Placeholders::InText;
    } else if variables.is_assumed {
        let message = format!(
            "{} may override its variables",
            variables.absent.join(" and ")
        );
        task.findings.messages.push(
            Diagnostic::new(VARIABLES_ASSUMED, Severity::Note, message)
                .about(task.object.subject()),
        );
    }
    Ok(())
}

struct Substitution<'s, 'v> {
    lookup: &'s dyn Fn(&str) -> Variable<'v>,
    unresolved: BTreeSet<String>,
}

impl Substitution<'_, '_> {
    fn visit(
        &mut self,
        value: &mut Value,
        trail: Trail<'_>,
    ) -> Result<(), (FieldPath, &'static str)> {
        match value {
            Value::String(text) if text.contains('$') => {
                *value = self.scalar(text).map_err(|cause| (trail.path(), cause))?
            }
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.visit(item, trail.index(index))?;
                }
            }
            Value::Object(map) => {
                for (key, child) in map.iter_mut() {
                    self.visit(child, trail.key(key))?;
                }
                if map.keys().any(|key| key.contains('$')) {
                    *map = self
                        .with_new_keys(map)
                        .map_err(|cause| (trail.path(), cause))?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn with_new_keys(&mut self, map: &Map) -> Result<Map, &'static str> {
        let mut renamed = Map::new();
        for (key, child) in map {
            renamed.insert(self.text(key)?, child.clone());
        }
        Ok(renamed)
    }

    fn text(&mut self, text: &str) -> Result<String, &'static str> {
        let result = envsubst::substitute(text, self.lookup)?;
        self.unresolved.extend(result.unresolved);
        Ok(result.text)
    }

    /// Flux changes an object as YAML text and reads it again, so a value that needed no quotes can get another type.
    fn scalar(&mut self, text: &str) -> Result<Value, &'static str> {
        let Some(written) = string_as_go_writes_it(text) else {
            return self.text(text).map(Value::from);
        };
        let changed = self.text(&written)?;
        if changed == written {
            return Ok(text.into());
        }
        let mut entry =
            values::parse(format!("value: {changed}\n")).map_err(|_| "the result is not YAML")?;
        Ok(entry["value"].take())
    }
}
