//! What happens once, at the root of a build: hashes, references, vars, the order, and the step from nodes to objects.

use rayon::prelude::*;
use serde_json::Value;

use super::accumulate::Accumulated;
use super::build_metadata::{ORIGIN, TRANSFORMATIONS};
use super::codes::INVALID_KUSTOMIZATION;
use super::config::SortOptions;
use super::generators::add_hashes;
use super::graph::LayerFile;
use super::resource::{BOOKKEEPING, Resource};
use super::specs::{FieldSpec, KINDS_FIRST, KINDS_LAST, Purpose, rank};
use super::transformers::{AddPairs, expand_vars, fix_references};
use super::tree::{self, Node, Outcome, Place, Reading};
use crate::diagnostic::Diagnostics;
use crate::object::Object;
use crate::object::codes::NOT_AN_OBJECT;

const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";
const MANAGED_BY: (&str, &str) = ("app.kubernetes.io/managed-by", "kustomize-v5.8.1");
/// kustomize takes these off every object, also where the input has them.
const REMOVED_ANNOTATIONS: [&str; 9] = [
    BOOKKEEPING,
    "config.k8s.io/id",
    "config.kubernetes.io/index",
    "config.kubernetes.io/path",
    "internal.config.kubernetes.io/annotations-migration-resource-id",
    "internal.config.kubernetes.io/id",
    "internal.config.kubernetes.io/index",
    "internal.config.kubernetes.io/path",
    "internal.config.kubernetes.io/seqindent",
];
/// Below this much text, starting threads costs more than it saves.
const PARALLEL_BYTES: usize = 128 * 1024;

pub fn finish(
    held: Accumulated,
    root: &LayerFile,
    warnings: &mut Diagnostics,
) -> Outcome<Vec<Object>> {
    let is_large = held.bytes >= PARALLEL_BYTES;
    let mut resources = held.resources;
    let specs = held.specs.unwrap_or_default();
    warnings.extend(held.warnings);
    add_hashes(&mut resources)?;
    fix_references(&specs, &mut resources)?;
    expand_vars(
        &held.vars,
        specs.list(Purpose::VarReference),
        &mut resources,
        warnings,
    )?;
    for resource in &resources {
        if resource.kind().is_empty()
            || (resource.name().is_empty() && !resource.kind().ends_with("List"))
        {
            return Err(resource.body.place.error(
                NOT_AN_OBJECT,
                "a patch has left this object with no kind or no name",
            ));
        }
    }
    resources.retain(|resource| {
        resource
            .annotation(LOCAL_CONFIG)
            .is_none_or(|flag| flag.value() == "false")
    });
    Resource::require_distinct(&resources, |position| {
        resources[position].body.place.clone()
    })?;
    sort(
        &mut resources,
        root.settings.sort_options.as_ref(),
        &root.place,
    )?;

    let asks_for = |option: &str| {
        root.settings
            .build_metadata
            .iter()
            .any(|asked| asked == option)
    };
    if asks_for("managedByLabel") {
        let label = AddPairs {
            pairs: [(MANAGED_BY.0.to_owned(), MANAGED_BY.1.to_owned())].into(),
            specs: vec![FieldSpec::creating("metadata/labels")],
            place: root.place.key("buildMetadata"),
        };
        label.apply(&mut resources, warnings)?;
    }
    let mut removed = REMOVED_ANNOTATIONS.to_vec();
    removed.extend((!asks_for("originAnnotations")).then_some(ORIGIN));
    removed.extend((!asks_for("transformerAnnotations")).then_some(TRANSFORMATIONS));
    let convert = |resource| into_object(resource, &removed);
    let converted: Vec<Outcome<(Object, Diagnostics)>> = match is_large {
        true => resources.into_par_iter().map(convert).collect(),
        false => resources.into_iter().map(convert).collect(),
    };
    let mut objects = Vec::with_capacity(converted.len());
    for outcome in converted {
        let (object, own_warnings) = outcome?;
        objects.push(object);
        warnings.extend(own_warnings);
    }
    Ok(objects)
}

fn sort(resources: &mut [Resource], options: Option<&SortOptions>, root: &Place) -> Outcome<()> {
    let kinds = options.and_then(|options| options.legacy_sort_options.as_ref());
    match (options.map_or("legacy", |options| &options.order), kinds) {
        ("fifo", None) => return Ok(()),
        ("legacy", _) => {}
        _ => {
            let message =
                "`order` must be `fifo` or `legacy`, and only `legacy` takes `legacySortOptions`";
            return Err(root
                .key("sortOptions")
                .error(INVALID_KUSTOMIZATION, message));
        }
    }
    resources.sort_by_cached_key(|resource| {
        let gvk = resource.gvk();
        let kind_rank = match kinds {
            Some(kinds) => rank(gvk.kind, &kinds.order_first, &kinds.order_last),
            None => rank(gvk.kind, KINDS_FIRST, KINDS_LAST),
        };
        // The core group comes last, but Kubernetes' own Namespaces lead other kinds of that name.
        let is_unlisted = kinds.is_some_and(|kinds| kind_rank == kinds.order_first.len());
        let follows_namespaces = gvk.kind != "Namespace" || !gvk.group.is_empty() || is_unlisted;
        let namespace = if resource.namespace().is_empty() {
            "~X"
        } else {
            resource.namespace()
        };
        (
            kind_rank,
            follows_namespaces,
            gvk.sort_text(),
            format!("{namespace}|{}", resource.name()),
        )
    });
    Ok(())
}

fn into_object(mut resource: Resource, removed: &[&str]) -> Outcome<(Object, Diagnostics)> {
    let mut warnings = Diagnostics::default();
    resource.warn_of_lost_types("annotations", &mut warnings);
    let mut annotations = resource.take_texts("annotations")?;
    annotations.retain(|key, _| !removed.contains(&key.as_str()));
    resource.put_texts("annotations", annotations)?;
    if resource.was_patched {
        check_leftovers(&resource.body, &mut warnings)?;
    }
    let body: Value = tree::to_value(&resource.body, Reading::ThroughText, &mut warnings)?;
    Ok((
        Object::new(body, tree::origin_of_tree(resource.body)),
        warnings,
    ))
}

/// Looks for what patches have left in an object that was never meant for the cluster.
fn check_leftovers(node: &Node, warnings: &mut Diagnostics) -> Outcome<()> {
    for entry in node.entries() {
        let key = &*entry.key.text;
        if key == BOOKKEEPING {
            return Err(node.place.needs_kustomize(
                "a patch copies these annotations together with kustomize's own",
            ));
        }
        let is_directive = matches!(key, "$patch" | "$retainKeys")
            || key.starts_with("$setElementOrder/")
            || key.starts_with("$deleteFromPrimitiveList/");
        if is_directive {
            let message = "kustomize does not obey this directive here, and prints it as data";
            let help =
                "it replaces a custom resource's lists whole; use a JSON patch to change one item";
            warnings.push(entry.value.place.quirk(message, help));
        }
    }
    node.children()
        .try_for_each(|child| check_leftovers(child, warnings))
}
