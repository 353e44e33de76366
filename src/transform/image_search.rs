//! Finds the images in an object.

use serde_json::Value;

use crate::kube::image::Image;
use crate::object::{Map, Object, ValueExt};
use crate::path::Trail;
use crate::schema::lifecycle;
use crate::schema::pods::{self, CONTAINER_LISTS};

/// Below these keys an `image` is a label, a Ceph disk or a part of a schema.
const OTHER_MEANINGS: [&str; 8] = [
    "annotations",
    "labels",
    "matchLabels",
    "metadata",
    "nodeSelector",
    "openAPIV3Schema",
    "rbd",
    "selector",
];
/// A controller may put one of these neighbours of an `image` after it.
const TAG_FIELDS: [&str; 6] = [
    "digest",
    "imageTag",
    "imageVersion",
    "sha",
    "tag",
    "version",
];
/// A controller may put one of these neighbours of an `image` before it.
const REGISTRY_FIELDS: [&str; 5] = ["hub", "imageRegistry", "registry", "repo", "repository"];

/// How sure it is that some text is an image that a node pulls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ImageCertainty {
    Certain,
    /// A custom resource's `image` has no registry, tag or digest. It may name a machine's disk, unless a rule names it.
    IfNamed,
    /// The text is an argument, a variable or a part of a reference, whose meaning only its reader knows.
    Likely,
}

type ImageVisitor<'v> = dyn FnMut(&str, ImageCertainty, &Trail<'_>) + 'v;

/// Custom resources are searched too, since many embed Kubernetes' containers or have an `image` of their own.
pub fn visit_images(object: &Object, visit: &mut ImageVisitor<'_>) {
    let is_custom = !lifecycle::is_builtin_group(object.group());
    if !is_custom && pods::workload(object).is_none() {
        return;
    }
    let mut search = ImageSearch { is_custom, visit };
    for (key, value) in object.body().entries() {
        if key != "metadata" && key != "status" {
            search.value(value, object.body().as_object(), &Trail::Root.key(key));
        }
    }
}

struct ImageSearch<'s, 'v> {
    is_custom: bool,
    visit: &'s mut ImageVisitor<'v>,
}

impl ImageSearch<'_, '_> {
    /// `holder` is the map that the value is a field of.
    fn value(&mut self, value: &Value, holder: Option<&Map>, trail: &Trail<'_>) {
        match value {
            Value::Object(map) => {
                for (key, value) in map {
                    self.value(value, Some(map), &trail.key(key));
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.value(item, None, &trail.index(index));
                }
            }
            Value::String(text) => self.text(text, holder, trail),
            _ => {}
        }
    }

    fn text(&mut self, text: &str, holder: Option<&Map>, trail: &Trail<'_>) {
        if is_pulled(trail) {
            (self.visit)(text, ImageCertainty::Certain, trail);
        } else if let (Trail::Key(_, "image"), Some(holder)) = (trail, holder) {
            let certainty = if self.is_custom && !has_other_meaning(trail) {
                certainty_of_own_field(text, holder)
            } else {
                ImageCertainty::Likely
            };
            (self.visit)(text, certainty, trail);
        } else if is_argument_or_variable(trail) {
            let word = text.rsplit('=').next().unwrap_or_default();
            if is_fully_spelt_image(word) {
                (self.visit)(word, ImageCertainty::Likely, trail);
            }
        }
    }
}

fn has_other_meaning(trail: &Trail<'_>) -> bool {
    match trail {
        Trail::Root => false,
        Trail::Key(parent, key) => OTHER_MEANINGS.contains(key) || has_other_meaning(parent),
        Trail::Index(parent, _) => has_other_meaning(parent),
    }
}

/// Judges the `image` of a custom resource by its form, and by whether its neighbours may hold the rest of it.
fn certainty_of_own_field(text: &str, holder: &Map) -> ImageCertainty {
    let Some(image) = Image::parse(text) else {
        return ImageCertainty::Likely;
    };
    let has_any = |fields: &[&str]| fields.iter().any(|field| holder.contains_key(*field));
    let is_pinned = image.tag.or(image.digest).is_some();
    let has_registry = image.names_its_registry();
    let is_partial =
        (!is_pinned && has_any(&TAG_FIELDS)) || (!has_registry && has_any(&REGISTRY_FIELDS));
    if is_partial {
        ImageCertainty::Likely
    } else if is_pinned || has_registry {
        ImageCertainty::Certain
    } else {
        ImageCertainty::IfNamed
    }
}

/// The name of the list, if the trail leads to one of its items.
fn list_holding<'t>(trail: &Trail<'t>) -> Option<&'t str> {
    match trail {
        Trail::Index(Trail::Key(_, list), _) => Some(list),
        _ => None,
    }
}

/// Whether the trail leads to the image of a container or of an image volume.
fn is_pulled(trail: &Trail<'_>) -> bool {
    match trail {
        Trail::Key(container, "image") => {
            list_holding(container).is_some_and(|list| CONTAINER_LISTS.contains(&list))
        }
        Trail::Key(Trail::Key(volume, "image"), "reference") => {
            list_holding(volume) == Some("volumes")
        }
        _ => false,
    }
}

fn is_argument_or_variable(trail: &Trail<'_>) -> bool {
    match trail {
        Trail::Key(variable, "value") => list_holding(variable) == Some("env"),
        _ => matches!(list_holding(trail), Some("args" | "command")),
    }
}

/// Almost any word is a valid image, so only one with a registry and a tag or digest is taken for one.
fn is_fully_spelt_image(word: &str) -> bool {
    Image::parse(word)
        .is_some_and(|image| image.names_its_registry() && image.tag.or(image.digest).is_some())
}
