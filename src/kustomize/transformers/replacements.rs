//! `replacements`, which copy one field's value into others.

use super::embedded;
use super::replacement_targets::FieldFinder;
use crate::diagnostic::Diagnostics;
use crate::kustomize::codes::INVALID_KUSTOMIZATION;
use crate::kustomize::config::{
    self, FieldOptions, Placed, Replacement, ReplacementSource, ReplacementTarget, Strictness,
};
use crate::kustomize::files::Folder;
use crate::kustomize::resource::{BOOKKEEPING, Gvk, Id, Resource};
use crate::kustomize::select::Target;
use crate::kustomize::tree::{self, Node, Outcome, Place, Shape, Step};

const DEFAULT_PATH: &str = "metadata.name";
/// Copies of shorter texts cannot add up to much, so the object's size is not checked after them.
const LONG_TEXT: usize = 1024;

pub struct Replacements(Vec<Placed<Replacement>>);

impl Replacements {
    pub fn read(
        entries: Vec<Placed<&Replacement>>,
        folder: Folder<'_>,
        warnings: &mut Diagnostics,
    ) -> Outcome<Self> {
        let mut all = Vec::new();
        for Placed { value, place } in entries {
            if value.path.is_empty() {
                let value = value.clone();
                all.push(Placed { value, place });
                continue;
            }
            if value.source.is_some() || !value.targets.is_empty() {
                return Err(place.error(
                    INVALID_KUSTOMIZATION,
                    "a replacement with a `path` can have nothing else",
                ));
            }
            let (data, file) =
                tree::read_data(folder.read_text(&value.path, &place.key("path"))?, warnings)?;
            let written = match data.as_array() {
                Some(items) => items
                    .iter()
                    .enumerate()
                    .map(|(index, item)| (item, file.index(index)))
                    .collect(),
                None if data.is_object() => vec![(&data, file)],
                None => {
                    return Err(place
                        .key("path")
                        .error(INVALID_KUSTOMIZATION, "this file holds no replacement"));
                }
            };
            for (data, place) in written {
                let value = config::decode(data, &place, Strictness::Lenient)?;
                all.push(Placed { value, place });
            }
        }
        Ok(Self(all))
    }

    pub fn apply(&self, resources: &mut [Resource], warnings: &mut Diagnostics) -> Outcome<()> {
        for Placed {
            value: replacement,
            place,
        } in &self.0
        {
            let mut source = match (&replacement.source, &replacement.source_value) {
                _ if replacement.targets.is_empty() => {
                    return Err(place.error(INVALID_KUSTOMIZATION, "a replacement needs `targets`"));
                }
                (Some(config), None) => Source::of_field(config, resources, &place.key("source"))?,
                (None, Some(text)) => Source {
                    value: Node::untagged(text, &place.key("sourceValue")),
                    field: None,
                },
                _ => {
                    return Err(place.error(
                        INVALID_KUSTOMIZATION,
                        "a replacement needs either `source` or `sourceValue`",
                    ));
                }
            };
            for target in config::placed(&replacement.targets, place, "targets") {
                copy_to_objects(&mut source, &target, resources, warnings)?;
            }
        }
        Ok(())
    }
}

struct Source {
    value: Node,
    /// The object's position and the field's path. If the replacement writes there too, later targets get the new value.
    field: Option<(usize, Vec<Step>)>,
}

impl Source {
    fn of_field(
        config: &ReplacementSource,
        resources: &[Resource],
        place: &Place,
    ) -> Outcome<Self> {
        let is_source = |position: &usize| is_named_by(&resources[*position], config);
        let position = match (0..resources.len()).filter(is_source).collect::<Vec<_>>()[..] {
            [only] => only,
            [] => return Err(place.fails("this source matches no object")),
            [first, second, ..] => {
                let message = format!(
                    "this source matches both {} and {}",
                    resources[first].id(),
                    resources[second].id()
                );
                return Err(place.fails(message));
            }
        };
        let resource = &resources[position];
        let path = if config.field_path.is_empty() {
            DEFAULT_PATH
        } else {
            &config.field_path
        };
        let path_place = place.key("fieldPath");
        let steps = tree::path_steps(path, &path_place)?;
        let Some(found) =
            tree::find(&resource.body, &steps, &path_place)?.filter(|found| !found.is_empty())
        else {
            return Err(path_place.fails(format!("{} has no value at `{path}`", resource.id())));
        };
        if holds_bookkeeping(found) {
            return Err(path_place.needs_kustomize("this would copy kustomize's own annotations"));
        }
        let mut value = found.clone();
        tree::forget_twins(&mut value);
        let options = &config.options;
        if options.delimiter.is_empty() {
            return Ok(Self {
                value,
                field: Some((position, steps)),
            });
        }
        value.expect(Shape::Scalar)?;
        let index = usize::try_from(options.index).ok();
        let Some(part) = index.and_then(|index| found.text().split(&options.delimiter).nth(index))
        else {
            return Err(place.key("options").fails(format!(
                "the value has no part {}, counted from 0",
                options.index
            )));
        };
        value.set_text(part, &found.place);
        Ok(Self { value, field: None })
    }

