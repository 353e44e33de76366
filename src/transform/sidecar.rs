//! Adds containers and volumes to pods, after those that they have.

use serde_json::Value;

use super::images::ImageRewriter;
use super::selection::Selection;
use super::spec::SidecarRule;
use super::step::{Batch, Reach, Tally, TransformStep};
use super::targeting::Targeted;
use super::{codes, metadata};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::kube::syntax;
use crate::object::{Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::schema::codes::WRONG_TYPE;
use crate::schema::{Release, pods::CONTAINER_LISTS};
use crate::server::{self, Cluster};

const VOLUMES: &str = "volumes";

pub struct Sidecar {
    pub selection: Selection,
    items: Vec<SidecarItem>,
}

/// A container or a volume.
struct SidecarItem {
    /// The list of the pod's spec that it joins.
    list: &'static str,
    body: Value,
    written: Origin,
}

impl Sidecar {
    pub fn new(
        rule: &SidecarRule,
        written: &Origin,
        release: &Release,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        if rule.containers.is_empty() && rule.init_containers.is_empty() {
            let message = "a sidecar needs `containers` or `initContainers`";
            diagnostics.push(written.error(codes::INVALID_SIDECAR, &FieldPath::root(), message));
        }
        let mut items = read_items(
            "initContainers",
            &rule.init_containers,
            written,
            release,
            diagnostics,
        );
        items.extend(read_items(
            "containers",
            &rule.containers,
            written,
            release,
            diagnostics,
        ));
        items.extend(read_items(
            VOLUMES,
            &rule.volumes,
            written,
            release,
            diagnostics,
        ));
        Ok(Self {
            selection: Selection::new(&rule.target, rule.optional, written, diagnostics)?,
            items,
        })
    }

    /// What goes wrong with these containers in the pod spec at `path`, once they are in it.
    fn misfit(&self, object: &Object, path: &FieldPath) -> Option<Diagnostic> {
        let spec = path.get(object.body())?;
        if let Some(name) = self.missing_volume(object, spec) {
            let message = format!("the sidecar mounts `{name}`, which this pod lacks");
            let problem = object.error(codes::SIDECAR_VOLUME_MISSING, &path.key(VOLUMES), message);
            return Some(
                problem.with_help("add it to the rule's `volumes`, or narrow the rule's `target`"),
            );
        }
        let runs_once = matches!(spec["restartPolicy"].text(), "Never" | "OnFailure");
        if runs_once && self.items.iter().any(|item| item.list == "containers") {
            let message = "this pod completes only if its sidecar exits too";
            let warning = object.warning(
                codes::SIDECAR_BLOCKS_COMPLETION,
                &path.key("restartPolicy"),
                message,
            );
            return Some(warning.with_help(
                "put the sidecar under `initContainers`, with `restartPolicy: Always`",
            ));
        }
        None
    }

    /// The first volume that the sidecar mounts, and that neither the pod nor a StatefulSet's claims provide.
    fn missing_volume(&self, object: &Object, spec: &Value) -> Option<&str> {
        let volumes = spec[VOLUMES].items();
        let claims = object.body().at("spec.volumeClaimTemplates").items();
        let is_provided = |name: &str| {
            volumes.iter().any(|volume| volume["name"].text() == name)
                || claims
                    .iter()
                    .any(|claim| claim.at("metadata.name").text() == name)
        };
        let mounts = self
            .items
            .iter()
            .flat_map(|item| item.body["volumeMounts"].items());
        mounts
            .map(|mount| mount["name"].text())
            .find(|name| !is_provided(name))
    }
}

fn read_items(
    list: &'static str,
    bodies: &[Value],
    rule: &Origin,
    release: &Release,
    diagnostics: &mut Diagnostics,
) -> Vec<SidecarItem> {
    let mut items = Vec::new();
    for (index, body) in bodies.iter().enumerate() {
        let item = SidecarItem {
            list,
            body: body.clone(),
            written: rule.inside(&FieldPath::of(list).index(index)),
        };
        item.check(release, diagnostics);
        items.push(item);
    }
    items
}

impl SidecarItem {
    fn is_volume(&self) -> bool {
        self.list == VOLUMES
    }

    fn check(&self, release: &Release, diagnostics: &mut Diagnostics) {
        let written = &self.written;
        let type_name = if self.is_volume() {
            "core.v1.Volume"
        } else {
            "core.v1.Container"
        };
        for fault in server::check_value(&self.body, release.shape_named(type_name)) {
            match written.locate(fault.path()) {
                Some(location) => diagnostics.push(fault.at(location)),
                None => diagnostics.push(fault),
            }
        }
        if let Err(rule) = syntax::dns_label(self.body["name"].text()) {
            let message = format!("a name is required, and {rule}");
            diagnostics.push(written.error(
                codes::INVALID_SIDECAR,
                &FieldPath::of("name"),
                message,
            ));
        }
        if !self.is_volume() && self.body["image"].text().is_empty() {
            let message = "a container needs an image";
            diagnostics.push(written.error(
                codes::INVALID_SIDECAR,
                &FieldPath::of("image"),
                message,
            ));
        }
    }

    /// The lists in which its name must be unique. All of a pod's containers share one set of names.
    fn rival_lists(&self) -> &'static [&'static str] {
        if self.is_volume() {
            &[VOLUMES]
        } else {
            &CONTAINER_LISTS
        }
    }

    fn append_to(&self, object: &mut Object, spec_path: &FieldPath) -> Result<(), Diagnostic> {
        let spec = spec_path
            .get_mut(object.body_mut())
            .and_then(Value::as_object_mut);
        let mut list = None;
        if let Some(spec) = spec {
            list = Some(spec.entry(self.list).or_insert(Value::Null));
        }
        let index = list.as_deref().map_or(0, |list| list.items().len());
        match list {
            Some(Value::Array(items)) => items.push(self.body.clone()),
            Some(absent @ Value::Null) => *absent = vec![self.body.clone()].into(),
            _ => {
                let path = spec_path.key(self.list);
                return Err(object.error(WRONG_TYPE, &path, "expected a list, inside a map"));
            }
        }
        object.borrow_field(spec_path.key(self.list).index(index), self.written.clone());
        Ok(())
    }
}

