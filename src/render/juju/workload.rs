//! Juju's workload: the charm's own pods, with the agent slipped in.

use k8s_openapi::api::core::v1::{
    ConfigMapVolumeSource, Container, EmptyDirVolumeSource, KeyToPath, SecurityContext, ServicePort,
};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use serde_json::json;

use super::{DATA_DIR, Model, answer, empty_dir, file_mount, scheme, scripts};
use crate::config::{
    IngressSettings, Place, PodManagement, ServiceSettings, Workload, WorkloadType, unwrapped,
};
use crate::diagnostic::Code;
use crate::render::build::{Build, Stamp, map_of, merged};
use crate::render::controller::{self, Controller};
use crate::render::names::{self, shorten};
use crate::render::network::{self, Backend, Route};
use crate::render::pod::{Pod, Stage, mount_of};
use crate::render::rbac::Account;
use crate::render::storage::Disk;
use crate::render::{files, secrets};

const DATA_VOLUME: &str = "juju-data-dir";
const POD_INIT: &str = "juju-pod-init";

impl<'m> Model<'m> {
    pub fn render_workload(&self, workload: &Workload, place: &Place<'m>, build: &mut Build<'_>) {
        let kind = self.workload_type(workload, place, build);
        let (name, uuid) = (self.workload_name.as_str(), self.app_uuid(kind, build));
        let charm_version = self.config.charm_modified_version.to_string();
        let stamp = self.stamp().annotated(
            &self
                .scheme
                .annotation(scheme::CHARM_VERSION, &charm_version),
        );

        let mut pod = self.workload_pod(workload, place);
        self.add_account(workload, place, &mut pod, build);
        self.add_pull_secrets(workload, place, &mut pod, build);
        for (config, place) in workload.config.placed(&place.at("config")) {
            let item = |file: &String| KeyToPath {
                key: file.clone(),
                path: file.clone(),
                mode: config.mode,
            };
            let source = ConfigMapVolumeSource {
                items: Some(config.files.keys().map(item).collect()),
                ..Default::default()
            };
            let name = format!(
                "{name}-{}-config",
                config.name.as_deref().unwrap_or("files")
            );
            files::render((config, place), &name, source, &stamp, &mut pod, build);
        }
        let disks = Disk::all(place.at("storage").each(&workload.storage).collect(), build);
        self.add_filesystems(&disks, (kind, &uuid), &mut pod, build);

        let annotations = merged(&[&stamp.annotations, &scheme::pod_security()]);
        let mut template = Stamp {
            labels: self.scheme.app_selector(),
            annotations,
        }
        .unnamed();
        template.generate_name = (kind != WorkloadType::Stateful)
            .then(|| format!("{}-", shorten(name, names::OBJECT - 1)));
        let controller = Controller {
            kind,
            name,
            stamp: stamp.annotated(&self.scheme.annotation(scheme::UUID, &uuid)),
            selector: self.scheme.app_selector(),
            template,
            replicas: workload.replicas,
            revision_history_limit: Some(0),
            update_strategy: workload.update_strategy.as_ref(),
            service_name: self
                .expose(workload, kind, place, build)
                .unwrap_or_default(),
            pod_management: workload
                .pod_management_policy
                .or(Some(PodManagement::Parallel)),
        };
        controller.render(pod, place, build);
    }

    fn workload_type(
        &self,
        workload: &Workload,
        place: &Place<'_>,
        build: &mut Build<'_>,
    ) -> WorkloadType {
        let seen = self.dump.holds(
            "apps",
            "StatefulSet",
            &shorten(&self.workload_name, names::STATEFUL_SET),
        );
        if answer(
            &self.place.at("existingStatefulSet"),
            self.config.existing_stateful_set,
            seen,
            build,
        ) != Some(true)
        {
            return controller::type_of(workload, place, build);
        }
        if workload
            .workload_type
            .is_some_and(|written| written != WorkloadType::Stateful)
        {
            build.report(place.at("type").warning(
                Code::UNSORTED,
                "the workload exists as a StatefulSet, so as in Juju it stays `stateful`",
            ));
        }
        WorkloadType::Stateful
    }

