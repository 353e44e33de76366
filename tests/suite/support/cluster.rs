//! A real kube-apiserver and etcd on loopback, which end with the test. There is no node, so no pod starts.
//!
//! The programs come from the folder in `KUBEBUILDER_ASSETS`, which `.ci/install-tools` fills.

use std::fs::File;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::data::{is_crd, list, parse_yaml};
use super::run::{Run, words};
use super::scratch::Scratch;

const TOKEN: &str = "test";

/// The folder of pinned programs.
pub fn assets() -> PathBuf {
    std::env::var_os("KUBEBUILDER_ASSETS")
        .expect("set KUBEBUILDER_ASSETS=$(.ci/install-tools)")
        .into()
}

/// The path of one of the real programs.
pub fn program(name: &str) -> PathBuf {
    assets().join(name)
}

/// The listeners are all open at once, so that the ports differ.
fn free_ports() -> [u16; 3] {
    let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    listeners.map(|listener| listener.local_addr().unwrap().port())
}

/// The CRDs in a stream, also those inside a List.
fn crds_in(manifests: &str) -> Vec<Value> {
    let mut objects = Vec::new();
    for document in parse_yaml(manifests) {
        match document["items"].as_array() {
            Some(items) => objects.extend_from_slice(items),
            None => objects.push(document),
        }
    }
    objects.retain(is_crd);
    objects
}

pub struct Cluster {
    servers: Vec<Child>,
    folder: Scratch,
    /// What ends the names of this release's programs.
    suffix: &'static str,
    port: u16,
}

impl Cluster {
    /// Kubernetes 1.34.
    pub fn start() -> Self {
        Self::of_release("", "")
    }

    /// The same with some feature gates set.
    pub fn start_with_gates(gates: &str) -> Self {
        Self::of_release("", gates)
    }

    /// The same with kube-controller-manager, each of whose controllers has an account of its own as in a real cluster.
    pub fn start_with_controllers() -> Self {
        let mut cluster = Self::start();
        cluster.spawn(
            "kube-controller-manager",
            "--kubeconfig=kubeconfig --secure-port=0 --use-service-account-credentials --service-account-private-key-file=sa.key --root-ca-file=apiserver.crt",
        );
        cluster
    }

    /// Kubernetes 1.21, the last release that serves most beta APIs.
    pub fn start_1_21() -> Self {
        Self::of_release("-1.21", "")
    }

    fn of_release(suffix: &'static str, gates: &str) -> Self {
        let [client, peer, port] = free_ports();
        let mut cluster = Self {
            servers: Vec::new(),
            folder: Scratch::new(),
            suffix,
            port,
        };
        cluster.write_credentials();
        let etcd = format!("http://127.0.0.1:{client}");
        cluster.spawn(
            "etcd",
            &format!(
                "--data-dir=etcd --unsafe-no-fsync --listen-client-urls={etcd} --advertise-client-urls={etcd} \
                 --listen-peer-urls=http://127.0.0.1:{peer}"
            ),
        );
        cluster.spawn(
            &format!("kube-apiserver{suffix}"),
            &format!(
                "--etcd-servers={etcd} --cert-dir=. --bind-address=127.0.0.1 --secure-port={port} \
                 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/16 \
                 --token-auth-file=tokens.csv --authorization-mode=RBAC --allow-privileged \
                 --service-account-issuer=https://127.0.0.1 --service-account-key-file=sa.key \
                 --service-account-signing-key-file=sa.key --feature-gates={gates} \
                 --disable-admission-plugins=ServiceAccount,MutatingAdmissionWebhook,ValidatingAdmissionWebhook"
            ),
        );
        cluster.await_ready();
        cluster
    }

    fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    fn write_credentials(&self) {
        let mut openssl = Command::new("openssl");
        openssl.args(["genrsa", "-out", &self.folder.path("sa.key"), "2048"]);
        Run::of(openssl, "").exits(0);
        self.folder
            .write("tokens.csv", format!("{TOKEN},test,test,system:masters\n"));
        let authority = self.folder.path("apiserver.crt");
        let server = json!({"server": self.url(), "certificate-authority": authority});
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": TOKEN}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        });
        self.folder.write("kubeconfig", config.to_string());
    }

    fn spawn(&mut self, program: &str, flags: &str) {
        let log = File::create(self.folder.path(&format!("{program}.log"))).unwrap();
        let mut command = Command::new(assets().join(program));
        command
            .args(flags.split_whitespace())
            .current_dir(self.folder.path(""))
            .env_clear()
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        self.servers.push(command.spawn().unwrap());
    }

