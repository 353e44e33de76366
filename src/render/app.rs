//! One App, from its config to its objects.

use serde_json::Value;

use super::build::Build;
use super::job_names::JobNames;
use super::juju::{self, DumpIndex, Model};
use super::key_advice::with_key_advice;
use super::labels::AppLabels;
use super::messages::report_new;
use super::part::Part;
use super::resources::{self, Included};
use super::stamp::Winner;
use super::{bundle, codes, files, identity, promises, secrets, standard, webhooks};
use crate::config::{self, App, ConfigPlace};
use crate::diagnostic::{Diagnostic, Diagnostics, Severity};
use crate::drift;
use crate::kube::KubeVersion;
use crate::object::{Loader, Object, Origin};
use crate::path::FieldPath;
use crate::server::Cluster;
use crate::transform::Steps;
use crate::upgrade::{self, Removed};

/// An App that has been read. Its `objects` are empty until it is rendered.
pub struct AppDraft<'a> {
    pub config: App,
    pub root: ConfigPlace<'a>,
    included: Included,
    /// The objects of `spec.bundle`.
    bundled: Vec<Object>,
    pub job_names: JobNames,
    pub namespace: Option<String>,
    pub kube_version: KubeVersion,
    pub objects: Vec<Object>,
}

impl<'a> AppDraft<'a> {
    /// Returns `None` if too little of the config can be read to go on.
    pub fn read(
        object: &'a Object,
        cluster: &Cluster<'_>,
        loader: &dyn Loader,
        dump: &DumpIndex<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Self> {
        if !config::is_app(object) && object.kind() != "App" {
            diagnostics.push(not_an_app(object));
            return None;
        }
        let root = ConfigPlace::root(object.origin());
        let mut problems = Diagnostics::default();
        let app = match config::salvage::<App>(object.body(), object.origin(), &mut problems) {
            Ok(config) => Some(Self::new(
                config,
                root.clone(),
                cluster,
                loader,
                dump,
                &mut problems,
            )),
            Err(_) => None,
        };
        // Any other empty key counts as left out, but this one changes every name and label.
        if object.body()["spec"].get("juju") == Some(&Value::Null) {
            let problem = root
                .at("spec.juju")
                .error(codes::EMPTY_VALUE, "this key is empty");
            problems.push(problem.with_help("give it `version` and `agentImage`, or remove it"));
        }
        for problem in problems {
            diagnostics.push(with_key_advice(problem, cluster.release()));
        }
        app
    }

    fn new(
        mut config: App,
        root: ConfigPlace<'a>,
        cluster: &Cluster<'_>,
        loader: &dyn Loader,
        dump: &DumpIndex<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut problems = Diagnostics::default();
        identity::mend(&mut config, &root, &mut problems);
        let included = Included::read(&config.spec, &root.at("spec"), loader, &mut problems);
        report_new(problems, diagnostics);

        let namespace = cluster.namespace().or(config.metadata.namespace.as_deref());
        let namespace = namespace.map(str::to_owned);
        let kube_version = match cluster.known_version().or(config.spec.kube_version) {
            Some(release) => release,
            None => release_of_dump(&config, &root, dump, diagnostics).unwrap_or(cluster.version()),
        };
        let mut bundled = Vec::new();
        if let Some(settings) = &config.spec.bundle {
            let cluster = cluster
                .clone()
                .in_namespace(namespace.as_deref())
                .at_version(Some(kube_version));
            bundled = bundle::read(
                settings,
                &root.at("spec.bundle"),
                &cluster,
                loader,
                diagnostics,
            );
        }
        Self {
            config,
            root,
            included,
            bundled,
            job_names: JobNames::default(),
            namespace,
            kube_version,
            objects: Vec::new(),
        }
    }

    pub fn crds(&self) -> impl Iterator<Item = &Object> {
        let brought = self.included.objects.iter().chain(&self.bundled);
        let installed = brought.filter(|object| object.is_crd());
        installed.chain(&self.included.external_crds)
    }

    /// Makes the App's objects and runs its steps on them.
    pub fn render(
        &mut self,
        cluster: &Cluster<'_>,
        loader: &dyn Loader,
        dump: &DumpIndex<'_>,
        diagnostics: &mut Diagnostics,
    ) {
        self.objects = self.make_objects(cluster, loader, dump, diagnostics);
        self.run_steps(cluster, loader, diagnostics);
    }

    fn make_objects(
        &mut self,
        cluster: &Cluster<'_>,
        loader: &dyn Loader,
        dump: &DumpIndex<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Vec<Object> {
        let catalog = cluster.catalog();
        let included = std::mem::take(&mut self.included.objects);
        let bundled = std::mem::take(&mut self.bundled);
        let spec = &self.config.spec;
        let place = self.root.at("spec");
        let mut build = Build {
            app: &self.config.metadata.name,
            namespace: self.namespace.as_deref(),
            kube_version: self.kube_version,
            config_maps: &spec.config_maps,
            loader,
            objects: Vec::new(),
            diagnostics: Diagnostics::default(),
        };

        let mut model = None;
        let mut parts = Vec::new();
        let stamp = match &spec.juju {
            Some(settings) => {
                juju::refuse_unsupported(spec, &place, &mut build);
                let model = model.insert(Model::new(settings, place.at("juju"), dump, &mut build));
                self.render_juju_parts(model, &mut build);
                model.stamp()
            }
            None => {
                let labels = AppLabels::of(spec, &place, &mut build);
                parts = Part::all(spec, &place, &labels, &mut build);
                standard::render_parts(&parts, &labels.stamp(), &mut build);
                labels.stamp()
            }
        };
        files::render_shared(&stamp, &place.at("configMaps"), &mut build);
        secrets::render(&spec.secrets, &stamp, &place.at("secrets"), &mut build);

        for mut object in included {
            let Some(scope) = resources::put_in_scope(&mut object, catalog, &mut build) else {
                if !self.included.is_partial {
                    build.report(resources::unknown_kind(&object, catalog));
                }
                continue;
            };
            match &model {
                Some(model) => model.adopt(&mut object, scope, catalog, &mut build),
                None => {
                    stamp.add_labels_to(&mut object, Winner::Object);
                    stamp.add_annotations_to(&mut object, Winner::Object);
                }
            }
            build.objects.push(object);
        }
        for mut object in bundled {
            stamp.add_labels_to(&mut object, Winner::Object);
            build.objects.push(object);
        }
        for part in &parts {
            if let Some(settings) = &part.keys.webhooks {
                webhooks::render(settings, part, &mut build);
            }
        }
        self.job_names = JobNames::of(&parts, &build.objects);
        report_new(build.diagnostics, diagnostics);
        build.objects
    }

    fn render_juju_parts(&self, model: &Model<'_>, build: &mut Build<'_>) {
        if let Some(operator) = &self.config.spec.operator {
            model.render_operator(operator, &self.root.at("spec.operator"), build);
        }
        if let Some(workload) = &self.config.spec.workload {
            model.render_workload(workload, &self.root.at("spec.workload"), build);
        }
    }

    fn run_steps(
        &mut self,
        cluster: &Cluster<'_>,
        loader: &dyn Loader,
        diagnostics: &mut Diagnostics,
    ) {
        let cluster = cluster
            .clone()
            .in_namespace(self.namespace.as_deref())
            .at_version(Some(self.kube_version));
        let written = self.root.at("spec.transforms").origin();
        let mut problems = Diagnostics::default();
        let mut steps = Steps::new(cluster.release());
        steps.include(
            &self.config.spec.transforms,
            &written,
            loader,
            &mut problems,
        );

        if steps
            .run(&mut self.objects, &cluster, &mut problems)
            .is_err()
        {
            // The steps may have stopped before their upgrade, and validation would then fault every old API.
            let mut unreported = Diagnostics::default();
            upgrade::upgrade(
                &mut self.objects,
                cluster.release(),
                Removed::Drop,
                &mut unreported,
            );
        } else if self.objects.is_empty() && !diagnostics.has_errors() {
            let problem = self
                .root
                .at("spec")
                .error(codes::EMPTY_APP, "this App has no objects");
            problems.push(problem.with_help("give it an `operator` or a `workload`"));
        }
        report_new(problems, diagnostics);
    }

    /// Shows a faulty rule now, and not at the first `diff`.
    pub fn check_drift_rules(&self, diagnostics: &mut Diagnostics) {
        let written = self.root.at("spec.drift").origin();
        let mut problems = Diagnostics::default();
        self.config.spec.drift.rules(&written, &mut problems);
        report_new(problems, diagnostics);
    }

    /// The keys by which the config says that something exists already.
    pub fn promises(&self) -> Vec<ConfigPlace<'a>> {
        promises::of(&self.config.spec, &self.root.at("spec"))
    }

    pub fn into_drift(self) -> (drift::Settings, Origin) {
        (self.config.spec.drift, self.root.at("spec.drift").origin())
    }
}

fn not_an_app(object: &Object) -> Diagnostic {
    let message = format!("expected a {} App", config::API_VERSION);
    let problem = object.error(codes::NOT_AN_APP, &FieldPath::of("kind"), message);
    if object.kind() == "ClusterServiceVersion" {
        return problem.with_help("to render an OLM bundle, name its folder");
    }
    problem.with_help("list manifests under `spec.resources`, or use `dryrig post-render`")
}

/// The release of an App that is given none. Juju would ask the cluster, so a Juju app goes by the dump.
fn release_of_dump(
    config: &App,
    root: &ConfigPlace<'_>,
    dump: &DumpIndex<'_>,
    diagnostics: &mut Diagnostics,
) -> Option<KubeVersion> {
    match dump.release {
        Some(release) if config.spec.juju.is_some() => {
            let message =
                format!("rendering for Kubernetes {release}, the newest kubelet in the dump");
            let key = root.at("spec.kubeVersion");
            diagnostics.push(key.diagnostic(codes::RELEASE_FROM_DUMP, Severity::Note, message));
            Some(release)
        }
        _ => None,
    }
}
