//! Finds the objects of each patch, and changes them.

use super::json::JsonPatch;
use super::read::{Freedom, Patch};
use super::strategic::{self, Winner};
use crate::diagnostic::Diagnostics;
use crate::kustomize::agenda::Agenda;
use crate::kustomize::resource::{self, BOOKKEEPING, Resource};
use crate::kustomize::select::shown_to_targets;
use crate::kustomize::tree::{Node, Outcome, Place};
use crate::select::clue::Clue;

pub fn apply_patches(
    patches: &[Patch],
    resources: &mut Vec<Resource>,
    warnings: &mut Diagnostics,
) -> Outcome<()> {
    let mut agenda = Agenda::of(patches, clues_of);
    for (position, resource) in resources.iter().enumerate() {
        agenda.enter(position, 0, || shown_to_targets(resource));
    }
    let mut patching = Patching {
        slots: resources.drain(..).map(Some).collect(),
        are_ids_distinct: false,
        warnings,
    };
    for (number, patch) in patches.iter().enumerate() {
        for position in patching.apply(patch, &agenda.take_due(number))? {
            if let Some(changed) = &patching.slots[position] {
                agenda.enter(position, number + 1, || shown_to_targets(changed));
            }
        }
    }
    resources.extend(patching.slots.into_iter().flatten());
    Ok(())
}

fn clues_of(patch: &Patch) -> Vec<Clue> {
    match patch {
        Patch::Named { patch, .. } => {
            let id = patch.id();
            let parts = [id.name, id.gvk.kind, id.namespace];
            Vec::from(parts.map(|part| Clue::any_of([part.to_owned()])))
        }
        Patch::Targeted { target, .. } | Patch::Json { target, .. } => target.clues(),
    }
}

struct Patching<'w> {
    /// A deleted object leaves its slot empty, so that the others keep their positions.
    slots: Vec<Option<Resource>>,
    /// Whether that has been checked, and no id has changed since.
    are_ids_distinct: bool,
    warnings: &'w mut Diagnostics,
}

impl Patching<'_> {
    /// Returns the positions of the `candidates` that it has changed.
    fn apply(&mut self, patch: &Patch, candidates: &[usize]) -> Outcome<Vec<usize>> {
        match patch {
            Patch::Named {
                patch,
                freedom,
                makes_texts,
            } => {
                let position = self.only_match(patch, candidates)?;
                let body = prepared(patch, *freedom, *makes_texts, self.warnings)?.body;
                self.change(position, |resource, warnings| {
                    merge_into(resource, body, *freedom, warnings)
                })?;
                Ok(vec![position])
            }
            Patch::Targeted {
                patch,
                freedom,
                target,
                place,
            } => {
                let patch = prepared(patch, *freedom, true, self.warnings)?;
                let selected = self.those(candidates, |resource| target.selects(resource));
                for position in &selected {
                    self.change(*position, |resource, warnings| {
                        let body = in_version_of(resource, &patch.body)?;
                        merge_into(resource, body, *freedom, warnings)
                    })?;
                }
                self.require_distinct(place)?;
                Ok(selected)
            }
            Patch::Json {
                patch,
                target,
                remembers_id,
            } => {
                let selected = self.those(candidates, |resource| target.selects(resource));
                for position in &selected {
                    self.change(*position, |resource, warnings| {
                        if *remembers_id {
                            resource.remember_id()?;
                        }
                        apply_json(patch, resource, warnings)?;
                        Ok(true)
                    })?;
                }
                Ok(selected)
            }
        }
    }

    fn those(&self, candidates: &[usize], test: impl Fn(&Resource) -> bool) -> Vec<usize> {
        let passes = |position: &usize| self.slots[*position].as_ref().is_some_and(&test);
        candidates.iter().copied().filter(passes).collect()
    }

    /// `edit` returns whether the object is still there.
    fn change(
        &mut self,
        position: usize,
        edit: impl FnOnce(&mut Resource, &mut Diagnostics) -> Outcome<bool>,
    ) -> Outcome<()> {
        let Some(resource) = &mut self.slots[position] else {
            return Ok(());
        };
        let id_before = written_id(resource);
        if !edit(resource, self.warnings)? {
            self.slots[position] = None;
        } else if written_id(resource) != id_before {
            self.are_ids_distinct = false;
        }
        Ok(())
    }

    fn require_distinct(&mut self, cause: &Place) -> Outcome<()> {
        if !self.are_ids_distinct {
            let present: Vec<&Resource> = self.slots.iter().flatten().collect();
            let identified = present.iter().map(|each| (each.id(), &each.body.place));
            resource::require_distinct(identified, |_| cause.clone())?;
            self.are_ids_distinct = true;
        }
        Ok(())
    }

    fn only_match(&self, patch: &Resource, candidates: &[usize]) -> Outcome<usize> {
        let id = patch.id();
        let matches = self.those(candidates, |resource| {
            resource.all_ids().any(|own| own == id)
        });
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
                Err(match self.slots.iter().flatten().find(is_near) {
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
}

fn written_id(resource: &Resource) -> [String; 4] {
    let parts = [
        resource.api_version(),
        resource.kind(),
        resource.name(),
        resource.namespace(),
    ];
    parts.map(str::to_owned)
}

/// A patch with a target takes the API version of each object that it meets.
fn in_version_of(resource: &Resource, patch: &Node) -> Outcome<Node> {
    let version = resource.body.get("apiVersion").unwrap_or(&resource.body);
    let mut body = patch.clone();
    body.set(
        "apiVersion",
        Node::untagged(resource.api_version(), &version.place),
    )?;
    Ok(body)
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
