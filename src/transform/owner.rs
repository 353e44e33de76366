//! Marks objects as belonging to an owner, as a Helm-based operator does.

use serde_json::{Value, json};

use super::metadata::{self, ANNOTATIONS};
use super::step::{Batch, Reach, Tally, TransformStep};
use super::{codes, load};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::ecosystem::markers;
use crate::object::{Loader, Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::schema::codes::WRONG_TYPE;
use crate::schema::{Catalog, Scope};
use crate::server::Cluster;

const REFERENCES: &str = "metadata.ownerReferences";
const OWNER_NAME_ANNOTATION: &str = "operator-sdk/primary-resource";
const OWNER_KIND_ANNOTATION: &str = "operator-sdk/primary-resource-type";
const DUMP_HELP: &str = "dump the owner with `kubectl get KIND NAME -o yaml`";

/// How an object records its owner.
enum OwnerMark {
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
    let mut objects = load::objects(path, written, loader, diagnostics)?;
    if objects.len() != 1 {
        let message = format!(
            "{path} must hold one owner, and holds {} objects",
            objects.len()
        );
        let problem = written.error(codes::INVALID_OWNER, &FieldPath::root(), message);
        return Err(diagnostics.fail(problem.with_help(DUMP_HELP)));
    }
    let owner = objects.remove(0);
    // The garbage collector deletes an object whose owner's UID does not exist, so none is ever made up.
    for field in ["metadata.name", "metadata.uid"] {
        if owner.body().at(field).text().is_empty() {
            let message = "an owner needs this field, as the cluster has it";
            return Err(diagnostics.fail(incomplete(&owner, field, message)));
        }
    }
    Ok(owner)
}

fn incomplete(owner: &Object, field: &str, message: &str) -> Diagnostic {
    owner
        .error(codes::INVALID_OWNER, &FieldPath::of(field), message)
        .with_help(DUMP_HELP)
}

pub struct StampOwner<'s> {
    pub owner: &'s Object,
}

impl TransformStep for StampOwner<'_> {
    fn reach(&self) -> Reach {
        Reach::OneObject
    }

    /// A CRD gives the scope of its resources, and perhaps of the owner.
    fn consults(&self, object: &Object) -> bool {
        object.is_crd()
    }

    fn apply(&self, batch: &mut Batch<'_>, tally: &mut Tally, diagnostics: &mut Diagnostics) {
        let cluster = batch.cluster;
        let with_own_crds = cluster.with_crds_of(batch.objects.iter());
        let catalog = with_own_crds.catalog();
        let home = match namespace_of_owner(self.owner, catalog, cluster) {
            Ok(home) => home,
            Err(problem) => {
                tally.fault = Some(problem);
                return;
            }
        };
        let marks: Vec<_> = batch
            .objects
            .iter()
            .map(|object| choose_mark(object, self.owner, home, catalog, cluster))
            .collect();
        for (object, mark) in batch.objects.iter_mut().zip(marks) {
            let outcome = object.edit(|object| match mark {
                Ok(OwnerMark::Reference) => refer(object, self.owner),
                Ok(OwnerMark::Annotations) => annotate(object, self.owner, home),
                Ok(OwnerMark::Nothing) => Ok(()),
                Err(problem) => Err(problem),
            });
            if let Err(problem) = outcome {
                diagnostics.push(problem);
            }
        }
    }

    fn conclude(&self, tally: Tally, _: &'_ Cluster<'_>, diagnostics: &mut Diagnostics) {
        if let Some(problem) = tally.fault {
            diagnostics.push(problem);
        }
    }
}

/// `None` for a cluster-scoped owner. Without its CRD the dump decides, since a server always fills the namespace in.
fn namespace_of_owner<'o>(
    owner: &'o Object,
    catalog: &Catalog<'_>,
    cluster: &Cluster<'o>,
) -> Result<Option<&'o str>, Diagnostic> {
    match catalog.scope(owner.group(), owner.kind()) {
        Some(Scope::Cluster) => Ok(None),
        None => Ok(owner.namespace()),
        Some(Scope::Namespaced) => match owner.namespace().or(cluster.namespace()) {
            Some(namespace) => Ok(Some(namespace)),
            None => Err(incomplete(
                owner,
                "metadata.namespace",
                "this owner needs a namespace",
            )),
        },
    }
}

