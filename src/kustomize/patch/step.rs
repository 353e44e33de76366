//! The three fields that hold patches: how each reads them, and finds their objects.

use super::json::JsonPatch;
use super::strategic::{self, Winner};
use crate::diagnostic::Diagnostics;
use crate::kustomize::codes::INVALID_KUSTOMIZATION;
use crate::kustomize::config::{PatchConfig, Placed};
use crate::kustomize::files::Folder;
use crate::kustomize::resource::{BOOKKEEPING, Resource, read_resources};
use crate::kustomize::schema::Schema;
use crate::kustomize::select::Target;
use crate::kustomize::tree::{Node, Outcome, Place, Text};

pub struct Patches {
    form: Form,
    place: Place,
}

enum Form {
    /// Each finds its object by id.
    Strategic {
        patches: Vec<Resource>,
        freedom: Freedom,
        /// Whether labels and annotations become strings first, as they do with a target.
        makes_texts: bool,
    },
    Targeted {
        patch: Box<Resource>,
        freedom: Freedom,
        target: Box<Target>,
    },
    Json {
        patch: JsonPatch,
        target: Box<Target>,
        /// Whether references follow if it renames an object.
        remembers_id: bool,
    },
}

/// What a strategic patch may change of an object's id.
#[derive(Clone, Copy, Default)]
struct Freedom {
    name: bool,
    kind: bool,
}

impl Patches {
    /// An entry of `patches`.
    pub fn either_form(
        entry: &Placed<&PatchConfig>,
        folder: Folder<'_>,
        schema: &Schema,
        warnings: &mut Diagnostics,
    ) -> Outcome<Self> {
        let Placed {
            value: config,
            place,
        } = entry;
        let text = text_of(config.patch.trim(), &config.path, "patch", folder, place)?;
        let target = match &config.target {
            Some(selector) => Some(Box::new(Target::new(selector, &place.key("target"))?)),
            None => None,
        };
        let freedom = Freedom {
            name: config.options.allow_name_change,
            kind: config.options.allow_kind_change,
        };
        let form = match (read_resources(text.clone(), schema, warnings), target) {
            (Ok(mut patches), Some(target)) if patches.len() == 1 => Form::Targeted {
                patch: Box::new(patches.remove(0)),
                freedom,
                target,
            },
            (Ok(patches), Some(_)) if !patches.is_empty() => {
                return Err(place.error(
                    INVALID_KUSTOMIZATION,
                    "a patch with a `target` must be a single document",
                ));
            }
            (Ok(patches), _) => Form::Strategic {
                patches,
                freedom,
                makes_texts: false,
            },
            (Err(problem), _) if !is_list(&text.content) => return Err(problem),
            (Err(_), target) => Form::Json {
                patch: JsonPatch::read(text, warnings)?,
                target: target.ok_or_else(|| {
                    place.error(INVALID_KUSTOMIZATION, "a JSON patch needs a `target`")
                })?,
                remembers_id: true,
            },
        };
        Ok(Self {
            form,
            place: place.clone(),
        })
    }

    /// An entry of `patchesJson6902`. `inline_key` is the field that holds `config.patch`.
    pub fn json(
        entry: &Placed<&PatchConfig>,
        inline_key: &str,
        folder: Folder<'_>,
        warnings: &mut Diagnostics,
    ) -> Outcome<Self> {
        let Placed {
            value: config,
            place,
        } = entry;
        let Some(selector) = config
            .target
            .as_ref()
            .filter(|target| !target.name.is_empty())
        else {
            return Err(place.error(
                INVALID_KUSTOMIZATION,
                "this patch needs a `target` with a `name`",
            ));
        };
        let patch = JsonPatch::read(
            text_of(&config.patch, &config.path, inline_key, folder, place)?,
            warnings,
        )?;
        if patch.is_empty() {
            return Err(place.error(INVALID_KUSTOMIZATION, "this patch has no operations"));
        }
        let form = Form::Json {
            patch,
            target: Box::new(Target::new(selector, &place.key("target"))?),
            remembers_id: false,
        };
        Ok(Self {
            form,
            place: place.clone(),
        })
    }