    /// Juju draws it at random for a new app. dryrig derives it, so that every render gives the same.
    fn app_uuid(&self, kind: WorkloadType, build: &mut Build<'_>) -> String {
        let (key, configured) = (self.place.at("appUUID"), self.config.app_uuid.clone());
        let is_valid = |uuid: &String| {
            uuid.len() == 8 && uuid.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
        };
        if !configured.iter().all(is_valid) {
            build.report(key.error(
                Code::UNSORTED,
                "must be eight lower-case hexadecimal digits",
            ));
            return "0".repeat(8);
        }
        let live = self.dump.find(
            "apps",
            kind.kind(),
            &shorten(&self.workload_name, controller::name_limit(kind)),
        );
        let seen = live
            .and_then(|live| live.annotation(self.scheme.spell(scheme::UUID)))
            .map(str::to_owned);
        answer(&key, configured, seen, build).unwrap_or_else(|| {
            let uuid = names::hash(&format!("{}/{}", self.namespace, build.app), 8);
            let message =
                format!("this counts as a new app and gets {uuid}; an existing one would lose sight of its claims");
            let help =
                format!("set `appUUID: \"{uuid}\"` for a new app; for an existing one, set its own or pass `--live`");
            build.report(key.warning(Code::UNSORTED, message).with_help(help));
            uuid
        })
    }

    fn workload_pod(&self, workload: &Workload, place: &Place<'m>) -> Pod<'m> {
        let exec = if self.config.version.starts_with("2.") {
            "/usr/bin/juju-run"
        } else {
            "/usr/bin/juju-exec"
        };
        let mounts = [
            mount_of(DATA_VOLUME, DATA_DIR),
            file_mount(DATA_VOLUME, "tools/jujud", exec),
        ];
        let add_agent = |pod: &mut Pod<'m>| {
            let agent =
                scripts::container(POD_INIT, &self.config.agent_image, scripts::init_unit());
            let agent = Container {
                working_dir: Some(DATA_DIR.into()),
                ..agent
            };
            pod.add_container(
                Stage::Init,
                agent,
                &mounts[..1],
                self.place.at("agentImage"),
            );
        };
        let mut pod = Pod::default();
        for (container, place) in place.at("initContainers").each(&workload.init_containers) {
            match container.name.as_str() {
                POD_INIT => add_agent(&mut pod),
                _ => pod.add_container(Stage::Init, with_default_security(container), &[], place),
            }
        }
        if workload
            .init_containers
            .iter()
            .all(|container| container.name != POD_INIT)
        {
            add_agent(&mut pod);
        }
        for (container, place) in place.at("containers").each(&workload.containers) {
            pod.add_container(
                Stage::Main,
                with_default_security(container),
                &mounts,
                place,
            );
        }
        pod.add_volume(
            empty_dir(DATA_VOLUME, EmptyDirVolumeSource::default()),
            place.clone(),
        );
        pod.add_volumes(&workload.volumes, &place.at("volumes"));
        pod
    }

    /// Juju numbers an account's unnamed roles from the second on, whatever their scope.
    fn add_account(
        &self,
        workload: &Workload,
        place: &Place<'_>,
        pod: &mut Pod<'_>,
        build: &mut Build<'_>,
    ) {
        pod.spec.automount_service_account_token = workload.automount_service_account_token;
        if workload.rules.is_empty() && workload.cluster_rules.is_empty() {
            return;
        }
        let (app, stamp) = (build.app, self.stamp());
        let account = Account::render(
            app,
            workload.automount_service_account_token,
            &stamp,
            place,
            build,
        );
        if !workload.rules.is_empty() {
            account.grant(unwrapped(&workload.rules), build);
        }
        if !workload.cluster_rules.is_empty() {
            let role = format!(
                "{}-{app}{}",
                self.namespace,
                if workload.rules.is_empty() { "" } else { "1" }
            );
            let names = [role.as_str(), &format!("{app}-{role}")];
            account.grant_everywhere(
                unwrapped(&workload.cluster_rules),
                names,
                &self.scheme.global_stamp(),
                build,
            );
        }
        pod.spec.service_account_name = Some(account.name);
    }

    /// A Secret for each container whose image comes from a registry with a login.
    fn add_pull_secrets(
        &self,
        workload: &Workload,
        place: &Place<'m>,
        pod: &mut Pod<'m>,
        build: &mut Build<'_>,
    ) {
        let logins = secrets::logins(
            &workload.registry_credentials,
            &place.at("registryCredentials"),
            build,
        );
        let containers = || workload.containers.iter().chain(&workload.init_containers);
        let serves = |login: &secrets::Login<'_, '_>, container: &Container| {
            container
                .image
                .as_deref()
                .and_then(|image| image.split_once('/'))
                .is_some_and(|it| it.0 == login.registry)
        };
        for container in containers() {
            let Some(login) = logins.iter().find(|login| serves(login, container)) else {
                continue;
            };
            let auths = json!({login.registry: {"Username": login.username, "Password": login.password, "Email": ""}});
            let name = format!("{}-{}-secret", self.workload_name, container.name);
            let name =
                secrets::render_pull_secret(&name, &auths, &self.stamp(), &login.place, build);
            pod.add_pull_secret(&name, login.place.clone());
        }
        for login in logins
            .iter()
            .filter(|login| !containers().any(|container| serves(login, container)))
        {
            let problem = login
                .place
                .at("registry")
                .error(Code::UNSORTED, "no container's image starts with this host");
            build.report(
                problem.with_help("Juju needs the host spelt out in the image, even docker.io"),
            );
        }
        pod.add_pull_secrets(&workload.image_pull_secrets, &place.at("imagePullSecrets"));
        self.add_agent_pull_secret(pod);
    }