    fn answers(&self, path: &str) -> bool {
        self.kubectl(&["get", "--raw", path], "").succeeded()
    }

    fn await_ready(&self) {
        let deadline = Instant::now() + Duration::from_secs(180);
        let log = format!("kube-apiserver{}.log", self.suffix);
        while !(self.answers("/readyz") && self.answers("/api/v1/namespaces/default")) {
            assert!(Instant::now() < deadline, "{}", self.folder.read(&log));
            std::thread::sleep(Duration::from_millis(500));
        }
    }

    /// A program aimed at this cluster alone. A bare name is one of the pinned programs, which also lead its `PATH`.
    pub fn command(&self, program: &str) -> Command {
        let path = format!(
            "{}:{}",
            assets().display(),
            std::env::var("PATH").unwrap_or_default()
        );
        let mut command = Command::new(assets().join(program));
        command
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.folder.path(""));
        command.env("KUBECONFIG", self.folder.path("kubeconfig"));
        command
    }

    pub fn kubectl(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Run {
        let mut command = self.command(&format!("kubectl{}", self.suffix));
        command.args(args);
        Run::of(command, stdin)
    }

    #[track_caller]
    pub fn create_namespace(&self, name: &str) {
        self.kubectl(&["create", "namespace", name], "").exits(0);
    }

    /// Serves the custom kinds that an App's `route`, `monitor` and `webhooks` make.
    #[track_caller]
    pub fn install_stand_in_crds(&self) {
        self.apply(&super::fixture("stand-in-crds.yaml"), &[]);
    }

    /// Applies manifests with these extra flags, first their CRDs, so that the resources of those are served.
    #[track_caller]
    pub fn apply(&self, manifests: &str, flags: &[&str]) {
        let args = [&["apply", "-f", "-"], flags].concat();
        let crds = crds_in(manifests);
        if !crds.is_empty() {
            let crds = list(&crds);
            self.kubectl(&args, &crds).exits(0);
            self.await_established(&crds);
        }
        self.kubectl(&args, manifests).exits(0);
    }

    /// `kubectl wait` fails at once, rather than waiting, on a CRD that has no conditions yet. So it gets several tries.
    #[track_caller]
    fn await_established(&self, crds: &str) {
        let wait = words("wait --for=condition=Established --timeout=60s -f -");
        for _ in 0..20 {
            if self.kubectl(&wait, crds).succeeded() {
                return;
            }
        }
        self.kubectl(&wait, crds).exits(0);
    }

    /// A server-side apply as a controller sends it. kubectl's own would also take over a client-side install's fields.
    #[track_caller]
    pub fn apply_as_controller(&self, path: &str, fields: &Value) {
        self.send_patch(
            path,
            "Content-Type: application/apply-patch+yaml",
            "controller",
            fields,
        );
    }

    /// A merge patch from a client whose name the server takes for that of its field manager.
    #[track_caller]
    pub fn patch_as(&self, user_agent: &str, path: &str, fields: &Value) {
        self.send_patch(
            path,
            "Content-Type: application/merge-patch+json",
            user_agent,
            fields,
        );
    }

    #[track_caller]
    fn send_patch(&self, path: &str, content_type: &str, user_agent: &str, fields: &Value) {
        let mut curl = Command::new("curl");
        curl.args(["--silent", "--show-error", "--fail-with-body"])
            .args(["--noproxy", "*"])
            .args(["--request", "PATCH"])
            .args(["--cacert", &self.folder.path("apiserver.crt")])
            .args(["--oauth2-bearer", TOKEN])
            .args(["--header", content_type])
            .args(["--user-agent", user_agent])
            .args(["--data-binary", "@-"])
            .arg(self.url() + path);
        Run::of(curl, fields.to_string()).exits(0);
    }

    /// The stored form of these manifests' objects, with `managedFields`, as one List.
    #[track_caller]
    pub fn dump(&self, manifests: &str, flags: &[&str]) -> Value {
        let mut args = words("get -f - -o json --show-managed-fields");
        args.extend(flags);
        let found = self.kubectl(&args, manifests).exits(0).json();
        if found["kind"] == "List" {
            found
        } else {
            json!({"apiVersion": "v1", "kind": "List", "items": [found]})
        }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for server in &mut self.servers {
            if server.kill().is_ok() {
                server.wait().ok();
            }
        }
    }
}
