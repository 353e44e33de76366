//! The three fields that hold patches, and how each reads them.

use super::json::JsonPatch;
use crate::diagnostic::Diagnostics;
use crate::kustomize::codes::INVALID_KUSTOMIZATION;
use crate::kustomize::config::{PatchConfig, Placed};
use crate::kustomize::files::Folder;
use crate::kustomize::resource::{Resource, read_resources};
use crate::kustomize::schema::Schema;
use crate::kustomize::select::Target;
use crate::kustomize::tree::{Outcome, Place, Text};

pub enum Patch {
    /// A strategic merge patch that finds its object by id.
    Named {
        patch: Box<Resource>,
        freedom: Freedom,
        /// Whether labels and annotations become strings first, as they do with a target.
        makes_texts: bool,
    },
    Targeted {
        patch: Box<Resource>,
        freedom: Freedom,
        target: Box<Target>,
        /// Where its entry is written.
        place: Place,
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
pub struct Freedom {
    pub name: bool,
    pub kind: bool,
}

impl Patch {
    /// An entry of `patches`.
    pub fn either_form(
        entry: &Placed<&PatchConfig>,
        folder: Folder<'_>,
        schema: &Schema,
        warnings: &mut Diagnostics,
    ) -> Outcome<Vec<Self>> {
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
        let patch = match (read_resources(text.clone(), schema, warnings), target) {
            (Ok(mut patches), Some(target)) if patches.len() == 1 => Self::Targeted {
                patch: Box::new(patches.remove(0)),
                freedom,
                target,
                place: place.clone(),
            },
            (Ok(patches), Some(_)) if !patches.is_empty() => {
                return Err(place.error(
                    INVALID_KUSTOMIZATION,
                    "a patch with a `target` must be a single document",
                ));
            }
            (Ok(patches), _) => {
                let named = |patch: Resource| Self::Named {
                    patch: Box::new(patch),
                    freedom,
                    makes_texts: false,
                };
                return Ok(patches.into_iter().map(named).collect());
            }
            (Err(problem), _) if !is_list(&text.content) => return Err(problem),
            (Err(_), target) => Self::Json {
                patch: JsonPatch::read(text, warnings)?,
                target: target.ok_or_else(|| {
                    place.error(INVALID_KUSTOMIZATION, "a JSON patch needs a `target`")
                })?,
                remembers_id: true,
            },
        };
        Ok(vec![patch])
    }

    /// An entry of `patchesJson6902`. `inline_key` is the field that holds `config.patch`.
    pub fn json(
        entry: &Placed<&PatchConfig>,
        inline_key: &str,
        folder: Folder<'_>,
        warnings: &mut Diagnostics,
    ) -> Outcome<Vec<Self>> {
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
        Ok(vec![Self::Json {
            patch,
            target: Box::new(Target::new(selector, &place.key("target"))?),
            remembers_id: false,
        }])
    }

    /// All of `patchesStrategicMerge`, whose entries are paths or patches. `place` is that list's.
    pub fn strategic(
        entries: &[Placed<&String>],
        place: &Place,
        folder: Folder<'_>,
        schema: &Schema,
        warnings: &mut Diagnostics,
    ) -> Outcome<Vec<Self>> {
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
        let named = |patch: Resource| Self::Named {
            patch: Box::new(patch),
            freedom: Freedom::default(),
            makes_texts: true,
        };
        Ok(patches.into_iter().map(named).collect())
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