    /// Renders the Services and the Ingress, and returns the name of the headless Service.
    fn expose(
        &self,
        workload: &Workload,
        kind: WorkloadType,
        place: &Place<'_>,
        build: &mut Build<'_>,
    ) -> Option<String> {
        let (defaults, selector) = (ServiceSettings::default(), self.scheme.app_selector());
        let settings = workload.service.as_ref().unwrap_or(&defaults);
        let mut ports = network::ports_of(
            place
                .at("containers")
                .each(&workload.containers)
                .map(|(it, at)| (&**it, at)),
        );
        ports
            .iter_mut()
            .skip(1)
            .for_each(|(port, _)| port.target_port = None);
        let mut backend = Backend {
            name: &self.workload_name,
            selector: &selector,
            ports,
            place,
        }
        .with_ports_of(settings);
        if settings.enabled != Some(false) {
            backend.render_service(settings, &self.stamp(), build);
        } else if let Some(ingress) = &workload.ingress {
            let port = self.existing_service_port(ingress, &place.at("ingress"), build)?;
            backend.ports = vec![(
                ServicePort {
                    port,
                    ..ServicePort::default()
                },
                place.at("ingress.port"),
            )];
        }
        if let Some(ingress) = &workload.ingress {
            let (route, stamp) = self.route(ingress, build);
            backend.render_ingress(ingress, route, &stamp, build);
        }
        backend.ports.clear();
        let tolerant = map_of(&[(
            "service.alpha.kubernetes.io/tolerate-unready-endpoints",
            "true",
        )]);
        (kind == WorkloadType::Stateful)
            .then(|| backend.render_headless(&self.stamp().annotated(&tolerant), build))
    }

    fn existing_service_port(
        &self,
        ingress: &IngressSettings,
        place: &Place<'_>,
        build: &mut Build<'_>,
    ) -> Option<i32> {
        let seen = || {
            self.dump
                .first_port(&shorten(&self.workload_name, names::LABEL))
        };
        let port = match ingress.port {
            Some(IntOrString::Int(number)) => Some(number),
            Some(IntOrString::String(_)) => None,
            None => seen(),
        };
        port.or_else(|| {
            let problem = place.at("port").error(
                Code::UNSORTED,
                "the Service is not enabled, so the number of its port is unknown",
            );
            build.refuse(
                problem.with_help("set this key to a number, or leave it out and pass `--live`"),
            )
        })
    }

    fn route(&self, ingress: &IngressSettings, build: &mut Build<'_>) -> (Route, Stamp) {
        let path = match ingress.path.as_deref().unwrap_or("/") {
            "$appname" => format!("/{}", build.app),
            path => format!("/{}", path.strip_prefix('/').unwrap_or(path)),
        };
        let mut annotations = map_of(&[
            ("ingress.kubernetes.io/rewrite-target", ""),
            ("ingress.kubernetes.io/ssl-redirect", "false"),
            ("ingress.kubernetes.io/ssl-passthrough", "false"),
            ("kubernetes.io/ingress.allow-http", "false"),
        ]);
        let (key, configured) = (
            self.place.at("defaultIngressClass"),
            self.config.default_ingress_class.clone(),
        );
        let class = ingress.class.as_deref().unwrap_or("nginx");
        let route = match answer(&key, configured, self.dump.default_ingress_class(), build) {
            Some(default) if class == "nginx" => Route {
                class: Some(default),
                path,
                path_type: "ImplementationSpecific",
            },
            _ => {
                annotations.insert("kubernetes.io/ingress.class".into(), class.into());
                Route {
                    class: None,
                    path,
                    path_type: "Prefix",
                }
            }
        };
        (
            route,
            Stamp {
                labels: merged(&[&self.config.resource_tags, &self.stamp().labels]),
                annotations,
            },
        )
    }
}

fn with_default_security(container: &Container) -> Container {
    let default = || SecurityContext {
        run_as_non_root: Some(false),
        read_only_root_filesystem: Some(false),
        allow_privilege_escalation: Some(true),
        ..SecurityContext::default()
    };
    let mut container = container.clone();
    container.security_context.get_or_insert_with(default);
    container
}
