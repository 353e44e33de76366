//! Adds containers and volumes to pods, after those that they have.

use serde_json::Value;

use super::images::Rewriter;
use super::selection::Selection;
use super::spec::SidecarRule;
use super::{Context, metadata};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::kube::syntax;
use crate::object::{Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::schema::{self, pods::CONTAINER_LISTS};
use crate::server;

const VOLUMES: &str = "volumes";

pub struct Sidecar {
    selection: Selection,
    /// Each container or volume, with the list of the pod's spec that it joins.
    items: Vec<(&'static str, Value)>,
}

impl Sidecar {
    pub fn new(
        rule: &SidecarRule,
        written: &Origin,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        if rule.containers.is_empty() && rule.init_containers.is_empty() {
            diagnostics.push(written.error(
                Code::UNSORTED,
                &FieldPath::root(),
                "a sidecar needs `containers` or `initContainers`",
            ));
        }
        let lists = [
            ("initContainers", &rule.init_containers),
            ("containers", &rule.containers),
            (VOLUMES, &rule.volumes),
        ];
        let mut items = Vec::new();
        for (list, values) in lists {
            for (index, item) in values.iter().enumerate() {
                check_item(
                    list,
                    item,
                    &written.inside(&FieldPath::of(list).index(index)),
                    diagnostics,
                );
                items.push((list, item.clone()));
            }
        }
        Ok(Self {
            selection: Selection::new(&rule.target, rule.optional, written, diagnostics)?,
            items,
        })
    }

    pub fn inject(
        &self,
        objects: &mut [Object],
        images: &Rewriter,
        context: Context<'_>,
        diagnostics: &mut Diagnostics,
    ) {
        let found = self.selection.find(objects, context).into_iter();
        let workloads: Vec<_> = found
            .filter_map(|at| Some((at, metadata::pod_template(&objects[at])?)))
            .collect();
        if workloads.is_empty() {
            diagnostics.extend(self.selection.unmatched("workload", objects, context));
        }
        for (at, workload) in workloads {
            let (object, spec) = (
                &mut objects[at],
                FieldPath::of(workload.template).key("spec"),
            );
            let joined = self
                .items
                .iter()
                .try_for_each(|(list, item)| join(object, &spec, list, item, images));
            diagnostics.extend(joined.err().or_else(|| self.misfit(object, &spec)));
        }
    }

    /// What goes wrong with these containers in this pod, once they are in it.
    fn misfit(&self, object: &Object, path: &FieldPath) -> Option<Diagnostic> {
        let spec = path.get(object.body())?;
        let claims = object
            .body()
            .at("spec.volumeClaimTemplates")
            .items()
            .iter()
            .map(|claim| &claim["metadata"]);
        let volumes: Vec<&str> = spec[VOLUMES]
            .items()
            .iter()
            .chain(claims)
            .map(|it| it["name"].text())
            .collect();
        let mut mounted = self
            .items
            .iter()
            .flat_map(|(_, item)| item["volumeMounts"].items())
            .map(|it| it["name"].text());
        if let Some(name) = mounted.find(|name| !volumes.contains(name)) {
            let problem = object.error(
                Code::UNSORTED,
                &path.key(VOLUMES),
                format!("the sidecar mounts `{name}`, which this pod lacks"),
            );
            return Some(
                problem.with_help("add it to the rule's `volumes`, or narrow the rule's `target`"),
            );
        }
        let runs_once = matches!(spec["restartPolicy"].text(), "Never" | "OnFailure");
        (runs_once && self.items.iter().any(|(list, _)| *list == "containers")).then(|| {
            let warning = object.warning(
                Code::UNSORTED,
                &path.key("restartPolicy"),
                "this pod completes only if its sidecar exits too",
            );
            warning
                .with_help("put the sidecar under `initContainers`, with `restartPolicy: Always`")
        })
    }
}

fn check_item(list: &str, item: &Value, written: &Origin, diagnostics: &mut Diagnostics) {
    let shape = schema::shape_named(if list == VOLUMES {
        "core.v1.Volume"
    } else {
        "core.v1.Container"
    });
    for fault in server::check_value(item, &shape) {
        diagnostics.push(
            written
                .locate(fault.path())
                .into_iter()
                .fold(fault, Diagnostic::at),
        );
    }
    if let Err(rule) = syntax::dns_label(item["name"].text()) {
        diagnostics.push(written.error(
            Code::UNSORTED,
            &FieldPath::of("name"),
            format!("a name is required, and {rule}"),
        ));
    }
    if list != VOLUMES && item["image"].text().is_empty() {
        diagnostics.push(written.error(
            Code::UNSORTED,
            &FieldPath::of("image"),
            "a container needs an image",
        ));
    }
}

fn join(
    object: &mut Object,
    path: &FieldPath,
    list: &str,
    item: &Value,
    images: &Rewriter,
) -> Result<(), Diagnostic> {
    let spec = path.get(object.body()).unwrap_or(&Value::Null);
    // All of a pod's containers share one set of names.
    for rival in if list == VOLUMES {
        &[VOLUMES][..]
    } else {
        &CONTAINER_LISTS
    } {
        let Some(at) = spec[rival]
            .items()
            .iter()
            .position(|it| it["name"] == item["name"])
        else {
            continue;
        };
        if *rival == list
            && with_final_image(&spec[list][at], images) == with_final_image(item, images)
        {
            return Ok(());
        }
        let message = format!(
            "the sidecar's `{}` has the same name as this, and differs",
            item["name"].text()
        );
        return Err(object
            .error(Code::UNSORTED, &path.key(rival).index(at), message)
            .with_help("rename it, or patch this one instead"));
    }
    let spec = path
        .get_mut(object.body_mut())
        .and_then(Value::as_object_mut);
    match spec.map(|spec| spec.entry(list).or_insert(Value::Null)) {
        Some(Value::Array(items)) => items.push(item.clone()),
        Some(absent @ Value::Null) => *absent = vec![item.clone()].into(),
        _ => {
            return Err(object.error(
                Code::UNSORTED,
                &path.key(list),
                "expected a list, inside a map",
            ));
        }
    }
    Ok(())
}

/// As the later steps leave it, which is how a second run finds it.
fn with_final_image(item: &Value, images: &Rewriter) -> Value {
    let mut item = item.clone();
    for path in ["image", "image.reference"] {
        if let Some(Value::String(image)) = item.at_mut(path) {
            *image = images.rewritten(image);
        }
    }
    item
}
