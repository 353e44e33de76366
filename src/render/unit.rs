//! One App, from its config to its objects.

use serde_json::Value;

use super::build::Build;
use super::juju::{DumpIndex, Model};
use super::resources::{self, Included, Winner};
use super::{Context, names, report_new, secrets, standard};
use crate::config::{self, App, Place};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Severity};
use crate::kube::{KubeVersion, syntax};
use crate::object::{Object, Origin};
use crate::path::{FieldPath, Segment};
use crate::schema::{self, Catalog};
use crate::upgrade::{self, Removed};
use crate::{drift, transform};

pub struct Unit<'u> {
    app: App,
    root: Place<'u>,
    included: Included,
    pub namespace: Option<String>,
    pub kube_version: KubeVersion,
    pub objects: Vec<Object>,
}

impl<'u> Unit<'u> {
    /// `None` if too little of it can be read to go on.
    pub fn read(
        object: &'u Object,
        context: Context<'_>,
        dump: &DumpIndex<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Self> {
        if !config::is_app(object) && object.kind() != "App" {
            let problem = object.error(
                Code::UNSORTED,
                &FieldPath::of("kind"),
                format!("expected a {} App", config::API_VERSION),
            );
            diagnostics.push(
                problem.with_help(
                    "list manifests under `spec.resources`, or use `dryrig post-render`",
                ),
            );
            return None;
        }
        let mut problems = Diagnostics::default();
        let app = config::salvage::<App>(object.body(), object.origin(), &mut problems);
        let unit = app.ok().map(|app| {
            Self::new(
                app,
                Place::root(object.origin()),
                context,
                dump,
                &mut problems,
            )
        });
        if object.body()["spec"]
            .get("juju")
            .is_some_and(Value::is_null)
        {
            let problem = object.origin().error(
                Code::UNSORTED,
                &FieldPath::of("spec.juju"),
                "this key is empty",
            );
            problems.push(problem.with_help("give it `version` and `agentImage`, or remove it"));
        }
        diagnostics.extend(problems.into_iter().map(with_patch_advice));
        unit
    }

    fn new(
        mut app: App,
        root: Place<'u>,
        context: Context<'_>,
        dump: &DumpIndex<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut problems = Diagnostics::default();
        let namespace = app
            .metadata
            .namespace
            .as_mut()
            .map(|namespace| ("namespace", namespace, usize::MAX));
        for (key, name, limit) in [("name", &mut app.metadata.name, names::LABEL)]
            .into_iter()
            .chain(namespace)
        {
            // Only the app's name may be long, and all of it must be fit for a name, not just the part that is kept.
            let is_plain = name
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
            let kept = if is_plain && !name.ends_with('-') {
                names::shorten(name, limit)
            } else {
                "-".into()
            };
            if let Err(rule) = syntax::dns_label(&kept) {
                problems.push(root.at("metadata").key(key).error(Code::UNSORTED, rule));
                // Or every object would repeat the error.
                key.clone_into(name);
            }
        }
        let included = Included::read(&app.spec, &root.at("spec"), context.loader, &mut problems);
        report_new(problems, diagnostics);
        let namespace = context
            .namespace
            .map(str::to_owned)
            .or_else(|| app.metadata.namespace.clone());
        let from_dump = || {
            let release = dump.release.filter(|_| app.spec.juju.is_some())?;
            let message =
                format!("rendering for Kubernetes {release}, the newest kubelet in the dump");
            diagnostics.push(root.at("spec.kubeVersion").diagnostic(
                Code::UNSORTED,
                Severity::Note,
                message,
            ));
            Some(release)
        };
        let kube_version = context
            .kube_version
            .or(app.spec.kube_version)
            .or_else(from_dump)
            .unwrap_or_default();
        Self {
            app,
            root,
            included,
            namespace,
            kube_version,
            objects: Vec::new(),
        }
    }

    pub fn crds(&self) -> impl Iterator<Item = &Object> {
        self.included
            .objects
            .iter()
            .filter(|object| object.is_crd())
            .chain(&self.included.external_crds)
    }

    /// `context.crds` are those of `catalog`.
    pub fn render(
        &mut self,
        catalog: &Catalog<'_>,
        context: Context<'_>,
        dump: &DumpIndex<'_>,
        diagnostics: &mut Diagnostics,
    ) {
        let included = std::mem::take(&mut self.included.objects);
        let (namespace, kube_version, loader) =
            (self.namespace.as_deref(), self.kube_version, context.loader);
        let (objects, problems) = (Vec::new(), Diagnostics::default());
        let mut build = Build {
            app: &self.app.metadata.name,
            namespace,
            kube_version,
            loader,
            objects,
            diagnostics: problems,
        };
        self.build(included, catalog, context, dump, &mut build);
        let Build {
            mut objects,
            diagnostics: problems,
            ..
        } = build;
        report_new(problems, diagnostics);

        let mut problems = Diagnostics::default();
        let context = transform::Context {
            namespace,
            kube_version: Some(kube_version),
            crds: context.crds,
            loader,
        };
        let place = self.root.at("spec");
        transform::apply(
            &mut objects,
            &self.app.spec.transforms,
            &place.at("transforms").origin(),
            context,
            &mut problems,
        );
        if problems.has_errors() {
            // The steps may have stopped before their upgrade, and validation would then fault every old API.
            upgrade::upgrade(
                &mut objects,
                kube_version,
                Removed::Drop,
                &mut Diagnostics::default(),
            );
        } else if objects.is_empty() && !diagnostics.has_errors() {
            problems.push(
                place
                    .error(Code::UNSORTED, "this App has no objects")
                    .with_help("give it an `operator` or a `workload`"),
            );
        }
        report_new(problems, diagnostics);
        self.objects = objects;
    }

    fn build<'b>(
        &'b self,
        included: Vec<Object>,
        catalog: &Catalog<'_>,
        context: Context<'b>,
        dump: &'b DumpIndex<'b>,
        build: &mut Build<'b>,
    ) {
        let (spec, place) = (&self.app.spec, self.root.at("spec"));
        let model = spec
            .juju
            .as_ref()
            .map(|juju| Model::new(juju, place.at("juju"), dump, build));
        match (&spec.operator, &model) {
            (Some(operator), Some(model)) => {
                model.render_operator(operator, &place.at("operator"), build)
            }
            (Some(operator), None) => {
                standard::render_operator(operator, &place.at("operator"), build)
            }
            (None, _) => {}
        }
        match (&spec.workload, &model) {
            (Some(workload), Some(model)) => {
                model.render_workload(workload, &place.at("workload"), build)
            }
            (Some(workload), None) => {
                standard::render_workload(workload, &place.at("workload"), build)
            }
            (None, _) => {}
        }
        let stamp = model
            .as_ref()
            .map_or_else(|| standard::stamp(build.app), Model::stamp);
        secrets::render(&spec.secrets, &stamp, &place.at("secrets"), build);
        for mut object in included {
            match (resources::place(&mut object, catalog, build), &model) {
                (Some(scope), Some(model)) => model.adopt(&mut object, scope, catalog, build),
                (Some(_), None) => {
                    resources::stamp(&mut object, &stamp, Winner::Object, Winner::Object)
                }
                (None, _) if self.included.is_partial => continue,
                (None, _) => {
                    build.report(resources::unknown_kind(&object, context.crds));
                    continue;
                }
            }
            build.objects.push(object);
        }
    }