    /// All of `patchesStrategicMerge`, whose entries are paths or patches. `place` is that list's.
    pub fn strategic(
        entries: &[Placed<&String>],
        place: &Place,
        folder: Folder<'_>,
        schema: &Schema,
        warnings: &mut Diagnostics,
    ) -> Outcome<Self> {
        let mut patches = Vec::new();
        for entry in entries {
            match read_resources(Text::inline(entry.value, &entry.place), schema, warnings) {
                Ok(inline) => patches.extend(inline),
                Err(problem) if entry.value.contains('\n') => return Err(problem),
                Err(_) => patches.extend(read_resources(
                    folder.read_text(entry.value, &entry.place)?,
                    schema,
                    warnings,
                )?),
            }
        }
        if patches.is_empty() {
            return Err(place.error(INVALID_KUSTOMIZATION, "these entries hold no patch"));
        }
        let form = Form::Strategic {
            patches,
            freedom: Freedom::default(),
            makes_texts: true,
        };
        Ok(Self {
            form,
            place: place.clone(),
        })
    }

    pub fn apply(&self, resources: &mut Vec<Resource>, warnings: &mut Diagnostics) -> Outcome<()> {
        match &self.form {
            Form::Strategic {
                patches,
                freedom,
                makes_texts,
            } => {
                for patch in patches {
                    let position = only_match(patch, resources)?;
                    let patch = prepared(patch, *freedom, *makes_texts, warnings)?;
                    if !merge_into(&mut resources[position], patch.body, *freedom, warnings)? {
                        resources.remove(position);
                    }
                }
                Ok(())
            }
            Form::Targeted {
                patch,
                freedom,
                target,
            } => self.apply_to_target(
                &prepared(patch, *freedom, true, warnings)?,
                *freedom,
                target,
                resources,
                warnings,
            ),
            Form::Json {
                patch,
                target,
                remembers_id,
            } => {
                for resource in resources
                    .iter_mut()
                    .filter(|resource| target.selects(resource))
                {
                    if *remembers_id {
                        resource.remember_id()?;
                    }
                    apply_json(patch, resource, warnings)?;
                }
                Ok(())
            }
        }
    }

    fn apply_to_target(
        &self,
        patch: &Resource,
        freedom: Freedom,
        target: &Target,
        resources: &mut Vec<Resource>,
        warnings: &mut Diagnostics,
    ) -> Outcome<()> {
        for mut resource in std::mem::take(resources) {
            if target.selects(&resource) {
                let mut body = patch.body.clone();
                let version = resource.body.get("apiVersion").unwrap_or(&resource.body);
                body.set(
                    "apiVersion",
                    Node::untagged(resource.api_version(), &version.place),
                )?;
                if !merge_into(&mut resource, body, freedom, warnings)? {
                    continue;
                }
            }
            resources.push(resource);
        }
        Resource::require_distinct(resources, |_| self.place.clone())
    }
}

fn text_of(
    inline: &str,
    path: &str,
    inline_key: &str,
    folder: Folder<'_>,
    place: &Place,
) -> Outcome<Text> {
    match (inline, path) {
        ("", "") => Err(place.error(
            INVALID_KUSTOMIZATION,
            format!("a patch needs `path` or `{inline_key}`"),
        )),
        ("", _) => folder.read_text(path, &place.key("path")),
        (_, "") => Ok(Text::inline(inline, &place.key(inline_key))),
        _ => Err(place.error(
            INVALID_KUSTOMIZATION,
            format!("a patch cannot have both `path` and `{inline_key}`"),
        )),
    }
}

