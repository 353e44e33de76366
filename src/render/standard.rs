//! The operator and workload of an App without `spec.juju`, under Kubernetes' recommended labels.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use k8s_openapi::api::core::v1::{ConfigMapVolumeSource, VolumeMount};
use k8s_openapi::api::rbac::v1::PolicyRule;
use serde_json::{Map, Value, json};

use super::build::Build;
use super::controller::{self, Controller};
use super::files::FileSet;
use super::ingress::{self, IngressRouting};
use super::names::{self, shorten};
use super::pod::{ContainerStage, PodDraft, mount_of};
use super::rbac::{Account, ClusterGrant};
use super::service::{self, Backend, ExposedPort};
use super::stamp::{MetadataStamp, map_of, merged};
use super::storage::{self, StorageEntry};
use super::{codes, registry};
use crate::config::{
    self, AccessMode, ConfigFiles, ConfigPlace, Exact, IngressSettings, OneOrMany, Operator,
    RegistryCredential, ServiceSettings, StringMap, Workload, WorkloadType, unwrapped,
};

const NAME: &str = "app.kubernetes.io/name";
const COMPONENT: &str = "app.kubernetes.io/component";
const MANAGED_BY: &str = "app.kubernetes.io/managed-by";

/// The labels of every object.
pub fn stamp(app: &str) -> MetadataStamp {
    let name = shorten(app, names::LABEL);
    MetadataStamp::of_labels(map_of(&[(NAME, &name), (MANAGED_BY, "dryrig")]))
}

pub fn render_operator(operator: &Operator, place: &ConfigPlace<'_>, build: &mut Build<'_>) {
    let name = format!("{}-operator", build.app);
    let component = AppComponent::new("operator", name, place, build);
    let container = &operator.main.container;

    let mut pod = PodDraft::default();
    pod.add_container(ContainerStage::Main, container.clone(), &[], place);
    pod.add_volumes(&operator.volumes, &place.at("volumes"));
    pod.add_pull_secrets(&operator.image_pull_secrets, &place.at("imagePullSecrets"));
    component.add_logins(&operator.registry_credentials, &mut pod, build);
    component.add_files(&operator.config, &mut pod, build);
    if let Some(storage) = &operator.storage {
        let entry = StorageEntry::check(storage, place.at("storage"), build);
        component.add_storage(&entry, ClaimUse::PerPod, &mut pod, build);
    }

    // An operator always has a Role, even one without rules.
    let account = component.add_account(&mut pod, build);
    account.grant(unwrapped(&operator.rules), build);
    component.grant_cluster_rules(&account, &operator.cluster_rules, build);

    let backend = component.backend(service::ports_of([(container, place.clone())]));
    if !backend.ports.is_empty() {
        backend.render_service(&ServiceSettings::default(), &component.stamp, build);
    }
    let controller = Controller {
        replicas: Some(1),
        service_name: shorten(&component.name, names::LABEL),
        ..component.controller(WorkloadType::Stateful)
    };
    controller.render(pod, place, build);
}

pub fn render_workload(workload: &Workload, place: &ConfigPlace<'_>, build: &mut Build<'_>) {
    let workload_type = controller::type_of(workload, place, build);
    let component = AppComponent::new("workload", build.app.to_owned(), place, build);

    let mut pod = pod_as_written(workload, place);
    component.add_logins(&workload.registry_credentials, &mut pod, build);
    component.add_files(&workload.config, &mut pod, build);
    let claim_use = ClaimUse::of(workload_type, workload.replicas);
    for entry in StorageEntry::check_all(&workload.storage, &place.at("storage"), build) {
        component.add_storage(&entry, claim_use, &mut pod, build);
    }

    if !workload.rules.is_empty() || !workload.cluster_rules.is_empty() {
        let account = component.add_account(&mut pod, build);
        if !workload.rules.is_empty() {
            account.grant(unwrapped(&workload.rules), build);
        }
        component.grant_cluster_rules(&account, &workload.cluster_rules, build);
    }

    let headless_service = component.expose(workload, workload_type, build);
    let controller = Controller {
        replicas: workload.replicas,
        update_strategy: workload.update_strategy.as_ref(),
        service_name: headless_service.unwrap_or_default(),
        pod_management: workload.pod_management_policy,
        ..component.controller(workload_type)
    };
    controller.render(pod, place, build);
}

