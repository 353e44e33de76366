//! Finds the images in an object.

use serde_json::Value;

use crate::kube::image::Image;
use crate::object::{Object, ValueExt};
use crate::path::Trail;
use crate::schema::lifecycle;
use crate::schema::pods::{self, CONTAINER_LISTS};

/// How sure it is that some text is an image that a node pulls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ImageCertainty {
    Certain,
    /// The text is an argument, a variable or a custom resource's own field, whose meaning only its reader knows.
    Likely,
}

type ImageVisitor<'v> = dyn FnMut(&str, ImageCertainty, &Trail<'_>) + 'v;

/// Custom resources are searched too, since many embed Kubernetes' containers.
pub fn visit_images(object: &Object, visit: &mut ImageVisitor<'_>) {
    if pods::workload(object).is_none() && lifecycle::is_builtin_group(object.group()) {
        return;
    }
    for (key, value) in object.body().entries() {
        if key != "metadata" && key != "status" {
            search(value, &Trail::Root.key(key), visit);
        }
    }
}

fn search(value: &Value, trail: &Trail<'_>, visit: &mut ImageVisitor<'_>) {
    match value {
        Value::Object(map) => {
            for (key, value) in map {
                search(value, &trail.key(key), visit);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                search(item, &trail.index(index), visit);
            }
        }
        Value::String(text) => visit_text(text, trail, visit),
        _ => {}
    }
}

fn visit_text(text: &str, trail: &Trail<'_>, visit: &mut ImageVisitor<'_>) {
    if is_pulled(trail) {
        visit(text, ImageCertainty::Certain, trail);
    } else if matches!(trail, Trail::Key(_, "image")) {
        visit(text, ImageCertainty::Likely, trail);
    } else if is_argument_or_variable(trail) {
        let word = text.rsplit('=').next().unwrap_or_default();
        if is_fully_spelt_image(word) {
            visit(word, ImageCertainty::Likely, trail);
        }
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
