//! A real kube-apiserver and etcd on loopback, which end with the test. No controllers run, so no pod starts.
//!
//! The programs come from the folder in `KUBEBUILDER_ASSETS`, which `.ci/install-tools` fills.

use std::fs::File;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Run, Scratch};

const TOKEN: &str = "test";

/// The folder of pinned programs.
pub fn assets() -> PathBuf {
    std::env::var_os("KUBEBUILDER_ASSETS")
        .expect("set KUBEBUILDER_ASSETS=$(.ci/install-tools)")
        .into()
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
        Self::of_release("")
    }

    /// Kubernetes 1.21, the last release that serves most beta APIs.
    pub fn start_1_21() -> Self {
        Self::of_release("-1.21")
    }

    fn of_release(suffix: &'static str) -> Self {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [client, peer, port] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let mut cluster = Self {
            servers: Vec::new(),
            folder: Scratch::new(),
            suffix,
            port,
        };
        cluster.write_credentials(port);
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
                 --service-account-signing-key-file=sa.key \
                 --disable-admission-plugins=ServiceAccount,MutatingAdmissionWebhook,ValidatingAdmissionWebhook"
            ),
        );
        cluster.await_ready();
        cluster
    }

    fn write_credentials(&self, port: u16) {
        let mut openssl = Command::new("openssl");
        openssl.args(["genrsa", "-out", &self.folder.path("sa.key"), "2048"]);
        Run::of(openssl, "").exits(0);
        self.folder
            .write("tokens.csv", format!("{TOKEN},test,test,system:masters\n"));
        let server = json!({"server": format!("https://127.0.0.1:{port}"), "certificate-authority": self.folder.path("apiserver.crt")});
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
            .env_clear();
        self.servers.push(
            command
                .stdout(log.try_clone().unwrap())
                .stderr(log)
                .spawn()
                .unwrap(),
        );
    }

    fn await_ready(&self) {
        let deadline = Instant::now() + Duration::from_secs(180);
        let answers = |path| self.kubectl(&["get", "--raw", path], "").code == Some(0);
        while !(answers("/readyz") && answers("/api/v1/namespaces/default")) {
            assert!(
                Instant::now() < deadline,
                "{}",
                self.folder
                    .read(&format!("kube-apiserver{}.log", self.suffix))
            );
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

    /// Applies manifests with these extra flags, first their CRDs, so that the resources of those are served.
    #[track_caller]
    pub fn apply(&self, manifests: &str, flags: &[&str]) {
        let apply = |stream: &str| {
            self.kubectl(&[&["apply", "-f", "-"], flags].concat(), stream)
                .exits(0)
        };
        let documents = super::parse_yaml(manifests).into_iter();
        let mut crds: Vec<Value> = documents
            .flat_map(|it| it["items"].as_array().cloned().unwrap_or(vec![it]))
            .collect();
        crds.retain(|object| object["kind"] == "CustomResourceDefinition");
        if !crds.is_empty() {
            let crds = super::list(&crds);
            apply(&crds);
            // `kubectl wait` fails at once, rather than waiting, on a CRD that has no conditions yet.
            let wait = || {
                self.kubectl(
                    &[
                        "wait",
                        "--for=condition=Established",
                        "--timeout=60s",
                        "-f",
                        "-",
                    ],
                    &crds,
                )
            };
            assert!((0..20).any(|_| wait().code == Some(0)), "{:?}", wait());
        }
        apply(manifests);
    }

    /// A server-side apply as a controller sends it. kubectl's own would also take over a client-side install's fields.
    #[track_caller]
    pub fn apply_as_controller(&self, path: &str, fields: &Value) {
        let mut curl = Command::new("curl");
        curl.args([
            "--silent",
            "--show-error",
            "--fail-with-body",
            "--noproxy",
            "*",
            "--request",
            "PATCH",
        ]);
        curl.args([
            "--cacert",
            &self.folder.path("apiserver.crt"),
            "--oauth2-bearer",
            TOKEN,
        ]);
        curl.args([
            "--header",
            "Content-Type: application/apply-patch+yaml",
            "--data-binary",
            "@-",
        ]);
        curl.arg(format!("https://127.0.0.1:{}{path}", self.port));
        Run::of(curl, fields.to_string()).exits(0);
    }

    /// The stored form of these manifests' objects, with `managedFields`, as one List.
    #[track_caller]
    pub fn dump(&self, manifests: &str, flags: &[&str]) -> Value {
        let args = [
            &["get", "-f", "-", "-o", "json", "--show-managed-fields"],
            flags,
        ]
        .concat();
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
            let _ = server.kill().and_then(|()| server.wait());
        }
    }
}
