//! The operator and workload of an App without `spec.juju`, under Kubernetes' recommended labels.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use k8s_openapi::api::core::v1::{ConfigMapVolumeSource, Container, VolumeMount};
use k8s_openapi::api::rbac::v1::PolicyRule;
use serde_json::json;

use super::build::{Build, Stamp, map_of, merged};
use super::controller::{self, Controller};
use super::names::{self, shorten};
use super::network::{self, Backend, Route};
use super::pod::{Pod, Stage, mount_of};
use super::rbac::Account;
use super::storage::Disk;
use super::{files, secrets};
use crate::config::{
    AccessMode, ConfigFiles, Exact, OneOrMany, Operator, Place, RegistryCredential,
    ServiceSettings, Storage, StringMap, Workload, WorkloadType, unwrapped,
};
use crate::diagnostic::Code;

const NAME: &str = "app.kubernetes.io/name";
const COMPONENT: &str = "app.kubernetes.io/component";
const MANAGED_BY: &str = "app.kubernetes.io/managed-by";

/// The labels of every object.
pub fn stamp(app: &str) -> Stamp {
    Stamp::of_labels(map_of(&[
        (NAME, &shorten(app, names::LABEL)),
        (MANAGED_BY, "dryrig"),
    ]))
}

pub fn render_operator(operator: &Operator, place: &Place<'_>, build: &mut Build<'_>) {
    let mut part = Part::new("operator", format!("{}-operator", build.app), place, build);
    let container = &operator.main.container;
    part.pod
        .add_container(Stage::Main, container.clone(), &[], place.clone());
    part.pod
        .add_volumes(&operator.volumes, &place.at("volumes"));
    part.pod
        .add_pull_secrets(&operator.image_pull_secrets, &place.at("imagePullSecrets"));
    part.add_logins(&operator.registry_credentials, build);
    part.add_files(&operator.config, build);
    part.add_storage(
        operator
            .storage
            .iter()
            .map(|it| (it, place.at("storage")))
            .collect(),
        None,
        build,
    );
    part.add_account(Some(&operator.rules), &operator.cluster_rules, build);
    let backend = part.backend([(container, place.clone())]);
    if !backend.ports.is_empty() {
        backend.render_service(&ServiceSettings::default(), &part.stamp, build);
    }
    let controller = Controller {
        replicas: Some(1),
        service_name: shorten(&part.name, names::LABEL),
        ..controller_of(
            WorkloadType::Stateful,
            &part.name,
            &part.stamp,
            &part.selector,
        )
    };
    controller.render(part.pod, place, build);
}

pub fn render_workload(workload: &Workload, place: &Place<'_>, build: &mut Build<'_>) {
    let kind = controller::type_of(workload, place, build);
    let mut part = Part::new("workload", build.app.to_owned(), place, build);
    for (stage, key, containers) in [
        (Stage::Init, "initContainers", &workload.init_containers),
        (Stage::Main, "containers", &workload.containers),
    ] {
        for (container, place) in place.at(key).each(containers) {
            part.pod
                .add_container(stage, Container::clone(container), &[], place);
        }
    }
    part.pod.spec.automount_service_account_token = workload.automount_service_account_token;
    part.pod
        .add_volumes(&workload.volumes, &place.at("volumes"));
    part.pod
        .add_pull_secrets(&workload.image_pull_secrets, &place.at("imagePullSecrets"));
    part.add_logins(&workload.registry_credentials, build);
    part.add_files(&workload.config, build);
    let has_many_pods =
        kind == WorkloadType::Daemon || workload.replicas.is_some_and(|replicas| replicas > 1);
    let sharing = (kind != WorkloadType::Stateful).then_some(Sharing { has_many_pods });
    part.add_storage(
        place.at("storage").each(&workload.storage).collect(),
        sharing,
        build,
    );
    if !(workload.rules.is_empty() && workload.cluster_rules.is_empty()) {
        part.add_account(
            Some(workload.rules.as_slice()).filter(|it| !it.is_empty()),
            &workload.cluster_rules,
            build,
        );
    }
    let headless = part.expose(workload, kind, build);
    let controller = Controller {
        replicas: workload.replicas,
        update_strategy: workload.update_strategy.as_ref(),
        service_name: headless.unwrap_or_default(),
        pod_management: workload.pod_management_policy,
        ..controller_of(kind, &part.name, &part.stamp, &part.selector)
    };
    controller.render(part.pod, place, build);
}

