//! Makes a ConfigMap or a Secret, and adds it to a build or merges it with one that is there.

use std::collections::BTreeMap;

use base64::Engine;

use super::sources::{self, Data};
use crate::diagnostic::Diagnostics;
use crate::kustomize::codes::INVALID_KUSTOMIZATION;
use crate::kustomize::config::{GeneratorConfig, GeneratorOptions, Pairs, Placed};
use crate::kustomize::files::Folder;
use crate::kustomize::resource::{BOOKKEEPING, Names, Resource};
use crate::kustomize::schema::Schema;
use crate::kustomize::tree::{self, Key, Node, Outcome, Place, Shape, Style, Tag};

const BASE64_LINE: usize = 70;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GeneratedKind {
    ConfigMap,
    Secret,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Behavior {
    Create,
    Merge,
    Replace,
}

pub struct Generated {
    pub resource: Resource,
    /// The size of its data.
    pub bytes: usize,
    behavior: Behavior,
}

/// `shared` is the kustomization's `generatorOptions`.
pub fn generate(
    kind: GeneratedKind,
    entry: &Placed<&GeneratorConfig>,
    shared: &Placed<&GeneratorOptions>,
    folder: Folder<'_>,
    schema: &Schema,
    warnings: &mut Diagnostics,
) -> Outcome<Generated> {
    let config = entry.value;
    let place = &match kind {
        GeneratedKind::ConfigMap => entry.place.clone(),
        GeneratedKind::Secret => tree::without_excerpts(&entry.place),
    };
    if config.name.is_empty() {
        return Err(place.error(INVALID_KUSTOMIZATION, "a generator needs a `name`"));
    }
    let data = sources::read_sources(config, place, folder, warnings)?;
    let bytes = data.values().map(|value| value.value.len()).sum();
    let mut body = Node::empty(Shape::Map, place);
    body.set("apiVersion", Node::string("v1", place))?;
    match kind {
        GeneratedKind::ConfigMap => fill_config_map(&mut body, data)?,
        GeneratedKind::Secret => fill_secret(&mut body, data, config)?,
    }
    if config.options.immutable || shared.value.immutable {
        body.set("immutable", Node::scalar("true", Tag::Bool, place))?;
    }
    let mut metadata = Node::empty(Shape::Map, place);
    metadata.set("name", Node::string(&config.name, &place.key("name")))?;
    if !config.namespace.is_empty() {
        metadata.set(
            "namespace",
            Node::string(&config.namespace, &place.key("namespace")),
        )?;
    }
    body.set("metadata", metadata)?;

    let mut resource = Resource::new(body, schema);
    let own = place.key("options");
    let mut labels = texts(&shared.value.labels, &shared.place, "labels");
    labels.extend(texts(&config.options.labels, &own, "labels"));
    for label in labels.values_mut() {
        label.style = Style::SingleQuoted;
    }
    resource.put_texts("labels", labels)?;
    let mut annotations = texts(&shared.value.annotations, &shared.place, "annotations");
    annotations.extend(texts(&config.options.annotations, &own, "annotations"));
    resource.put_texts("annotations", annotations)?;
    resource.keep_history()?;
    resource.history.needs_hash =
        !config.options.disable_name_suffix_hash && !shared.value.disable_name_suffix_hash;
    Ok(Generated {
        resource,
        bytes,
        behavior: behavior_of(config, place, warnings),
    })
}

fn behavior_of(config: &GeneratorConfig, place: &Place, warnings: &mut Diagnostics) -> Behavior {
    match config.behavior.as_str() {
        "merge" => Behavior::Merge,
        "replace" => Behavior::Replace,
        "" | "create" => Behavior::Create,
        _ => {
            let message = "kustomize does not know this behavior, and takes it for `create`";
            warnings.push(
                place
                    .key("behavior")
                    .quirk(message, "write `create`, `merge` or `replace`"),
            );
            Behavior::Create
        }
    }
}

fn texts(pairs: &Pairs, options: &Place, field: &str) -> BTreeMap<String, Node> {
    let text = |(key, value): (&String, &String)| {
        (
            key.clone(),
            Node::string(value, &options.key(field).key(key)),
        )
    };
    pairs.iter().map(text).collect()
}

fn fill_config_map(body: &mut Node, data: Data) -> Outcome<()> {
    let place = body.place.clone();
    body.set("kind", Node::string("ConfigMap", &place))?;
    for (
        key,
        Placed {
            value,
            place: written,
        },
    ) in data
    {
        let (field, text) = match String::from_utf8(value) {
            Ok(text) => ("data", text),
            Err(binary) => ("binaryData", base64_lines(binary.as_bytes())),
        };
        if let Some(map) = body.get_or_make(field, Shape::Map, &place)? {
            map.push(Key::plain(&key), Node::string(&text, &written));
        }
    }
    Ok(())
}

fn fill_secret(body: &mut Node, data: Data, config: &GeneratorConfig) -> Outcome<()> {
    let place = body.place.clone();
    let secret_type = config
        .secret_type
        .as_deref()
        .filter(|name| !name.is_empty());
    body.set("kind", Node::string("Secret", &place))?;
    body.set(
        "type",
        Node::string(secret_type.unwrap_or("Opaque"), &place.key("type")),
    )?;
    let mut map = Node::empty(Shape::Map, &place);
    for (key, value) in data {
        map.push(
            Key::plain(&key),
            Node::string(&base64_lines(&value.value), &value.place),
        );
    }
    body.set("data", map)
}

/// A long text is cut into lines, each with a line feed, and is hashed so.
fn base64_lines(bytes: &[u8]) -> String {
    let encoded = base64::prelude::BASE64_STANDARD.encode(bytes);
    if encoded.len() < BASE64_LINE {
        return encoded;
    }
    let mut lines = String::new();
    for start in (0..encoded.len()).step_by(BASE64_LINE) {
        lines.push_str(&encoded[start..encoded.len().min(start + BASE64_LINE)]);
        lines.push('\n');
    }
    lines
}

impl Generated {
    /// An object that another kind of generator has made.
    pub fn plain(resource: Resource) -> Self {
        Self {
            resource,
            bytes: 0,
            behavior: Behavior::Create,
        }
    }

    /// `kept_in_merge` is an annotation for which the old object's value wins.
    pub fn add_to(
        self,
        resources: &mut Vec<Resource>,
        names: &mut Names,
        kept_in_merge: &str,
    ) -> Outcome<()> {
        let id = self.resource.id();
        let place = &self.resource.body.place;
        let namesakes = names.positions_of(id.name, resources).iter().copied();
        let mut matches =
            namesakes.filter(|position| resources[*position].all_ids().any(|own| own == id));
        match (matches.next(), matches.next(), self.behavior) {
            (None, _, Behavior::Create) => resources.push(self.resource),
            (None, ..) => {
                let problem = place
                    .key("behavior")
                    .fails(format!("there is no {id} to merge with or to replace"));
                return Err(problem.with_help(
                    "the name and the namespace must be ones that it has, or had, in a base",
                ));
            }
            (Some(_), Some(_), _) => {
                return Err(place.fails(format!("several objects are or were {id}")));
            }
            (Some(old), None, Behavior::Create) => {
                let problem = place.fails(format!(
                    "there is already {id}, from {}",
                    resources[old].body.place.described()
                ));
                return Err(problem.with_help("add `behavior: merge` or `behavior: replace`"));
            }
            (Some(old), None, _) => {
                resources[old] = self.combined_with(&mut resources[old], kept_in_merge)?;
            }
        }
        Ok(())
    }

    /// All of the old object is lost but its name, namespace, labels, annotations, history and, in a merge, its data.
    fn combined_with(self, old: &mut Resource, kept_in_merge: &str) -> Outcome<Resource> {
        let mut new = self.resource;
        let is_merge = self.behavior == Behavior::Merge;
        let kept = old.annotation(kept_in_merge).filter(|_| is_merge).cloned();
        for field in ["labels", "annotations"] {
            let mut texts = old.take_texts(field)?;
            texts.extend(new.take_texts(field)?);
            if field == "annotations" {
                texts.extend(kept.clone().map(|kept| (kept_in_merge.to_owned(), kept)));
                texts.retain(|key, _| key != BOOKKEEPING || old.has_history());
            }
            new.put_texts(field, texts)?;
        }
        let name = old.metadata("name").cloned().unwrap_or_default();
        new.set_metadata("name", name.value(), &name.place)?;
        new.set_namespace(&old.metadata("namespace").cloned().unwrap_or_default())?;
        let needs_hash = new.history.needs_hash && old.history.needs_hash;
        new.history = std::mem::take(&mut old.history);
        new.history.needs_hash = needs_hash;
        new.vars = std::mem::take(&mut old.vars);
        if is_merge {
            merge_data(&mut new.body, &old.body, "data")?;
            merge_data(&mut new.body, &old.body, "binaryData")?;
        }
        Ok(new)
    }
}

fn merge_data(new: &mut Node, old: &Node, field: &str) -> Outcome<()> {
    let own = new.remove(field);
    let mut texts = BTreeMap::new();
    for entry in old
        .get(field)
        .into_iter()
        .chain(&own)
        .flat_map(Node::entries)
    {
        texts.insert(
            &entry.key.text,
            Node::string(entry.value.value(), &entry.value.place),
        );
    }
    if texts.is_empty() {
        return Ok(());
    }
    let mut map = Node::empty(Shape::Map, &new.place);
    for (key, text) in texts {
        map.push(Key::plain(key), text);
    }
    new.set(field, map)
}
