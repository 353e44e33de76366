//! Adds objects to a stream, each before whatever may need it.

use foldhash::HashMap;

use super::step::{Batch, Reach, Tally, TransformStep};
use super::{codes, load};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::ecosystem::markers;
use crate::object::{Identity, Loader, Object, Origin, find_duplicates};
use crate::path::FieldPath;
use crate::schema::{Catalog, order};

pub fn read(
    path: &str,
    written: &Origin,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    let objects = load::objects(path, written, loader, diagnostics)?;
    if objects.is_empty() {
        let message = format!("{path} holds no objects to add");
        let problem = written.error(codes::NOTHING_TO_ADD, &FieldPath::root(), message);
        return Err(diagnostics.fail(problem));
    }
    Ok(objects)
}

/// An added object that the input has too takes its place, until [`RestoreDisplaced`] compares the two.
pub struct AddObjects<'s> {
    pub added: &'s [Object],
}

impl TransformStep for AddObjects<'_> {
    fn reach(&self) -> Reach {
        Reach::AllObjects
    }

    fn apply(&self, batch: &mut Batch<'_>, _: &mut Tally, diagnostics: &mut Diagnostics) {
        for object in self.added {
            if object.is("dryrig", "App") {
                diagnostics.push(app_adds_app(object));
            }
        }
        let namespace = batch.cluster.namespace();
        let with_own_crds = batch
            .cluster
            .with_crds_of(batch.objects.iter().chain(self.added));
        let catalog = with_own_crds.catalog();
        let identified = self
            .added
            .iter()
            .map(|object| (catalog.identity(object, namespace), object));
        diagnostics.extend(find_duplicates(identified));
        let positions = positions_among(self.added, batch.objects, catalog, namespace);

        let mut new = Vec::new();
        for (object, position) in self.added.iter().cloned().zip(positions) {
            match position {
                Some(at) => {
                    let displaced = std::mem::replace(&mut batch.objects[at], object);
                    batch.displaced.push(displaced);
                }
                None => new.push(object),
            }
        }
        insert_in_install_order(batch.objects, new);
    }
}

fn app_adds_app(app: &Object) -> Diagnostic {
    app.error(
        codes::APP_ADDS_APP,
        &FieldPath::of("kind"),
        "one App cannot add another",
    )
    .with_help("name both configs: `dryrig render FIRST SECOND`")
}

/// Helm 3 installs in the order printed.
fn insert_in_install_order(objects: &mut Vec<Object>, mut new: Vec<Object>) {
    new.sort_by_key(order::rank);
    let mut new = new.into_iter().peekable();
    for object in std::mem::take(objects) {
        while let Some(earlier) = new.next_if(|next| order::rank(next) < order::rank(&object)) {
            objects.push(earlier);
        }
        objects.push(object);
    }
    objects.extend(new);
}

/// An added object may take the place only of what an earlier run of the same steps made of it, which then stays.
pub struct RestoreDisplaced;

impl TransformStep for RestoreDisplaced {
    fn reach(&self) -> Reach {
        Reach::AllObjects
    }

    fn apply(&self, batch: &mut Batch<'_>, _: &mut Tally, diagnostics: &mut Diagnostics) {
        let displaced = std::mem::take(&mut batch.displaced);
        if displaced.is_empty() {
            return;
        }
        let with_own_crds = batch.cluster.with_crds_of(batch.objects.iter());
        let catalog = with_own_crds.catalog();
        let positions = positions_among(
            &displaced,
            batch.objects,
            catalog,
            batch.cluster.namespace(),
        );
        for (old, position) in displaced.into_iter().zip(positions) {
            let Some(at) = position else { continue };
            let added = &mut batch.objects[at];
            if markers::without_bookkeeping(added) == markers::without_bookkeeping(&old) {
                *added = old;
            } else {
                diagnostics.push(name_taken(added, &old));
            }
        }
    }
}

fn name_taken(added: &Object, old: &Object) -> Diagnostic {
    let name = FieldPath::of("metadata.name");
    let message = match old.origin().locate(&name) {
        Some(at) => format!("the input already has an object of this name, at {at}"),
        None => "the input already has an object of this name".to_owned(),
    };
    added
        .error(codes::ADDED_OBJECT_EXISTS, &name, message)
        .with_help("rename one, or patch the input's object instead")
}

/// A Helm hook may share its name with an ordinary object.
#[derive(PartialEq, Eq, Hash)]
struct StreamIdentity {
    identity: Identity,
    is_hook: bool,
}

/// For each of `wanted`, the position of the same object among `objects`.
fn positions_among(
    wanted: &[Object],
    objects: &[Object],
    catalog: &Catalog<'_>,
    namespace: Option<&str>,
) -> Vec<Option<usize>> {
    let identify = |object: &Object| StreamIdentity {
        identity: catalog.identity(object, namespace),
        is_hook: markers::is_hook(object),
    };
    let mut positions = HashMap::default();
    for (at, object) in objects.iter().enumerate() {
        if !object.name().is_empty() {
            positions.insert(identify(object), at);
        }
    }
    wanted
        .iter()
        .map(|object| positions.get(&identify(object)).copied())
        .collect()
}