/// The keys of a workload that go into its pod unchanged.
fn pod_as_written(workload: &Workload, place: &ConfigPlace<'_>) -> PodDraft {
    let mut pod = PodDraft::default();
    pod.add_containers(
        ContainerStage::Init,
        &workload.init_containers,
        &place.at("initContainers"),
    );
    pod.add_containers(
        ContainerStage::Main,
        &workload.containers,
        &place.at("containers"),
    );
    pod.add_volumes(&workload.volumes, &place.at("volumes"));
    pod.add_pull_secrets(&workload.image_pull_secrets, &place.at("imagePullSecrets"));
    pod.spec.automount_service_account_token = workload.automount_service_account_token;
    pod
}

/// How the pods of a controller use the claims of one storage entry.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ClaimUse {
    /// Each pod gets a claim from a template.
    PerPod,
    /// There is one claim, and only one pod.
    Unshared,
    /// Several pods mount one claim.
    Shared,
}

impl ClaimUse {
    fn of(workload_type: WorkloadType, replicas: Option<i32>) -> Self {
        match workload_type {
            WorkloadType::Stateful => Self::PerPod,
            WorkloadType::Daemon => Self::Shared,
            WorkloadType::Stateless if replicas.unwrap_or(1) > 1 => Self::Shared,
            WorkloadType::Stateless => Self::Unshared,
        }
    }
}

/// The operator or the workload: what the objects that belong to its pods have in common.
struct AppComponent<'c, 'o> {
    name: String,
    selector: StringMap,
    stamp: MetadataStamp,
    place: &'c ConfigPlace<'o>,
}

impl<'c, 'o> AppComponent<'c, 'o> {
    fn new(label: &str, name: String, place: &'c ConfigPlace<'o>, build: &Build<'_>) -> Self {
        let app_name = shorten(build.app, names::LABEL);
        let selector = map_of(&[(NAME, &app_name), (COMPONENT, label)]);
        let labels = merged(&[&stamp(build.app).labels, &selector]);
        Self {
            name,
            selector,
            stamp: MetadataStamp::of_labels(labels),
            place,
        }
    }

