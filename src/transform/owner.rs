//! Marks objects as belonging to an owner, as a Helm-based operator does.

use serde_json::{Value, json};

use super::Context;
use super::metadata::{self, ANNOTATIONS};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::ecosystem::markers;
use crate::object::{self, Loader, Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::schema::{Catalog, Scope};

const REFERENCES: &str = "metadata.ownerReferences";
const DUMP_HELP: &str = "dump the owner with `kubectl get KIND NAME -o yaml`";

enum Stamp {
    Reference,
    /// They make an operator reconcile, and cause no garbage collection.
    Annotations,
    Nothing,
}

pub fn read(
    path: &str,
    written: &Origin,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Object, Failed> {
    let objects = object::read_all(
        super::load(path, written, loader, diagnostics)?,
        diagnostics,
    )?;
    let [owner] = <[Object; 1]>::try_from(objects).map_err(|objects| {
        let message = format!(
            "{path} must hold one owner, and holds {} objects",
            objects.len()
        );
        diagnostics.fail(
            written
                .error(Code::UNSORTED, &FieldPath::root(), message)
                .with_help(DUMP_HELP),
        )
    })?;
    // The garbage collector deletes an object whose owner's UID does not exist, so none is ever made up.
    if let Some(field) = ["metadata.name", "metadata.uid"]
        .into_iter()
        .find(|it| owner.body().at(it).text().is_empty())
    {
        let problem = owner.error(
            Code::UNSORTED,
            &FieldPath::of(field),
            "an owner needs this field, as the cluster has it",
        );
        return Err(diagnostics.fail(problem.with_help(DUMP_HELP)));
    }
    Ok(owner)
}

pub fn stamp(
    objects: &mut [Object],
    owner: &Object,
    context: Context<'_>,
    diagnostics: &mut Diagnostics,
) {
    let catalog = context.catalog(objects);
    let home = match namespace_of_owner(owner, &catalog, context) {
        Ok(home) => home,
        Err(problem) => return diagnostics.push(problem),
    };
    let stamps: Vec<_> = objects
        .iter()
        .map(|object| choose(object, owner, home, &catalog, context))
        .collect();
    for (object, stamp) in objects.iter_mut().zip(stamps) {
        let outcome = stamp.and_then(|stamp| match stamp {
            Stamp::Reference => refer(object, owner),
            Stamp::Annotations => annotate(object, owner, home),
            Stamp::Nothing => Ok(()),
        });
        diagnostics.extend(outcome.err());
    }
}

/// `None` for a cluster-scoped owner. Without its CRD the dump decides, since a server always fills the namespace in.
fn namespace_of_owner<'o>(
    owner: &'o Object,
    catalog: &Catalog<'_>,
    context: Context<'o>,
) -> Result<Option<&'o str>, Diagnostic> {
    match catalog.scope(owner.group(), owner.kind()) {
        Some(Scope::Cluster) => Ok(None),
        None => Ok(owner.namespace()),
        Some(Scope::Namespaced) => owner
            .namespace()
            .or(context.namespace)
            .map(Some)
            .ok_or_else(|| {
                owner
                    .error(
                        Code::UNSORTED,
                        &FieldPath::of("metadata.namespace"),
                        "this owner needs a namespace",
                    )
                    .with_help(DUMP_HELP)
            }),
    }
}

fn choose(
    object: &Object,
    owner: &Object,
    home: Option<&str>,
    catalog: &Catalog<'_>,
    context: Context<'_>,
) -> Result<Stamp, Diagnostic> {
    // Helm 3 never sends hooks, and a delete hook must outlive the owner.
    if markers::is_hook(object) || markers::is_local_config(object) {
        return Ok(Stamp::Nothing);
    }
    let scope = catalog
        .scope(object.group(), object.kind())
        .ok_or_else(|| {
            let message = "this kind's scope is unknown, and decides how its owner is recorded";
            object
                .error(Code::UNSORTED, &FieldPath::of("kind"), message)
                .with_help("pass its CRD with --crds")
        })?;
    let namespace = object
        .namespace()
        .or(context.namespace)
        .or(home)
        .filter(|_| scope == Scope::Namespaced);
    if object.is(owner.group(), owner.kind()) && object.name() == owner.name() && namespace == home
    {
        return Ok(Stamp::Nothing);
    }
    let references = object.body().at(REFERENCES).items();
    if let Some(at) = references
        .iter()
        .position(|it| it["controller"] == true && it["uid"] != *uid(owner))
    {
        let [kind, name, uid] = ["kind", "name", "uid"].map(|key| references[at][key].text());
        let message = format!("it already has another controller, {kind} {name} with UID {uid}");
        return Err(object.error(
            Code::UNSORTED,
            &FieldPath::of(REFERENCES).index(at),
            message,
        ));
    }
    let may_refer = !markers::is_kept(object) && (home.is_none() || namespace == home);
    Ok(if may_refer {
        Stamp::Reference
    } else {
        Stamp::Annotations
    })
}

fn uid(owner: &Object) -> &Value {
    owner.body().at("metadata.uid")
}

fn refer(object: &mut Object, owner: &Object) -> Result<(), Diagnostic> {
    let reference = json!({
        "apiVersion": owner.api_version(), "kind": owner.kind(), "name": owner.name(), "uid": uid(owner),
        "controller": true, "blockOwnerDeletion": true,
    });
    let not_a_list = |object: &Object| {
        object.error(
            Code::UNSORTED,
            &FieldPath::of(REFERENCES),
            "expected a list, inside a map",
        )
    };
    let mut references = match object.body().at(REFERENCES) {
        Value::Array(references) if references.contains(&reference) => return Ok(()),
        Value::Array(references) => references.clone(),
        Value::Null => Vec::new(),
        _ => return Err(not_a_list(object)),
    };
    match references
        .iter_mut()
        .find(|existing| existing["uid"] == *uid(owner))
    {
        Some(existing) => *existing = reference,
        None => references.push(reference),
    }
    let Some(metadata) = object.body_mut().map_at("metadata") else {
        return Err(not_a_list(object));
    };
    metadata.insert("ownerReferences".into(), references.into());
    Ok(())
}

fn annotate(object: &mut Object, owner: &Object, home: Option<&str>) -> Result<(), Diagnostic> {
    let resource = format!("{}/{}", home.unwrap_or_default(), owner.name());
    let kind = match owner.group() {
        "" => owner.kind().to_owned(),
        group => format!("{}.{group}", owner.kind()),
    };
    metadata::set(
        object,
        "",
        ANNOTATIONS,
        "operator-sdk/primary-resource",
        &resource,
    )?;
    metadata::set(
        object,
        "",
        ANNOTATIONS,
        "operator-sdk/primary-resource-type",
        &kind,
    )
}