    /// Last of all, since any step may change a ConfigMap. Juju's pods get one only through `transforms`.
    pub fn add_checksums(&mut self) {
        if self.app.spec.juju.is_none() {
            transform::add_checksums(&mut self.objects, self.namespace.as_deref());
        }
    }

    /// So that a faulty rule shows now, and not at the first `diff`.
    pub fn check_drift_rules(&self, diagnostics: &mut Diagnostics) {
        let mut problems = Diagnostics::default();
        self.app
            .spec
            .drift
            .rules(&self.root.at("spec.drift").origin(), &mut problems);
        report_new(problems, diagnostics);
    }

    /// The keys by which the config says that something exists already.
    pub fn promises(&self) -> Vec<Place<'u>> {
        let (spec, place) = (&self.app.spec, self.root.at("spec"));
        let operator = spec
            .operator
            .iter()
            .map(|it| (&it.image_pull_secrets, "operator.imagePullSecrets"));
        let lists = operator.chain(
            spec.workload
                .iter()
                .map(|it| (&it.image_pull_secrets, "workload.imagePullSecrets")),
        );
        let secrets = lists
            .flat_map(|(list, key)| place.at(key).each(list))
            .map(|(_, place)| place.at("name"));
        let switches = spec.juju.iter().flat_map(|juju| {
            [
                (juju.private_agent_image, "privateAgentImage"),
                (juju.existing_config_map == Some(true), "existingConfigMap"),
            ]
        });
        secrets
            .chain(
                switches
                    .filter(|(is_on, _)| *is_on)
                    .map(|(_, key)| place.at("juju").at(key)),
            )
            .collect()
    }

    pub fn into_drift(self) -> (drift::Settings, Origin) {
        (self.app.spec.drift, self.root.at("spec.drift").origin())
    }
}

/// People expect a pod's other fields, such as `nodeSelector`, beside `containers`.
fn with_patch_advice(problem: Diagnostic) -> Diagnostic {
    let is_pod_field = |key| {
        schema::shape_named("core.v1.PodSpec")
            .object()
            .is_some_and(|pod| pod.child(key).is_some())
    };
    match problem
        .path()
        .segments()
        .iter()
        .map(Segment::as_key)
        .collect::<Vec<_>>()[..]
    {
        [Some("spec"), Some("operator" | "workload"), Some(key)]
            if problem.message() == config::UNKNOWN_KEY && is_pod_field(key) =>
        {
            problem
                .with_help("set a pod's other fields with a patch under `spec.transforms.patches`")
        }
        _ => problem,
    }
}
