//! Adds objects to a stream, each before whatever may need it.

use foldhash::HashMap;

use super::Context;
use crate::diagnostic::{Code, Diagnostics, Failed};
use crate::ecosystem::markers;
use crate::object::{self, Identity, Loader, Object, Origin, find_duplicates};
use crate::path::FieldPath;
use crate::schema::{Catalog, order};

pub fn read(
    path: &str,
    written: &Origin,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    let objects = object::read_all(
        super::load(path, written, loader, diagnostics)?,
        diagnostics,
    )?;
    if objects.is_empty() {
        return Err(diagnostics.fail(written.error(
            Code::UNSORTED,
            &FieldPath::root(),
            format!("{path} holds no objects to add"),
        )));
    }
    Ok(objects)
}

/// Returns the objects whose places the added ones took, for [`restore`].
pub fn insert(
    objects: &mut Vec<Object>,
    added: &[Object],
    context: Context<'_>,
    diagnostics: &mut Diagnostics,
) -> Vec<Object> {
    if added.is_empty() {
        return Vec::new();
    }
    for app in added.iter().filter(|object| object.is("dryrig", "App")) {
        let problem = app.error(
            Code::UNSORTED,
            &FieldPath::of("kind"),
            "one App cannot add another",
        );
        diagnostics.push(problem.with_help("name both configs: `dryrig render FIRST SECOND`"));
    }
    let catalog = Catalog::new(objects.iter().chain(added).chain(context.crds));
    let identify = |object| (catalog.identity(object, context.namespace), object);
    diagnostics.extend(find_duplicates(added.iter().map(identify)));
    let present = positions(objects, &catalog, context);
    let places: Vec<_> = added
        .iter()
        .map(|object| present.get(&key(object, &catalog, context)).copied())
        .collect();

    let (mut displaced, mut new) = (Vec::new(), Vec::new());
    for (object, place) in added.iter().cloned().zip(places) {
        match place {
            Some(at) => displaced.push(std::mem::replace(&mut objects[at], object)),
            None => new.push(object),
        }
    }
    // Helm 3 installs in the order printed.
    new.sort_by_key(order::rank);
    let mut new = new.into_iter().peekable();
    for object in std::mem::take(objects) {
        objects.extend(std::iter::from_fn(|| {
            new.next_if(|next| order::rank(next) < order::rank(&object))
        }));
        objects.push(object);
    }
    objects.extend(new);
    displaced
}

/// An added object may take the place only of what an earlier run of the same steps made of it, which then stays.
pub fn restore(
    objects: &mut [Object],
    displaced: Vec<Object>,
    context: Context<'_>,
    diagnostics: &mut Diagnostics,
) {
    if displaced.is_empty() {
        return;
    }
    let (catalog, name) = (context.catalog(objects), FieldPath::of("metadata.name"));
    let present = positions(objects, &catalog, context);
    let places: Vec<_> = displaced
        .iter()
        .map(|old| present.get(&key(old, &catalog, context)).copied())
        .collect();
    for (old, at) in displaced
        .into_iter()
        .zip(places)
        .filter_map(|(old, at)| Some((old, at?)))
    {
        if markers::without_bookkeeping(&objects[at]) == markers::without_bookkeeping(&old) {
            objects[at] = old;
        } else {
            let place = old
                .origin()
                .locate(&name)
                .map(|at| format!(", at {at}"))
                .unwrap_or_default();
            let problem = objects[at].error(
                Code::UNSORTED,
                &name,
                format!("the input already has an object of this name{place}"),
            );
            diagnostics.push(problem.with_help("rename one, or patch the input's object instead"));
        }
    }
}

type Key = (Identity, bool);

fn key(object: &Object, catalog: &Catalog<'_>, context: Context<'_>) -> Key {
    (
        catalog.identity(object, context.namespace),
        markers::is_hook(object),
    )
}

fn positions(
    objects: &[Object],
    catalog: &Catalog<'_>,
    context: Context<'_>,
) -> HashMap<Key, usize> {
    let named = objects
        .iter()
        .enumerate()
        .filter(|(_, object)| !object.name().is_empty());
    named
        .map(|(at, object)| (key(object, catalog, context), at))
        .collect()
}
