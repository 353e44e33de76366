//! Makes manifests of an input, which may be a dump of a cluster.

use foldhash::HashMap;

use super::left_out::{Makers, is_dumped};
use super::summary::ObjectRemark;
use super::{codes, dumped, exposure, round_trip, trim};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity};
use crate::ecosystem::markers;
use crate::object::{Identity, Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::Scope;
use crate::server::{Cluster, keep_only_content};
use crate::{config, validate};

/// The objects that the config is to render, and those that it is not.
pub struct Prepared {
    pub objects: Vec<Object>,
    pub left_out: Vec<ObjectRemark>,
}

/// Takes out the objects and the fields that a cluster has added to what was deployed.
pub fn remove_cluster_state(
    input: Vec<Object>,
    diagnostics: &mut Diagnostics,
) -> Result<Prepared, Failed> {
    for app in input.iter().filter(|object| config::is_app(object)) {
        let message = "this is a config already, and not a manifest";
        let problem = app.error(codes::IMPORTS_APP, &FieldPath::of("kind"), message);
        diagnostics.push(problem.with_help("import only manifests, such as what it renders to"));
    }
    diagnostics.check()?;

    let makers = Makers::among(&input);
    let autoscalers: Vec<Object> = input
        .iter()
        .filter(|object| object.is("autoscaling", "HorizontalPodAutoscaler"))
        .cloned()
        .collect();
    let mut objects = Vec::new();
    let mut left_out = Vec::new();
    for mut object in input {
        if let Some(reason) = makers.reason_to_leave_out(&object) {
            left_out.push(ObjectRemark::new(&object, reason));
            continue;
        }
        if is_dumped(&object) {
            let is_autoscaled = autoscalers.iter().any(|scaler| scales(scaler, &object));
            object.set_body(dumped::as_manifest(&object, is_autoscaled));
        }
        dumped::remove_records(object.body_mut());
        objects.push(object);
    }
    Ok(Prepared { objects, left_out })
}

pub fn scales(autoscaler: &Object, workload: &Object) -> bool {
    let target = autoscaler.body().at("spec.scaleTargetRef");
    autoscaler.namespace() == workload.namespace()
        && target["kind"] == workload.kind()
        && target["name"] == workload.name()
}

/// Puts the objects in their namespaces, checks them as a server would, and shortens them.
pub fn settle(
    prepared: &mut Prepared,
    namespace: Option<&str>,
    cluster: &Cluster<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<(), Failed> {
    for object in &mut prepared.objects {
        keep_manifest(object, namespace, cluster);
    }
    remove_repeats(prepared, cluster);

    // The warnings are those that `render` will give, at the lines of the config.
    let problems = validate::validate(&prepared.objects, cluster).into_iter();
    diagnostics.extend(problems.filter(|problem| problem.severity() == Severity::Error));
    diagnostics.check()?;
    diagnostics.extend(hook_warning(&prepared.objects));
    diagnostics.extend(exposure::warnings(&prepared.objects, cluster));

    for object in &mut prepared.objects {
        let resource = cluster.resource_or_schemaless(object.api_version(), object.kind());
        trim::trim(object.body_mut(), resource);
    }
    Ok(())
}

/// Leaves an object its content, and the namespace that it is installed in.
fn keep_manifest(object: &mut Object, default_namespace: Option<&str>, cluster: &Cluster<'_>) {
    let namespace = match cluster.catalog().scope(object.group(), object.kind()) {
        Some(Scope::Cluster) => None,
        // kubectl ignores the namespace of a kind that turns out to have none.
        Some(Scope::Namespaced) | None => match object.body().at("metadata.namespace") {
            written if written.is_zero() => default_namespace.map(Into::into),
            written => Some(written.clone()),
        },
    };
    let resource = cluster.resource_or_schemaless(object.api_version(), object.kind());
    let body = object.body_mut();
    keep_only_content(body, resource);
    if let Some(namespace) = namespace
        && let Some(metadata) = body.map_at("metadata")
    {
        metadata.insert("namespace".into(), namespace);
    }
}

/// Of two objects with one identity, a mere copy or a hook goes. Any other pair is left for validation to report.
fn remove_repeats(prepared: &mut Prepared, cluster: &Cluster<'_>) {
    let mut kept: Vec<Object> = Vec::new();
    let mut positions: HashMap<Identity, usize> = HashMap::default();
    for mut object in std::mem::take(&mut prepared.objects) {
        let position = *positions
            .entry(cluster.identity(&object))
            .or_insert(kept.len());
        let earlier = kept.get_mut(position).filter(|_| !object.name().is_empty());
        let Some(earlier) = earlier else {
            kept.push(object);
            continue;
        };
        if round_trip::first_difference(earlier, &object, cluster).is_none() {
            continue;
        }
        if markers::is_hook(earlier) && !markers::is_hook(&object) {
            std::mem::swap(earlier, &mut object);
        }
        if markers::is_hook(&object) {
            let reason = "it is a Helm hook with the name of another object";
            prepared.left_out.push(ObjectRemark::new(&object, reason));
        } else {
            kept.push(object);
        }
    }
    prepared.objects = kept;
}

fn hook_warning(objects: &[Object]) -> Option<Diagnostic> {
    let mut hooks = objects.iter().filter(|object| markers::is_hook(object));
    let first = hooks.next()?;
    let message = match hooks.count() {
        0 => "this Helm hook will be applied like any other object".to_owned(),
        others => {
            format!("this Helm hook, and {others} more, will be applied like any other object")
        }
    };
    let path = FieldPath::of("metadata.annotations").key(markers::HELM_HOOK);
    let warning = first.warning(codes::IMPORTED_HOOK, &path, message);
    Some(warning.with_help("to leave hooks and tests out, import `helm template --no-hooks`"))
}
