//! `init`: a first App config.

use super::codes::INVALID_OPTION;
use super::render::render;
use super::request::Request;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, OrReport};
use crate::kube::image::Image;
use crate::kube::syntax;
use crate::object::NoFiles;
use crate::yaml::{self, Source};

/// The file beside the config that its first line names.
pub const SCHEMA_FILE: &str = "dryrig.schema.json";
/// On some clusters only root may listen on a lower port.
const FIRST_UNPRIVILEGED_PORT: u16 = 1024;

pub struct InitRequest {
    pub image: String,
    pub port: Option<u16>,
    pub name: Option<String>,
    pub namespace: Option<String>,
    /// The path that the config will have, for messages.
    pub file: String,
}

/// The text of a config that is known to render.
pub fn init(request: &InitRequest, diagnostics: &mut Diagnostics) -> Result<String, Failed> {
    let name = app_name(request).or_report(diagnostics)?;
    let config = config_text(&name, request);
    let trial = Request {
        inputs: vec![Source::new(&request.file, config.clone())],
        ..Request::default()
    };
    render(trial, &NoFiles, diagnostics)?;
    Ok(config)
}

/// The name is also that of the Service, whose rule is the strictest.
fn app_name(request: &InitRequest) -> Result<String, Diagnostic> {
    let Some(image) = Image::parse(&request.image) else {
        let message = format!("--image: `{}` is not an image", request.image);
        let problem = Diagnostic::error(INVALID_OPTION, message);
        return Err(problem.with_help("an image looks like registry.example.com/shop:1.0"));
    };
    if let Some(name) = &request.name {
        return match syntax::dns_1035_label(name) {
            Ok(()) => Ok(name.clone()),
            Err(rule) => Err(Diagnostic::error(INVALID_OPTION, format!("--name {rule}"))),
        };
    }
    let last_part = image.name.rsplit('/').next().unwrap_or(image.name);
    let name = last_part.replace(['.', '_'], "-");
    if let Err(rule) = syntax::dns_1035_label(&name) {
        let message = format!("the app cannot be called `{name}`, since its name {rule}");
        let problem = Diagnostic::error(INVALID_OPTION, message);
        return Err(problem.with_help("choose one with --name"));
    }
    Ok(name)
}

fn config_text(name: &str, request: &InitRequest) -> String {
    let name = scalar(name);
    let image = scalar(&request.image);
    let namespace = match &request.namespace {
        Some(namespace) => format!("namespace: {}", scalar(namespace)),
        None => format!("# namespace: {name}"),
    };
    let port = request.port.map(port_lines).unwrap_or_default();
    format!(
        "\
# yaml-language-server: $schema={SCHEMA_FILE}
apiVersion: dryrig/v1
kind: App
metadata:
  name: {name}
  {namespace}
spec:
  # This fills in what the restricted Pod Security profile asks for, such as runAsNonRoot.
  podSecurity: restricted
  workload:
    replicas: 1
    # Under runAsNonRoot an image will not start if it runs as root, or if its user is a name and not a number.
    # If it can run as another user, choose one:
    # pod: {{securityContext: {{runAsUser: 1000, runAsGroup: 1000}}}}
    containers:
      - name: {name}
        image: {image}
{port}        resources:
          requests: {{cpu: 100m, memory: 128Mi}}
  # `dryrig render --env prod` merges these changes in:
  # environments: {{prod: {{spec: {{workload: {{replicas: 3}}}}}}}}
"
    )
}

fn port_lines(port: u16) -> String {
    let mut lines = vec!["# The app gets a Service with the same ports.".to_owned()];
    if port < FIRST_UNPRIVILEGED_PORT {
        lines.push(format!(
            "# On some clusters only root may listen below port {FIRST_UNPRIVILEGED_PORT}."
        ));
    }
    lines.push(format!("ports: [{{containerPort: {port}}}]"));
    lines.push(format!("readinessProbe: {{tcpSocket: {{port: {port}}}}}"));
    lines
        .iter()
        .map(|line| format!("        {line}\n"))
        .collect()
}

/// One line of text, in quotes if YAML would otherwise read it as something else, as it would `no` or `1e3`.
fn scalar(text: &str) -> String {
    yaml::to_yaml(&text.into()).trim_end().to_owned()
}