/// Whether YAML opens as a list, and so is meant as a JSON patch.
fn is_list(text: &str) -> bool {
    let is_content =
        |line: &&str| !line.is_empty() && !line.starts_with('#') && !line.starts_with("---");
    let first = text.lines().map(str::trim).find(is_content);
    first.is_some_and(|line| line.starts_with(['-', '[']))
}

fn only_match(patch: &Resource, resources: &[Resource]) -> Outcome<usize> {
    let id = patch.id();
    let is_match = |position: &usize| resources[*position].all_ids().any(|own| own == id);
    let matches: Vec<usize> = (0..resources.len()).filter(is_match).collect();
    let place = &patch.metadata("name").unwrap_or(&patch.body).place;
    match matches[..] {
        [only] => Ok(only),
        [] => {
            let problem = place.fails(format!("this patch finds no {id}"));
            let is_near = |resource: &&Resource| {
                resource
                    .all_ids()
                    .any(|own| own.name == id.name && own.gvk.kind == id.gvk.kind)
            };
            Err(match resources.iter().find(is_near) {
                Some(near) => problem.with_help(format!(
                    "the API version and the namespace must match too; there is {} of `{}`",
                    near.id(),
                    near.api_version()
                )),
                None => problem,
            })
        }
        _ => Err(place
            .fails(format!(
                "this patch finds several objects that are or were {id}"
            ))
            .with_help("give it a `target`")),
    }
}

fn prepared(
    patch: &Resource,
    freedom: Freedom,
    makes_texts: bool,
    warnings: &mut Diagnostics,
) -> Outcome<Resource> {
    let mut patch = patch.clone();
    if makes_texts {
        patch.make_texts("labels", warnings)?;
    }
    if makes_texts || freedom.name || freedom.kind {
        patch.make_texts("annotations", warnings)?;
    }
    Ok(patch)
}

/// Returns whether the object is still there.
fn merge_into(
    resource: &mut Resource,
    patch: Node,
    freedom: Freedom,
    warnings: &mut Diagnostics,
) -> Outcome<bool> {
    if freedom.name || freedom.kind {
        resource.remember_id()?;
    }
    let api_version = resource.body.get("apiVersion").cloned();
    let kind = resource.body.get("kind").cloned().unwrap_or_default();
    let name = resource.metadata("name").cloned().unwrap_or_default();
    let namespace = resource.metadata("namespace").cloned().unwrap_or_default();
    let place = patch.place.clone();
    resource.was_patched = true;
    match strategic::merge(&mut resource.body, patch, &resource.schema, warnings)? {
        Winner::Neither => return Ok(false),
        Winner::Patch => {
            let message =
                "kustomize does nothing with a patch that has `$patch: replace` at its top";
            warnings.push(place.quirk(
                message,
                "put the directive into the maps that it should replace",
            ));
        }
        Winner::Target => {}
    }
    // A patch only repeats the API version, so a problem with that is the object's own.
    if let (Some(own), Some(merged)) = (api_version, resource.body.get_mut("apiVersion"))
        && own.text() == merged.text()
    {
        merged.place = own.place;
    }
    if !freedom.kind {
        resource
            .body
            .set("kind", Node::untagged(kind.text(), &kind.place))?;
    }
    if !freedom.name {
        resource.set_metadata("name", name.value(), &name.place)?;
    }
    resource.set_namespace(&namespace)?;
    resource.settle(&place, warnings);
    Ok(true)
}

fn apply_json(
    patch: &JsonPatch,
    resource: &mut Resource,
    warnings: &mut Diagnostics,
) -> Outcome<()> {
    let object = resource.id().to_string();
    resource.was_patched = true;
    patch.apply(&mut resource.body, &object, warnings)?;
    // kustomize puts its own annotations back, whatever the patch did to them.
    resource.make_texts("annotations", warnings)?;
    if resource.has_history() && resource.annotation(BOOKKEEPING).is_none() {
        resource.keep_history()?;
    }
    Ok(())
}