fn controller_of<'c>(
    kind: WorkloadType,
    name: &'c str,
    stamp: &Stamp,
    selector: &StringMap,
) -> Controller<'c> {
    Controller {
        kind,
        name,
        stamp: stamp.clone(),
        selector: selector.clone(),
        template: Stamp::of_labels(selector.clone()).unnamed(),
        replicas: None,
        revision_history_limit: None,
        update_strategy: None,
        service_name: String::new(),
        pod_management: None,
    }
}

/// Storage that is one claim for all pods.
#[derive(Clone, Copy)]
struct Sharing {
    has_many_pods: bool,
}

/// The operator or the workload, while it is being put together.
struct Part<'p, 'o> {
    name: String,
    selector: StringMap,
    stamp: Stamp,
    place: &'p Place<'o>,
    pod: Pod<'o>,
}

impl<'p, 'o> Part<'p, 'o> {
    fn new(component: &str, name: String, place: &'p Place<'o>, build: &Build<'_>) -> Self {
        let selector = map_of(&[
            (NAME, &shorten(build.app, names::LABEL)),
            (COMPONENT, component),
        ]);
        let stamp = Stamp::of_labels(merged(&[&stamp(build.app).labels, &selector]));
        Self {
            name,
            selector,
            stamp,
            place,
            pod: Pod::default(),
        }
    }

    fn add_logins(&mut self, credentials: &[RegistryCredential], build: &mut Build<'_>) {
        if credentials.is_empty() {
            return;
        }
        let place = self.place.at("registryCredentials");
        let entry = |secrets::Login {
                         registry,
                         username,
                         password,
                         ..
                     }| {
            let auth = STANDARD.encode(format!("{username}:{password}"));
            (
                registry,
                json!({"username": username, "password": password, "auth": auth}),
            )
        };
        let auths = secrets::logins(credentials, &place, build)
            .into_iter()
            .map(entry)
            .collect();
        let name = secrets::render_pull_secret(
            &format!("{}-registry", self.name),
            &auths,
            &self.stamp,
            &place,
            build,
        );
        self.pod.add_pull_secret(&name, place);
    }

    fn add_files(&mut self, sets: &OneOrMany<ConfigFiles>, build: &mut Build<'_>) {
        for (config, place) in sets.placed(&self.place.at("config")) {
            let name = match &config.name {
                Some(set) => format!("{}-{set}-config", self.name),
                None => format!("{}-config", self.name),
            };
            let source = ConfigMapVolumeSource {
                default_mode: config.mode,
                ..ConfigMapVolumeSource::default()
            };
            files::render(
                (config, place),
                &name,
                source,
                &self.stamp,
                &mut self.pod,
                build,
            );
        }
    }

