//! Juju's workload: the charm's own pods, with the agent slipped in.

use k8s_openapi::api::core::v1::{
    ConfigMapVolumeSource, Container, EmptyDirVolumeSource, KeyToPath, SecurityContext,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::json;

use super::codes::JUJU_POD_PRIORITY;
use super::model::{Model, answer};
use super::scripts::{self, DATA_DIR};
use super::{dump, scheme};
use crate::config::{
    self, ConfigFiles, ConfigPlace, PodManagement, StringMap, Workload, WorkloadType, unwrapped,
};
use crate::kube::GroupKind;
use crate::render::build::Build;
use crate::render::codes;
use crate::render::controller::{self, Controller};
use crate::render::files::FileSet;
use crate::render::labels;
use crate::render::names::{self, shorten};
use crate::render::pod::{ContainerStage, PodDraft, empty_dir, file_mount, mount_of};
use crate::render::rbac::{Account, ClusterGrant};
use crate::render::registry::{self, Login};
use crate::render::stamp::{MetadataStamp, merged};
use crate::render::storage::StorageEntry;

const DATA_VOLUME: &str = "juju-data-dir";
const AGENT_CONTAINER: &str = "juju-pod-init";
const UUID_DIGITS: usize = 8;

impl Model<'_> {
    pub fn render_workload(
        &self,
        workload: &Workload,
        place: &ConfigPlace<'_>,
        build: &mut Build<'_>,
    ) {
        let workload_type = self.workload_type(workload, place, build);
        let uuid = self.app_uuid(workload_type, build);
        let charm_version = self.config.charm_modified_version.to_string();
        let charm_annotation = self
            .scheme
            .annotation(scheme::CHARM_VERSION, &charm_version);
        let stamp = self.stamp().annotated(&charm_annotation);

        let mut pod = self.workload_pod(workload, place);
        warn_of_priority(&pod, place, build);
        self.add_devices(&mut pod, build);
        self.add_constraints(&mut pod, build);
        self.add_account(workload, place, &mut pod, build);
        self.add_logins(workload, place, &mut pod, build);
        pod.add_pull_secrets(&workload.image_pull_secrets, &place.at("imagePullSecrets"));
        self.add_agent_pull_secret(&mut pod);
        for (config, place) in workload.config.placed(&place.at("config")) {
            let set = config.name.as_deref().unwrap_or("files");
            let name = format!("{}-{set}-config", self.workload_name);
            let files = FileSet {
                config,
                place,
                name,
            };
            files.render(volume_source(config), &stamp, &mut pod, build);
        }
        let storage = StorageEntry::check_all(&workload.storage, &place.at("storage"), build);
        self.add_filesystems(&storage, workload_type, &uuid, &mut pod, build);

        let headless_service = self.expose(workload, workload_type, place, build);
        let pod_management = workload
            .pod_management_policy
            .unwrap_or(PodManagement::Parallel);
        let pod_stamp = self.pod_stamp(workload, &stamp, &place.at("pod"), build);
        pod.links.add(
            "spec.template.metadata.annotations",
            &place.at("pod.annotations"),
        );
        let controller = Controller {
            workload_type,
            name: &self.workload_name,
            stamp: stamp.annotated(&self.scheme.annotation(scheme::UUID, &uuid)),
            selector: self.scheme.app_selector(),
            pod_metadata: self.pod_metadata(workload_type, &pod_stamp),
            replicas: workload.replicas,
            revision_history_limit: Some(0),
            update_strategy: workload.update_strategy.as_ref(),
            service_name: headless_service.unwrap_or_default(),
            pod_management: Some(pod_management),
            schedule: None,
            fields: None,
        };
        controller.render(pod, place, build);
    }

    fn workload_type(
        &self,
        workload: &Workload,
        place: &ConfigPlace<'_>,
        build: &mut Build<'_>,
    ) -> WorkloadType {
        let key = self.place.at("existingStatefulSet");
        let name = shorten(&self.workload_name, names::STATEFUL_SET);
        let seen = self.dump.holds(dump::STATEFUL_SET, &name);
        let is_stateful_set = answer(&key, self.config.existing_stateful_set, seen, build);
        if is_stateful_set != Some(true) {
            return controller::type_of(workload, place, build);
        }
        if let Some(written) = workload.workload_type
            && written != WorkloadType::Stateful
        {
            let message = "the workload exists as a StatefulSet, so as in Juju it stays `stateful`";
            build.report(place.at("type").warning(codes::JUJU_IGNORED_KEY, message));
        }
        WorkloadType::Stateful
    }

    /// Juju draws it at random for a new app. dryrig derives it, so that every render gives the same.
    fn app_uuid(&self, workload_type: WorkloadType, build: &mut Build<'_>) -> String {
        let key = self.place.at("appUUID");
        let configured = self.config.app_uuid.as_deref();
        if configured.is_some_and(|uuid| !is_app_uuid(uuid)) {
            let message = "must be eight lower-case hexadecimal digits";
            build.report(key.error(config::codes::INVALID_VALUE, message));
            return "0".repeat(UUID_DIGITS);
        }
        if let Some(uuid) = answer(&key, configured, self.live_uuid(workload_type), build) {
            return uuid.to_owned();
        }

        let uuid = names::hash(&format!("{}/{}", self.namespace, build.app), UUID_DIGITS);
        let message = format!(
            "this counts as a new app and gets {uuid}; \
             an existing one would lose sight of its claims"
        );
        let help = format!(
            "set `appUUID: \"{uuid}\"` for a new app; \
             for an existing one, set its own or pass `--live`"
        );
        build.report(
            key.warning(codes::JUJU_DERIVED_UUID, message)
                .with_help(help),
        );
        uuid
    }

    fn live_uuid(&self, workload_type: WorkloadType) -> Option<&str> {
        let kind = GroupKind::new("apps", workload_type.kind());
        let name = shorten(&self.workload_name, controller::name_limit(workload_type));
        let live = self.dump.find(kind, &name)?;
        live.annotation(self.scheme.spell(scheme::UUID))
    }

    /// The labels and annotations of the `pod` key at `place`, under Juju's own.
    fn pod_stamp(
        &self,
        workload: &Workload,
        stamp: &MetadataStamp,
        place: &ConfigPlace<'_>,
        build: &mut Build<'_>,
    ) -> MetadataStamp {
        let jujus = MetadataStamp {
            labels: self.scheme.app_selector(),
            annotations: merged(&[&stamp.annotations, &scheme::pod_security()]),
        };
        let Some(own) = &workload.keys.pod else {
            return jujus;
        };
        let labels_place = place.at("labels");
        let own_labels = labels::checked(&own.labels, &labels_place, build);
        MetadataStamp {
            labels: under_jujus(&own_labels, &jujus.labels, &labels_place, build),
            annotations: under_jujus(
                &own.annotations,
                &jujus.annotations,
                &place.at("annotations"),
                build,
            ),
        }
    }

    fn pod_metadata(&self, workload_type: WorkloadType, pod_stamp: &MetadataStamp) -> ObjectMeta {
        let mut metadata = pod_stamp.unnamed();
        if workload_type != WorkloadType::Stateful {
            let prefix = shorten(&self.workload_name, names::OBJECT - "-".len());
            metadata.generate_name = Some(format!("{prefix}-"));
        }
        metadata
    }

    fn workload_pod(&self, workload: &Workload, place: &ConfigPlace<'_>) -> PodDraft {
        let mut pod = PodDraft::with_settings(workload.keys.pod.as_ref(), &place.at("pod"));
        pod.spec.automount_service_account_token = workload.automount_service_account_token;

        // The agent runs last, unless an init container with its name holds a place for it.
        let mut has_agent = false;
        for (container, place) in place.at("initContainers").each(&workload.init_containers) {
            if container.name == AGENT_CONTAINER {
                self.add_agent_container(&mut pod);
                has_agent = true;
            } else {
                let container = with_default_security(container);
                pod.add_container(ContainerStage::Init, container, &[], &place);
            }
        }
        if !has_agent {
            self.add_agent_container(&mut pod);
        }

        let agent_mounts = [
            mount_of(DATA_VOLUME, DATA_DIR),
            file_mount(DATA_VOLUME, "tools/jujud", self.exec_command()),
        ];
        for (container, place) in place.at("containers").each(&workload.containers) {
            let container = with_default_security(container);
            pod.add_container(ContainerStage::Main, container, &agent_mounts, &place);
        }

        let data_volume = empty_dir(DATA_VOLUME, EmptyDirVolumeSource::default());
        pod.add_volume(data_volume, place);
        pod.add_volumes(&workload.volumes, &place.at("volumes"));
        pod
    }

    /// The path under which the charm's containers find the agent. Juju 3 renamed it.
    fn exec_command(&self) -> &'static str {
        if self.config.version.starts_with("2.") {
            "/usr/bin/juju-run"
        } else {
            "/usr/bin/juju-exec"
        }
    }

    fn add_agent_container(&self, pod: &mut PodDraft) {
        let image = &self.config.agent_image;
        let agent = Container {
            working_dir: Some(DATA_DIR.into()),
            ..scripts::container(AGENT_CONTAINER, image, scripts::init_unit())
        };
        let mounts = [mount_of(DATA_VOLUME, DATA_DIR)];
        let place = self.place.at("agentImage");
        pod.add_container(ContainerStage::Init, agent, &mounts, &place);
    }

    fn add_account(
        &self,
        workload: &Workload,
        place: &ConfigPlace<'_>,
        pod: &mut PodDraft,
        build: &mut Build<'_>,
    ) {
        let has_role = !workload.rules.is_empty();
        let has_cluster_role = !workload.cluster_rules.is_empty();
        if !has_role && !has_cluster_role {
            return;
        }
        let app = build.app;
        let stamp = self.stamp();
        let mut account = Account::new(app, &stamp, place);
        account.automount_token = workload.automount_service_account_token;
        account.render(build);
        if has_role {
            account.grant(unwrapped(&workload.rules), build);
        }
        if has_cluster_role {
            // Juju numbers an account's unnamed roles from the second on, whatever their scope.
            let number = if has_role { "1" } else { "" };
            let role_name = format!("{}-{app}{number}", self.namespace);
            let grant = ClusterGrant {
                role_name: &role_name,
                binding_name: &format!("{app}-{role_name}"),
                rules: unwrapped(&workload.cluster_rules),
                stamp: &self.scheme.global_stamp(),
            };
            account.grant_everywhere(grant, build);
        }
        pod.spec.service_account_name = Some(account.name);
    }

    /// Each container whose image comes from a registry with a login gets a pull Secret of its own.
    fn add_logins(
        &self,
        workload: &Workload,
        place: &ConfigPlace<'_>,
        pod: &mut PodDraft,
        build: &mut Build<'_>,
    ) {
        let list = place.at("registryCredentials");
        let logins = registry::logins(&workload.registry_credentials, &list, build);
        let containers = workload.containers.iter().chain(&workload.init_containers);
        for container in containers.clone() {
            if let Some(login) = logins.iter().find(|login| serves(login, container)) {
                let secret = self.render_pull_secret(login, container, build);
                pod.add_pull_secret(&secret, &login.place);
            }
        }
        for login in &logins {
            let is_used = containers.clone().any(|container| serves(login, container));
            if !is_used {
                let message = "no container's image starts with this host";
                let help = "Juju needs the host spelt out in the image, even docker.io";
                let problem = login
                    .place
                    .at("registry")
                    .error(codes::JUJU_UNUSED_LOGIN, message);
                build.report(problem.with_help(help));
            }
        }
    }

    /// Returns the Secret's name.
    fn render_pull_secret(
        &self,
        login: &Login<'_, '_>,
        container: &Container,
        build: &mut Build<'_>,
    ) -> String {
        let entry = json!({"Username": login.username, "Password": login.password, "Email": ""});
        let auths = json!({login.registry: entry});
        let name = format!("{}-{}-secret", self.workload_name, container.name);
        registry::render_pull_secret(&name, &auths, &self.stamp(), &login.place, build)
    }
}