    /// kustomize copies from the live node, so such a target would see its own half-made copy.
    fn refuse_target_inside(&self, position: usize, path: &Placed<&String>) -> Outcome<()> {
        let Some((own, steps)) = &self.field else {
            return Ok(());
        };
        if *own != position || self.value.shape() == Shape::Scalar {
            return Ok(());
        }
        let target = tree::path_steps(path.value, &path.place)?;
        let may_agree = |pair: (&Step, &Step)| match pair {
            (Step::Key(one), Step::Key(other)) => one == other,
            (Step::Index(one), Step::Index(other)) => one == other,
            _ => true,
        };
        if target.len() > steps.len() && steps.iter().zip(&target).all(may_agree) {
            let message = "this would copy a value into a part of itself";
            return Err(path.place.needs_kustomize(message));
        }
        Ok(())
    }

    fn read_again(&mut self, position: usize, resource: &Resource) {
        if let Some((own, steps)) = &self.field
            && *own == position
            && let Ok(Some(found)) = tree::find(&resource.body, steps, &self.value.place)
        {
            self.value = found.clone();
            tree::forget_twins(&mut self.value);
        }
    }
}

/// Unlike a target, a source is named by plain text. Here no namespace is `default` for every kind.
fn is_named_by(resource: &Resource, config: &ReplacementSource) -> bool {
    let wanted = Gvk {
        group: &config.group,
        version: &config.version,
        kind: &config.kind,
    };
    let present = Id {
        gvk: resource.gvk(),
        name: resource.name(),
        namespace: Id::namespace_for(resource.namespace()),
    };
    resource.earlier_ids().chain([present]).any(|id| {
        id.gvk.fits(wanted)
            && (config.name.is_empty() || id.name == config.name)
            && (config.namespace.is_empty() || id.namespace == config.namespace)
    })
}

fn holds_bookkeeping(node: &Node) -> bool {
    node.get(BOOKKEEPING).is_some() || node.children().any(holds_bookkeeping)
}

fn copy_to_objects(
    source: &mut Source,
    target: &Placed<&ReplacementTarget>,
    resources: &mut [Resource],
    warnings: &mut Diagnostics,
) -> Outcome<()> {
    let Placed {
        value: config,
        place,
    } = target;
    let Some(select) = &config.select else {
        return Err(place.error(INVALID_KUSTOMIZATION, "a target needs `select`"));
    };
    let selected = Target::new(select, &place.key("select"))?;
    let mut rejected = Vec::new();
    for reject in config::placed(&config.reject, place, "reject") {
        rejected.push(Target::new(reject.value, &reject.place)?);
    }
    let default_paths = [DEFAULT_PATH.to_owned()];
    let paths = if config.field_paths.is_empty() {
        &default_paths[..]
    } else {
        &config.field_paths
    };
    let paths = config::placed(paths, place, "fieldPaths");
    for (position, resource) in resources.iter_mut().enumerate() {
        // A rejection's id and its selectors each reject by themselves.
        let rejects = |reject: &Target| {
            (reject.names_an_id() && reject.matches_an_id(resource))
                || (reject.names_metadata() && reject.matches_metadata(resource))
        };
        if !selected.matches_an_id(resource)
            || !selected.matches_metadata(resource)
            || rejected.iter().any(rejects)
        {
            continue;
        }
        for path in &paths {
            source.refuse_target_inside(position, path)?;
            copy_to_fields(&source.value, path, &config.options, resource, warnings)?;
            resource.settle(&path.place, warnings);
            source.read_again(position, resource);
        }
    }
    Ok(())
}

fn copy_to_fields(
    value: &Node,
    path: &Placed<&String>,
    options: &FieldOptions,
    resource: &mut Resource,
    warnings: &mut Diagnostics,
) -> Outcome<()> {
    let place = &path.place;
    let steps = tree::path_steps(path.value, place)?;
    let mut finder = FieldFinder {
        creates: options.create.then(|| value.shape()),
        place,
        warnings,
    };
    let body = &mut resource.body;
    let count = match embedded::steps_to_text(body, &steps, &finder) {
        Some(length) => {
            let (outer, inner) = steps.split_at(length);
            let holder = tree::find_mut(body, outer, place)?;
            let text = embedded::rewritten(holder, inner, value, &mut finder)?;
            holder.set_text(&text, &holder.place.clone());
            1
        }
        None => finder.each(body, &steps, &mut |field| write(field, value, options))?,
    };
    if count == 0 {
        let problem = place.fails(format!("{} has no field `{}`", resource.id(), path.value));
        return Err(if options.create {
            problem
        } else {
            problem.with_help("`options: {create: true}` makes it")
        });
    }
    if value.shape() != Shape::Scalar || value.text().len() > LONG_TEXT {
        tree::has_room(&resource.body, place)?;
    }
    Ok(())
}

fn write(field: &mut Node, value: &Node, options: &FieldOptions) -> Outcome<()> {
    if options.delimiter.is_empty() {
        embedded::write(field, value);
        return Ok(());
    }
    field.expect(Shape::Scalar)?;
    let mut parts: Vec<&str> = field.text().split(&options.delimiter).collect();
    match usize::try_from(options.index) {
        Err(_) => parts.insert(0, value.value()),
        Ok(index) if index >= parts.len() => parts.push(value.value()),
        Ok(index) => parts[index] = value.value(),
    }
    field.set_text(&parts.join(&options.delimiter), &value.place);
    Ok(())
}