    fn add_storage(
        &mut self,
        entries: Vec<(&Storage, Place<'o>)>,
        sharing: Option<Sharing>,
        build: &mut Build<'_>,
    ) {
        for disk in Disk::all(entries, build) {
            let Disk {
                config,
                place,
                name,
                ..
            } = &disk;
            if config.juju.is_some() {
                build.report(
                    place
                        .at("juju")
                        .error(Code::UNSORTED, "this key needs `spec.juju`"),
                );
            }
            match sharing {
                // No labels: a claim template can never be changed.
                None => self.pod.add_claim_template(
                    disk.claim(Stamp::default().named(name), config.class.clone()),
                    place,
                ),
                Some(Sharing { has_many_pods }) => {
                    if has_many_pods
                        && matches!(
                            config.access_mode,
                            AccessMode::ReadWriteOnce | AccessMode::ReadWriteOncePod
                        )
                    {
                        let message = format!(
                            "all pods share this claim, but {} lets only one node mount it",
                            config.access_mode
                        );
                        let help = "use `accessMode: ReadWriteMany`, or `type: stateful` for a claim for each pod";
                        build.report(
                            place
                                .at("accessMode")
                                .warning(Code::UNSORTED, message)
                                .with_help(help),
                        );
                    }
                    let metadata = build.metadata(
                        &self.stamp,
                        &format!("{}-{name}", self.name),
                        names::OBJECT,
                    );
                    disk.share(
                        &disk.claim(metadata, config.class.clone()),
                        name,
                        &mut self.pod,
                        build,
                    );
                }
            }
            match &config.mount_path {
                Some(path) => {
                    let mount = VolumeMount {
                        read_only: config.read_only.then_some(true),
                        ..mount_of(name, path)
                    };
                    self.pod
                        .mount(&mount, config.containers.as_deref(), place, build);
                }
                None => build.report(
                    place
                        .at("mountPath")
                        .error(Code::UNSORTED, "this key is required"),
                ),
            }
        }
    }

    /// With `rules: None` there is no Role.
    fn add_account(
        &mut self,
        rules: Option<&[Exact<PolicyRule>]>,
        cluster_rules: &[Exact<PolicyRule>],
        build: &mut Build<'_>,
    ) {
        let account = Account::render(&self.name, None, &self.stamp, self.place, build);
        if let Some(rules) = rules {
            account.grant(unwrapped(rules), build);
        }
        match build.namespace {
            _ if cluster_rules.is_empty() => {}
            // No namespace or app has a `:` in its name, so two installs never share these objects.
            Some(namespace) => {
                let name = format!("{namespace}:{}", self.name);
                account.grant_everywhere(
                    unwrapped(cluster_rules),
                    [&name; 2].map(String::as_str),
                    &self.stamp,
                    build,
                );
            }
            None => build.report(super::needs_namespace(
                &self.place.at("clusterRules"),
                "a ClusterRoleBinding",
            )),
        }
        self.pod.spec.service_account_name = Some(account.name);
    }

    fn backend<'c>(
        &self,
        containers: impl IntoIterator<Item = (&'c Container, Place<'o>)>,
    ) -> Backend<'_, 'o> {
        Backend {
            name: &self.name,
            selector: &self.selector,
            ports: network::ports_of(containers),
            place: self.place,
        }
    }

    /// Renders the workload's Services and Ingress, and returns the name of the headless Service.
    fn expose(
        &self,
        workload: &Workload,
        kind: WorkloadType,
        build: &mut Build<'_>,
    ) -> Option<String> {
        let defaults = ServiceSettings::default();
        let settings = workload.service.as_ref().unwrap_or(&defaults);
        let containers = self
            .place
            .at("containers")
            .each(&workload.containers)
            .map(|(it, place)| (&**it, place));
        let backend = self.backend(containers);
        let headless =
            (kind == WorkloadType::Stateful).then(|| backend.render_headless(&self.stamp, build));
        let backend = backend.with_ports_of(settings);
        let is_enabled = settings.enabled != Some(false);
        if is_enabled && (workload.service.is_some() || !backend.ports.is_empty()) {
            backend.render_service(settings, &self.stamp, build);
        }
        match &workload.ingress {
            Some(ingress) if is_enabled => {
                let path = ingress.path.clone().unwrap_or_else(|| "/".into());
                let route = Route {
                    class: ingress.class.clone(),
                    path,
                    path_type: "Prefix",
                };
                backend.render_ingress(ingress, route, &self.stamp, build);
            }
            Some(_) => build.report(self.place.at("ingress").error(
                Code::UNSORTED,
                "an Ingress needs the Service, which is not enabled",
            )),
            None => {}
        }
        headless
    }
}