/// Merges two maps, with a warning for each of the config's values that Juju's replaces.
fn under_jujus(
    own: &StringMap,
    jujus: &StringMap,
    place: &ConfigPlace<'_>,
    build: &mut Build<'_>,
) -> StringMap {
    for (key, value) in own {
        if jujus.get(key).is_some_and(|winner| winner != value) {
            let message = "Juju sets this itself, and its value wins";
            build.report(place.key(key).warning(codes::JUJU_IGNORED_KEY, message));
        }
    }
    merged(&[own, jujus])
}

fn warn_of_priority(pod: &PodDraft, workload_place: &ConfigPlace<'_>, build: &mut Build<'_>) {
    if pod.spec.priority.is_some() {
        let message = "the server refuses each pod unless this is the value of its priority class";
        let problem = workload_place
            .at("pod.priority")
            .warning(JUJU_POD_PRIORITY, message);
        build.report(problem.with_help("set only `priorityClassName`"));
    }
}

fn is_app_uuid(text: &str) -> bool {
    let is_digit = |byte: u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    text.len() == UUID_DIGITS && text.bytes().all(is_digit)
}

/// Whether the container's image starts with the login's host.
fn serves(login: &Login<'_, '_>, container: &Container) -> bool {
    let image = container.image.as_deref().unwrap_or_default();
    image
        .split_once('/')
        .is_some_and(|(host, _)| host == login.registry)
}

/// Juju lists each inline file in the volume, and sets the mode on each. It mounts a named ConfigMap whole.
fn volume_source(config: &ConfigFiles) -> ConfigMapVolumeSource {
    let Some(files) = &config.files else {
        return ConfigMapVolumeSource {
            default_mode: config.mode,
            ..ConfigMapVolumeSource::default()
        };
    };
    let items = files.keys().map(|file| KeyToPath {
        key: file.clone(),
        path: file.clone(),
        mode: config.mode,
    });
    ConfigMapVolumeSource {
        items: Some(items.collect()),
        ..ConfigMapVolumeSource::default()
    }
}

fn with_default_security(container: &Container) -> Container {
    let mut container = container.clone();
    if container.security_context.is_none() {
        container.security_context = Some(SecurityContext {
            run_as_non_root: Some(false),
            read_only_root_filesystem: Some(false),
            allow_privilege_escalation: Some(true),
            ..SecurityContext::default()
        });
    }
    container
}