pub struct InjectSidecars<'s> {
    pub sidecars: Targeted<'s, Sidecar>,
    /// A later step changes the sidecar's image too, and a second run must still know the sidecar.
    pub images: &'s ImageRewriter,
}

impl TransformStep for InjectSidecars<'_> {
    fn reach(&self) -> Reach {
        Reach::OneObject
    }

    fn consults(&self, object: &Object) -> bool {
        self.sidecars.consults(object)
    }

    fn apply(&self, batch: &mut Batch<'_>, tally: &mut Tally, _: &mut Diagnostics) {
        tally.search.note_present(batch.objects);
        let mut round = self.sidecars.round(batch);
        while let Some(turn) = round.next_turn(batch) {
            for at in turn.found {
                let object = &mut batch.objects[at];
                let Some(workload) = metadata::pod_template(object) else {
                    continue;
                };
                let spec_path = FieldPath::of(workload.template).key("spec");
                let mut messages = Diagnostics::default();
                object.edit(|object| match self.inject(turn.rule, object, &spec_path) {
                    Ok(()) => messages.extend(turn.rule.misfit(object, &spec_path)),
                    Err(problem) => messages.push(problem),
                });
                tally.search.note_match(turn.number, messages);
            }
        }
    }

    fn conclude(&self, tally: Tally, cluster: &Cluster<'_>, diagnostics: &mut Diagnostics) {
        tally
            .search
            .conclude(self.sidecars.selections(), "workload", cluster, diagnostics);
    }
}

impl InjectSidecars<'_> {
    fn inject(
        &self,
        sidecar: &Sidecar,
        object: &mut Object,
        spec_path: &FieldPath,
    ) -> Result<(), Diagnostic> {
        for item in &sidecar.items {
            if !self.is_present(item, object, spec_path)? {
                item.append_to(object, spec_path)?;
            }
        }
        Ok(())
    }

    /// Fails if the pod has something else of the item's name.
    fn is_present(
        &self,
        item: &SidecarItem,
        object: &Object,
        spec_path: &FieldPath,
    ) -> Result<bool, Diagnostic> {
        let spec = spec_path.get(object.body()).unwrap_or(&Value::Null);
        let name = &item.body["name"];
        for list in item.rival_lists() {
            let rivals = spec[list].items();
            let Some(at) = rivals.iter().position(|rival| rival["name"] == *name) else {
                continue;
            };
            if *list == item.list
                && self.with_final_image(&rivals[at]) == self.with_final_image(&item.body)
            {
                return Ok(true);
            }
            let message = format!(
                "the sidecar's `{}` has the same name as this, and differs",
                name.text()
            );
            let problem = object.error(
                codes::SIDECAR_NAME_TAKEN,
                &spec_path.key(list).index(at),
                message,
            );
            return Err(problem.with_help("rename it, or patch this one instead"));
        }
        Ok(false)
    }

    /// The item as the later steps leave it, which is how a second run finds it.
    fn with_final_image(&self, item: &Value) -> Value {
        let mut item = item.clone();
        for path in ["image", "image.reference"] {
            if let Some(Value::String(image)) = item.at_mut(path) {
                *image = self.images.rewritten(image);
            }
        }
        item
    }
}