    /// A controller with none of the optional settings.
    fn controller(&self, workload_type: WorkloadType) -> Controller<'_> {
        Controller {
            workload_type,
            name: &self.name,
            stamp: self.stamp.clone(),
            selector: self.selector.clone(),
            pod_metadata: MetadataStamp::of_labels(self.selector.clone()).unnamed(),
            replicas: None,
            revision_history_limit: None,
            update_strategy: None,
            service_name: String::new(),
            pod_management: None,
        }
    }

    /// All logins go into one pull Secret.
    fn add_logins(
        &self,
        credentials: &[RegistryCredential],
        pod: &mut PodDraft,
        build: &mut Build<'_>,
    ) {
        if credentials.is_empty() {
            return;
        }
        let place = self.place.at("registryCredentials");
        let mut auths = Map::new();
        for login in registry::logins(credentials, &place, build) {
            let entry = json!({
                "username": login.username,
                "password": login.password,
                "auth": STANDARD.encode(format!("{}:{}", login.username, login.password)),
            });
            auths.insert(login.registry.to_owned(), entry);
        }
        let auths = Value::Object(auths);
        let name = format!("{}-registry", self.name);
        let secret = registry::render_pull_secret(&name, &auths, &self.stamp, &place, build);
        pod.add_pull_secret(&secret, &place);
    }

    fn add_files(&self, sets: &OneOrMany<ConfigFiles>, pod: &mut PodDraft, build: &mut Build<'_>) {
        for (config, place) in sets.placed(&self.place.at("config")) {
            let name = match &config.name {
                Some(set) => format!("{}-{set}-config", self.name),
                None => format!("{}-config", self.name),
            };
            let source = ConfigMapVolumeSource {
                default_mode: config.mode,
                ..ConfigMapVolumeSource::default()
            };
            let files = FileSet {
                config,
                place,
                name,
            };
            files.render(source, &self.stamp, pod, build);
        }
    }

    fn add_storage(
        &self,
        entry: &StorageEntry<'_, '_>,
        claim_use: ClaimUse,
        pod: &mut PodDraft,
        build: &mut Build<'_>,
    ) {
        if entry.config.juju.is_some() {
            let key = entry.place.at("juju");
            build.report(key.error(codes::INAPPLICABLE_KEY, "this key needs `spec.juju`"));
        }
        if claim_use == ClaimUse::Shared {
            warn_if_unshareable(entry, build);
        }
        let class = entry.config.class.clone();
        if claim_use == ClaimUse::PerPod {
            // A claim template can never be changed, so it gets no labels.
            let metadata = MetadataStamp::default().named(entry.name);
            storage::add_claim_template(pod, entry.claim(metadata, class), &entry.place);
        } else {
            let claim_name = format!("{}-{}", self.name, entry.name);
            let metadata = build.metadata(&self.stamp, &claim_name, names::OBJECT);
            entry.share(&entry.claim(metadata, class), entry.name, pod, build);
        }
        mount_storage(entry, pod, build);
    }

    fn add_account(&self, pod: &mut PodDraft, build: &mut Build<'_>) -> Account<'_> {
        let account = Account::new(&self.name, &self.stamp, self.place);
        account.render(build);
        pod.spec.service_account_name = Some(account.name.clone());
        account
    }

    fn grant_cluster_rules(
        &self,
        account: &Account<'_>,
        rules: &[Exact<PolicyRule>],
        build: &mut Build<'_>,
    ) {
        if rules.is_empty() {
            return;
        }
        let key = self.place.at("clusterRules");
        let Some(namespace) = build.require_namespace("a ClusterRoleBinding", &key) else {
            return;
        };
        // No namespace or app has a `:` in its name, so two installs never share these objects.
        let name = format!("{namespace}:{}", self.name);
        let grant = ClusterGrant {
            role_name: &name,
            binding_name: &name,
            rules: unwrapped(rules),
            stamp: &self.stamp,
        };
        account.grant_everywhere(grant, build);
    }

    fn backend(&self, ports: Vec<ExposedPort<'o>>) -> Backend<'_, 'o> {
        Backend {
            name: &self.name,
            selector: &self.selector,
            ports,
            place: self.place,
        }
    }

    /// Renders the workload's Services and Ingress, and returns the name of the headless Service.
    fn expose(
        &self,
        workload: &Workload,
        workload_type: WorkloadType,
        build: &mut Build<'_>,
    ) -> Option<String> {
        let mut backend = self.backend(service::ports_of_workload(workload, self.place));
        let mut headless_service = None;
        if workload_type == WorkloadType::Stateful {
            headless_service = Some(backend.render_headless(&self.stamp, build));
        }

        let defaults = ServiceSettings::default();
        let settings = workload.service.as_ref().unwrap_or(&defaults);
        backend.use_listed_ports(settings);
        let is_enabled = settings.enabled != Some(false);
        let is_called_for = workload.service.is_some() || !backend.ports.is_empty();
        if is_enabled && is_called_for {
            backend.render_service(settings, &self.stamp, build);
        }

        if let Some(ingress) = &workload.ingress {
            if is_enabled {
                ingress::render(&backend, ingress, routing(ingress), &self.stamp, build);
            } else {
                let key = self.place.at("ingress");
                let message = "an Ingress needs the Service, which is not enabled";
                build.report(key.error(codes::INGRESS_WITHOUT_BACKEND, message));
            }
        }
        headless_service
    }
}

fn routing(ingress: &IngressSettings) -> IngressRouting {
    IngressRouting {
        class: ingress.class.clone(),
        path: ingress.path.as_deref().unwrap_or("/").to_owned(),
        path_type: "Prefix",
    }
}

fn warn_if_unshareable(entry: &StorageEntry<'_, '_>, build: &mut Build<'_>) {
    let mode = entry.config.access_mode;
    if matches!(mode, AccessMode::ReadWriteMany | AccessMode::ReadOnlyMany) {
        return;
    }
    let message = format!("all pods share this claim, but {mode} lets only one node mount it");
    let help = "use `accessMode: ReadWriteMany`, or `type: stateful` for a claim for each pod";
    let key = entry.place.at("accessMode");
    build.report(
        key.warning(codes::UNSHAREABLE_CLAIM, message)
            .with_help(help),
    );
}

fn mount_storage(entry: &StorageEntry<'_, '_>, pod: &mut PodDraft, build: &mut Build<'_>) {
    let Some(path) = &entry.config.mount_path else {
        let key = entry.place.at("mountPath");
        build.report(key.error(config::codes::MISSING_KEY, "this key is required"));
        return;
    };
    let mount = VolumeMount {
        read_only: entry.config.read_only.then_some(true),
        ..mount_of(entry.name, path)
    };
    pod.mount(
        &mount,
        entry.config.containers.as_deref(),
        &entry.place,
        build,
    );
}
