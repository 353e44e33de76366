//! Juju's operator: the StatefulSet that runs a charm's code, and what it needs.

use core::net::IpAddr;

use k8s_openapi::api::core::v1::{
    Container, EmptyDirVolumeSource, EnvVar, EnvVarSource, ObjectFieldSelector, ServicePort, Volume,
};
use k8s_openapi::api::rbac::v1::PolicyRule;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::agent_config::{AGENT_FILE, INFO_FILE};
use super::model::{Model, answer};
use super::scripts::{self, DATA_DIR};
use super::{scheme, unsupported};
use crate::config::{
    self, ConfigPlace, Operator, PodManagement, ServiceSettings, StringMap, WorkloadType,
};
use crate::render::build::Build;
use crate::render::codes;
use crate::render::controller::Controller;
use crate::render::names::{self, shorten};
use crate::render::pod::{ContainerStage, PodDraft, empty_dir, file_mount, mount_of};
use crate::render::rbac::Account;
use crate::render::service::{Backend, ExposedPort};
use crate::render::stamp::{MetadataStamp, merged};

const PORT: i32 = 30666;
const BINARIES_VOLUME: &str = "juju-bins";
const BINARIES_DIR: &str = "/opt/juju";

impl Model<'_> {
    pub fn render_operator(
        &self,
        operator: &Operator,
        place: &ConfigPlace<'_>,
        build: &mut Build<'_>,
    ) {
        refuse_other_keys(operator, place, build);
        let selector = self.scheme.operator_selector();
        let version = self
            .scheme
            .annotation(scheme::VERSION, &self.config.version);
        let stamp = self.scheme.stamp(selector.clone()).annotated(&version);

        self.render_operator_service(&selector, &stamp, place, build);
        let account_name = self.render_operator_account(&stamp, place, build);
        let config_volume = self.render_agent_config(&stamp, build);

        let mut pod = self.operator_pod(operator, config_volume, place, build);
        pod.spec.service_account_name = Some(account_name);
        pod.spec.automount_service_account_token = Some(true);
        let pod_stamp = MetadataStamp {
            labels: selector.clone(),
            annotations: merged(&[&stamp.annotations, &scheme::pod_security()]),
        };
        let controller = Controller {
            workload_type: WorkloadType::Stateful,
            name: &self.operator_name,
            stamp,
            selector,
            pod_metadata: pod_stamp.unnamed(),
            replicas: Some(1),
            revision_history_limit: None,
            update_strategy: None,
            service_name: String::new(),
            pod_management: Some(PodManagement::Parallel),
            schedule: None,
            fields: None,
        };
        controller.render(pod, place, build);
    }

    fn render_operator_service(
        &self,
        selector: &StringMap,
        stamp: &MetadataStamp,
        place: &ConfigPlace<'_>,
        build: &mut Build<'_>,
    ) {
        let spec = ServicePort {
            port: PORT,
            protocol: Some("TCP".into()),
            target_port: Some(IntOrString::Int(PORT)),
            ..ServicePort::default()
        };
        let port = ExposedPort {
            spec,
            place: place.clone(),
        };
        let backend = Backend {
            name: &self.operator_name,
            selector,
            ports: vec![port],
            place,
        };
        backend.render_service(&ServiceSettings::default(), stamp, build);
    }

    /// Returns the account's name.
    fn render_operator_account(
        &self,
        stamp: &MetadataStamp,
        place: &ConfigPlace<'_>,
        build: &mut Build<'_>,
    ) -> String {
        let mut account = Account::new(&self.operator_name, stamp, place);
        account.automount_token = Some(true);
        account.render(build);
        let rules = vec![
            core_rule(&["pods", "services"], &["get", "list", "patch"]),
            core_rule(&["pods/exec"], &["create"]),
        ];
        account.grant(rules, build);
        account.name
    }

    fn operator_pod(
        &self,
        operator: &Operator,
        config_volume: Volume,
        place: &ConfigPlace<'_>,
        build: &mut Build<'_>,
    ) -> PodDraft {
        let agent_path = self.config.agent_path.as_deref().unwrap_or(DATA_DIR);
        let agents_dir = format!("{}/agents", agent_path.trim_end_matches('/'));
        let app_dir = format!("{agents_dir}/application-{}", build.app);
        let mut pod = PodDraft::default();

        let init = scripts::container("juju-init", &self.config.agent_image, scripts::copy_agent());
        let init_mounts = [mount_of(BINARIES_VOLUME, BINARIES_DIR)];
        let agent_image = self.place.at("agentImage");
        pod.add_container(ContainerStage::Init, init, &init_mounts, &agent_image);

        let image = operator.main.container.image.as_deref().unwrap_or_default();
        let main = Container {
            working_dir: Some(DATA_DIR.into()),
            env: Some(self.operator_environment(build)),
            ..scripts::container("juju-operator", image, scripts::run_operator(build.app))
        };
        let main_mounts = [
            file_mount(
                &config_volume.name,
                AGENT_FILE,
                &format!("{app_dir}/{AGENT_FILE}"),
            ),
            file_mount(
                &config_volume.name,
                INFO_FILE,
                &format!("{app_dir}/{INFO_FILE}"),
            ),
            mount_of(BINARIES_VOLUME, BINARIES_DIR),
        ];
        pod.add_container(ContainerStage::Main, main, &main_mounts, place);

        let binaries = empty_dir(BINARIES_VOLUME, EmptyDirVolumeSource::default());
        pod.add_volume(config_volume, &self.place.at("existingConfigMap"));
        pod.add_volume(binaries, place);
        self.add_agent_pull_secret(&mut pod);
        self.add_charm_storage(operator, &agents_dir, place, &mut pod, build);
        pod
    }

    fn operator_environment(&self, build: &mut Build<'_>) -> Vec<EnvVar> {
        let service_ip = self.operator_service_ip(build);
        let mut environment = vec![
            literal_variable("JUJU_APPLICATION", build.app.into()),
            literal_variable("JUJU_OPERATOR_SERVICE_IP", service_ip),
            field_variable("JUJU_OPERATOR_POD_IP", "status.podIP"),
            field_variable("JUJU_OPERATOR_NAMESPACE", "metadata.namespace"),
        ];
        if !self.config.feature_flags.is_empty() {
            let flags = self.config.feature_flags.join(",");
            environment.push(literal_variable("JUJU_DEV_FEATURE_FLAGS", flags));
        }
        environment
    }

    /// Before the Service exists nobody knows its address, but the kubelet can fill it in when the pod starts.
    fn operator_service_ip(&self, build: &mut Build<'_>) -> String {
        let key = self.place.at("operatorServiceIP");
        let configured = self.config.operator_service_ip.clone();
        if let Some(address) = &configured
            && address.parse::<IpAddr>().is_err()
        {
            build.report(key.error(config::codes::INVALID_VALUE, "must be an IP address"));
        }
        let service = shorten(&self.operator_name, names::LABEL);
        if let Some(address) = answer(&key, configured, self.dump.cluster_ip(&service), build) {
            return address;
        }

        let variable_prefix = service.to_uppercase().replace('-', "_");
        let reference = format!("$({variable_prefix}_SERVICE_HOST)");
        let message = format!(
            "the Service's address is unknown, so the pod gets {reference} \
             where Juju writes the address"
        );
        let problem = key.warning(codes::JUJU_UNKNOWN_ADDRESS, message);
        build.report(problem.with_help("once the Service exists, set this key or pass `--live`"));
        reference
    }
}

