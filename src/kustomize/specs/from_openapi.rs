//! The field specs of a `crds` file, which holds OpenAPI definitions with kustomize's extensions, and no CRD.

use serde_json::Value;

use super::lists::{Purpose, References, Specs};
use super::spec::{FieldSpec, KindPattern, add_all};
use crate::diagnostic::codes::LIMIT_EXCEEDED;
use crate::kustomize::codes::INVALID_KUSTOMIZATION;
use crate::kustomize::tree::{Outcome, Place};
use crate::limits;
use crate::object::ValueExt;

const MARKS: [(&str, Purpose); 3] = [
    ("x-kubernetes-annotation", Purpose::CommonAnnotations),
    ("x-kubernetes-label-selector", Purpose::CommonLabels),
    ("x-kubernetes-identity", Purpose::NamePrefix),
];
/// Definitions that refer to one another can name any number of fields.
const MOST_FIELDS: usize = 100_000;

pub fn specs_of_definitions(definitions: &Value, place: &Place) -> Outcome<Specs> {
    let is_definition = |value: &Value| value.is_object() || value.is_null();
    if !is_definition(definitions) || !definitions.children().all(is_definition) {
        let message =
            "`crds` takes a map of OpenAPI definitions, and not a CustomResourceDefinition";
        return Err(place
            .error(INVALID_KUSTOMIZATION, message)
            .with_help("list a CRD under `resources`"));
    }
    let mut reader = Reader {
        definitions,
        place,
        specs: Specs::default(),
        fields_read: 0,
    };
    for (name, definition) in definitions.entries() {
        let fields = properties(definition);
        if ["apiVersion", "kind", "metadata"]
            .iter()
            .all(|key| fields.get(key).is_some())
        {
            let kind = name.rsplit('.').next().unwrap_or(name);
            reader.read(kind, name, &[])?;
        }
    }
    Ok(reader.specs)
}

fn properties(definition: &Value) -> &Value {
    let schema = definition.get("Schema").unwrap_or(&definition["schema"]);
    &schema["properties"]
}

struct Reader<'d> {
    definitions: &'d Value,
    place: &'d Place,
    specs: Specs,
    fields_read: usize,
}

impl<'d> Reader<'d> {
    /// Reads the definition `name`, which stands at `path` in objects of `kind`.
    fn read(&mut self, kind: &str, name: &str, path: &[&'d str]) -> Outcome<()> {
        for (key, property) in properties(&self.definitions[name]).entries() {
            self.fields_read += 1;
            if self.fields_read > MOST_FIELDS || path.len() > limits::NESTING {
                let message = format!(
                    "these definitions refer to themselves, or name more than {MOST_FIELDS} fields"
                );
                return Err(self.place.key(name).error(LIMIT_EXCEEDED, message));
            }
            let path = [path, &[key]].concat();
            self.read_marks(kind, property, &path.join("/"))?;
            if let Some(reference) = property["$ref"].as_str() {
                self.read(kind, reference, &path)?;
            }
        }
        Ok(())
    }

    fn read_marks(&mut self, kind: &str, property: &Value, path: &str) -> Outcome<()> {
        let spec = |path: String| FieldSpec {
            holder: KindPattern::owned("", "", kind),
            path: path.into(),
            creates: false,
            place: self.place.clone(),
        };
        for (mark, purpose) in MARKS {
            if property[mark].is_string() {
                add_all(self.specs.list_mut(purpose), [&spec(path.to_owned())])?;
            }
        }
        if let Some(version) = property["x-kubernetes-object-ref-api-version"].as_str()
            && let Some(referent) = property["x-kubernetes-object-ref-kind"].as_str()
        {
            let name_key = property["x-kubernetes-object-ref-name-key"]
                .as_str()
                .unwrap_or("name");
            self.specs.references.push(References {
                referent: KindPattern::owned("", version, referent),
                fields: vec![spec(format!("{path}/{name_key}"))],
            });
        }
        Ok(())
    }
}