/// `home` is the owner's namespace.
fn choose_mark(
    object: &Object,
    owner: &Object,
    home: Option<&str>,
    catalog: &Catalog<'_>,
    cluster: &Cluster<'_>,
) -> Result<OwnerMark, Diagnostic> {
    // Helm 3 never sends hooks, and a delete hook must outlive the owner.
    if markers::is_hook(object) || markers::is_local_config(object) {
        return Ok(OwnerMark::Nothing);
    }
    let namespace = match catalog.scope(object.group(), object.kind()) {
        Some(Scope::Namespaced) => object.namespace().or(cluster.namespace()).or(home),
        Some(Scope::Cluster) => None,
        None => {
            let message = "this kind's scope is unknown, and decides how its owner is recorded";
            let problem = object.error(codes::OWNED_SCOPE_UNKNOWN, &FieldPath::of("kind"), message);
            return Err(problem.with_help("pass its CRD with --crds"));
        }
    };
    let is_owner = object.is(owner.group(), owner.kind())
        && object.name() == owner.name()
        && namespace == home;
    if is_owner {
        return Ok(OwnerMark::Nothing);
    }
    refuse_other_controller(object, owner)?;
    if !markers::is_kept(object) && (home.is_none() || namespace == home) {
        Ok(OwnerMark::Reference)
    } else {
        Ok(OwnerMark::Annotations)
    }
}

fn refuse_other_controller(object: &Object, owner: &Object) -> Result<(), Diagnostic> {
    for (index, reference) in object
        .view()
        .at(REFERENCES)
        .value()
        .items()
        .iter()
        .enumerate()
    {
        if reference["controller"] == true && reference["uid"] != *uid(owner) {
            let message = format!(
                "it already has another controller, {} {} with UID {}",
                reference["kind"].text(),
                reference["name"].text(),
                reference["uid"].text()
            );
            let path = FieldPath::of(REFERENCES).index(index);
            return Err(object.error(codes::ALREADY_CONTROLLED, &path, message));
        }
    }
    Ok(())
}

fn uid(owner: &Object) -> &Value {
    owner.body().at("metadata.uid")
}

fn refer(object: &mut Object, owner: &Object) -> Result<(), Diagnostic> {
    let reference = json!({
        "apiVersion": owner.api_version(),
        "kind": owner.kind(),
        "name": owner.name(),
        "uid": uid(owner),
        "controller": true,
        "blockOwnerDeletion": true,
    });
    let mut references = match object.body().at(REFERENCES) {
        Value::Array(references) if references.contains(&reference) => return Ok(()),
        Value::Array(references) => references.clone(),
        Value::Null => Vec::new(),
        _ => return Err(references_unwritable(object)),
    };
    match references
        .iter()
        .position(|existing| existing["uid"] == *uid(owner))
    {
        Some(index) => references[index] = reference,
        None => references.push(reference),
    }
    let Some(metadata) = object.body_mut().map_at("metadata") else {
        return Err(references_unwritable(object));
    };
    metadata.insert("ownerReferences".into(), references.into());
    Ok(())
}

fn references_unwritable(object: &Object) -> Diagnostic {
    object.error(
        WRONG_TYPE,
        &FieldPath::of(REFERENCES),
        "expected a list, inside a map",
    )
}

fn annotate(object: &mut Object, owner: &Object, home: Option<&str>) -> Result<(), Diagnostic> {
    let name = format!("{}/{}", home.unwrap_or_default(), owner.name());
    let kind = match owner.group() {
        "" => owner.kind().to_owned(),
        group => format!("{}.{group}", owner.kind()),
    };
    metadata::set(object, "", ANNOTATIONS, OWNER_NAME_ANNOTATION, &name)?;
    metadata::set(object, "", ANNOTATIONS, OWNER_KIND_ANNOTATION, &kind)
}