fn refuse_other_keys(operator: &Operator, place: &ConfigPlace<'_>, build: &mut Build<'_>) {
    let message = "with `spec.juju` the operator is Juju's, and takes only `image` and `storage`";
    let help = "to change it anyway, add a patch under `spec.transforms`";
    for key in other_keys(operator) {
        let problem = place.key(key).error(codes::JUJU_FIXED_KEY, message);
        build.report(problem.with_help(help));
    }
}

/// The keys that an operator sets beside `image` and `storage`.
fn other_keys(operator: &Operator) -> Vec<&str> {
    let container_keys = operator.main.keys.iter().map(String::as_str);
    let mut keys: Vec<&str> = container_keys.filter(|key| *key != "image").collect();
    let part_keys = unsupported::part_keys(&operator.keys);
    keys.extend(
        part_keys
            .iter()
            .filter(|used| used.is_set)
            .map(|used| used.key),
    );
    for (key, is_set) in [
        ("pod", operator.keys.pod.is_some()),
        ("type", operator.workload_type.is_some()),
        ("replicas", operator.replicas.is_some()),
        ("containers", !operator.containers.is_empty()),
        ("initContainers", !operator.init_containers.is_empty()),
        ("service", operator.service.is_some()),
        ("ingress", operator.ingress.is_some()),
        (
            "podManagementPolicy",
            operator.pod_management_policy.is_some(),
        ),
        ("updateStrategy", operator.update_strategy.is_some()),
        ("config", !operator.config.is_empty()),
        ("volumes", !operator.volumes.is_empty()),
        ("rules", !operator.rules.is_empty()),
        ("clusterRules", !operator.cluster_rules.is_empty()),
        ("imagePullSecrets", !operator.image_pull_secrets.is_empty()),
        (
            "registryCredentials",
            !operator.registry_credentials.is_empty(),
        ),
    ] {
        if is_set {
            keys.push(key);
        }
    }
    keys
}

fn literal_variable(name: &str, value: String) -> EnvVar {
    EnvVar {
        name: name.into(),
        value: Some(value),
        value_from: None,
    }
}

fn field_variable(name: &str, field_path: &str) -> EnvVar {
    let field = ObjectFieldSelector {
        field_path: field_path.into(),
        api_version: None,
    };
    let source = EnvVarSource {
        field_ref: Some(field),
        ..EnvVarSource::default()
    };
    EnvVar {
        name: name.into(),
        value: None,
        value_from: Some(source),
    }
}

/// A rule for resources of the core group.
fn core_rule(resources: &[&str], verbs: &[&str]) -> PolicyRule {
    PolicyRule {
        api_groups: Some(vec![String::new()]),
        resources: Some(owned(resources)),
        verbs: owned(verbs),
        ..PolicyRule::default()
    }
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().copied().map(str::to_owned).collect()
}
