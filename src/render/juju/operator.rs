//! Juju's operator: the StatefulSet that runs a charm's code, and what it needs.

use core::net::IpAddr;

use k8s_openapi::api::core::v1::{
    ConfigMap, ConfigMapVolumeSource, Container, EmptyDirVolumeSource, EnvVar, EnvVarSource,
    KeyToPath, ObjectFieldSelector, ServicePort, Volume,
};
use k8s_openapi::api::rbac::v1::PolicyRule;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::{DATA_DIR, Model, answer, empty_dir, file_mount, looks_legacy, scheme, scripts};
use crate::config::{Operator, Place, PodManagement, ServiceSettings, WorkloadType};
use crate::diagnostic::Code;
use crate::render::build::{Build, Stamp, made_from, merged};
use crate::render::controller::Controller;
use crate::render::files;
use crate::render::names::{self, shorten};
use crate::render::network::Backend;
use crate::render::pod::{Pod, Stage, mount_of};
use crate::render::rbac::Account;

const PORT: i32 = 30666;
const BINARIES: &str = "juju-bins";
const AGENT_FILE: &str = "template-agent.conf";
const INFO_FILE: &str = "operator.yaml";

impl<'m> Model<'m> {
    pub fn render_operator(&self, operator: &Operator, place: &Place<'m>, build: &mut Build<'_>) {
        refuse_other_keys(operator, place, build);
        let (name, selector) = (self.operator_name.as_str(), self.scheme.operator_selector());
        let version = self
            .scheme
            .annotation(scheme::VERSION, &self.config.version);
        let stamp = self.scheme.stamp(selector.clone()).annotated(&version);

        let (protocol, target_port) = (Some("TCP".into()), Some(IntOrString::Int(PORT)));
        let ports = vec![(
            ServicePort {
                port: PORT,
                protocol,
                target_port,
                ..ServicePort::default()
            },
            place.clone(),
        )];
        Backend {
            name,
            selector: &selector,
            ports,
            place,
        }
        .render_service(&ServiceSettings::default(), &stamp, build);
        let account = Account::render(name, Some(true), &stamp, place, build);
        account.grant(
            vec![
                rule(&["pods", "services"], &["get", "list", "patch"]),
                rule(&["pods/exec"], &["create"]),
            ],
            build,
        );
        let config_volume = self.render_agent_config(&stamp, build);

        let mut pod = self.operator_pod(operator, config_volume, place, build);
        pod.spec.service_account_name = Some(account.name);
        pod.spec.automount_service_account_token = Some(true);
        let annotations = merged(&[&stamp.annotations, &scheme::pod_security()]);
        let controller = Controller {
            kind: WorkloadType::Stateful,
            name,
            template: Stamp {
                labels: selector.clone(),
                annotations,
            }
            .unnamed(),
            stamp,
            selector,
            replicas: Some(1),
            revision_history_limit: None,
            update_strategy: None,
            service_name: String::new(),
            pod_management: Some(PodManagement::Parallel),
        };
        controller.render(pod, place, build);
    }

    /// Renders the ConfigMap unless it exists already, and returns the volume for it.
    fn render_agent_config(&self, stamp: &Stamp, build: &mut Build<'_>) -> Volume {
        let (config, name) = (self.config, format!("{}-config", self.operator_name));
        let agent_key = shorten(&format!("{}-agent.conf", build.app), names::OBJECT);
        if config.agent_conf.is_none() && config.operator_info.is_none() {
            let seen = self
                .dump
                .holds("", "ConfigMap", &shorten(&name, names::OBJECT));
            if answer(
                &self.place.at("existingConfigMap"),
                config.existing_config_map,
                seen,
                build,
            ) != Some(true)
            {
                let problem = self.place.at("agentConf").error(
                    Code::UNSORTED,
                    format!("the operator needs the ConfigMap {name}"),
                );
                build.report(problem.with_help(
                    "set `agentConf`; if it exists, set `existingConfigMap: true` or pass `--live`",
                ));
            }
        } else {
            let mut stamp = stamp.clone();
            if self.scheme.is_legacy {
                stamp.labels = self.scheme.app_selector();
            }
            let mut metadata = build.metadata(&stamp, &name, names::OBJECT);
            metadata.generation =
                Some(config.config_map_generation.into()).filter(|generation| *generation > 0);
            let files = [
                (agent_key.as_str(), &config.agent_conf, "agentConf"),
                (INFO_FILE, &config.operator_info, "operatorInfo"),
            ];
            let data = files.map(|(file, content, key)| {
                let text = content
                    .as_ref()
                    .and_then(|content| build.text(content, &self.place.at(key)));
                (file.to_owned(), text.unwrap_or_default())
            });
            let config_map = ConfigMap {
                metadata,
                data: Some(data.into()),
                ..ConfigMap::default()
            };
            build.add(
                &config_map,
                made_from(&self.place, &[("data", "agentConf")]),
            );
        }
        let item = |key: &str, path: &str| KeyToPath {
            key: key.into(),
            path: path.into(),
            mode: None,
        };
        let items = Some(vec![
            item(&agent_key, AGENT_FILE),
            item(INFO_FILE, INFO_FILE),
        ]);
        let volume = if looks_legacy(&self.operator_name) {
            format!("{name}-volume")
        } else {
            name.clone()
        };
        files::volume_of(
            &volume,
            &name,
            ConfigMapVolumeSource {
                items,
                ..ConfigMapVolumeSource::default()
            },
        )
    }

    fn operator_pod(
        &self,
        operator: &Operator,
        config: Volume,
        place: &Place<'m>,
        build: &mut Build<'_>,
    ) -> Pod<'m> {
        let agents = format!(
            "{}/agents",
            self.config
                .agent_path
                .as_deref()
                .unwrap_or(DATA_DIR)
                .trim_end_matches('/')
        );
        let in_agent_dir = |file| {
            file_mount(
                &config.name,
                file,
                &format!("{agents}/application-{}/{file}", build.app),
            )
        };
        let mounts = [
            in_agent_dir(AGENT_FILE),
            in_agent_dir(INFO_FILE),
            mount_of(BINARIES, "/opt/juju"),
        ];
        let image = operator.main.container.image.as_deref().unwrap_or_default();
        let main = Container {
            working_dir: Some(DATA_DIR.into()),
            env: Some(self.operator_environment(build)),
            ..scripts::container("juju-operator", image, scripts::run_operator(build.app))
        };
        let init = scripts::container("juju-init", &self.config.agent_image, scripts::copy_agent());
        let mut pod = Pod::default();
        pod.add_container(Stage::Init, init, &mounts[2..], self.place.at("agentImage"));
        pod.add_container(Stage::Main, main, &mounts, place.clone());
        pod.add_volume(config, self.place.at("existingConfigMap"));
        pod.add_volume(
            empty_dir(BINARIES, EmptyDirVolumeSource::default()),
            place.clone(),
        );
        self.add_agent_pull_secret(&mut pod);
        self.add_charm_storage(
            operator.storage.as_ref(),
            &agents,
            &place.at("storage"),
            &mut pod,
            build,
        );
        pod
    }

    fn operator_environment(&self, build: &mut Build<'_>) -> Vec<EnvVar> {
        let literal = |name: &str, value: String| EnvVar {
            name: name.into(),
            value: Some(value),
            value_from: None,
        };
        let from_field = |name: &str, path: &str| {
            let field_ref = Some(ObjectFieldSelector {
                field_path: path.into(),
                api_version: None,
            });
            EnvVar {
                name: name.into(),
                value: None,
                value_from: Some(EnvVarSource {
                    field_ref,
                    ..Default::default()
                }),
            }
        };
        let mut environment = vec![
            literal("JUJU_APPLICATION", build.app.into()),
            literal("JUJU_OPERATOR_SERVICE_IP", self.operator_service_ip(build)),
            from_field("JUJU_OPERATOR_POD_IP", "status.podIP"),
            from_field("JUJU_OPERATOR_NAMESPACE", "metadata.namespace"),
        ];
        if !self.config.feature_flags.is_empty() {
            environment.push(literal(
                "JUJU_DEV_FEATURE_FLAGS",
                self.config.feature_flags.join(","),
            ));
        }
        environment
    }

    /// Before the Service exists nobody knows its address, but the kubelet can fill it in when the pod starts.
    fn operator_service_ip(&self, build: &mut Build<'_>) -> String {
        let (key, service) = (
            self.place.at("operatorServiceIP"),
            shorten(&self.operator_name, names::LABEL),
        );
        let configured = self.config.operator_service_ip.clone();
        if configured
            .as_ref()
            .is_some_and(|address| address.parse::<IpAddr>().is_err())
        {
            build.report(key.error(Code::UNSORTED, "must be an IP address"));
        }
        answer(&key, configured, self.dump.cluster_ip(&service), build).unwrap_or_else(|| {
            let reference = format!("$({}_SERVICE_HOST)", service.to_uppercase().replace('-', "_"));
            let message =
                format!("the Service's address is unknown, so the pod gets {reference} where Juju writes the address");
            build.report(key.warning(Code::UNSORTED, message).with_help("once the Service exists, set this key or pass `--live`"));
            reference
        })
    }
}

fn refuse_other_keys(operator: &Operator, place: &Place<'_>, build: &mut Build<'_>) {
    let lists = [
        ("config", operator.config.placed(place).len()),
        ("volumes", operator.volumes.len()),
        ("rules", operator.rules.len()),
        ("clusterRules", operator.cluster_rules.len()),
        ("imagePullSecrets", operator.image_pull_secrets.len()),
        ("registryCredentials", operator.registry_credentials.len()),
    ];
    let container_keys = operator
        .main
        .keys
        .iter()
        .map(String::as_str)
        .filter(|key| *key != "image");
    for key in container_keys.chain(
        lists
            .iter()
            .filter(|(_, length)| *length > 0)
            .map(|(key, _)| *key),
    ) {
        let problem = place.key(key).error(
            Code::UNSORTED,
            "with `spec.juju` the operator is Juju's, and takes only `image` and `storage`",
        );
        build.report(problem.with_help("to change it anyway, add a patch under `spec.transforms`"));
    }
}

fn rule(resources: &[&str], verbs: &[&str]) -> PolicyRule {
    let owned = |words: &[&str]| words.iter().copied().map(str::to_owned).collect();
    PolicyRule {
        api_groups: Some(owned(&[""])),
        resources: Some(owned(resources)),
        verbs: owned(verbs),
        ..Default::default()
    }
}
