//! The shell scripts of Juju's containers. They do what Juju's do, and likewise carry on after a failed step.

use k8s_openapi::api::core::v1::Container;

/// The folder in which Juju's agent keeps its files.
pub const DATA_DIR: &str = "/var/lib/juju";

/// A container that runs one script.
pub fn container(name: &str, image: &str, script: String) -> Container {
    Container {
        name: name.into(),
        image: Some(image.into()),
        image_pull_policy: Some("IfNotPresent".into()),
        command: Some(vec!["/bin/sh".into()]),
        args: Some(vec!["-c".into(), script]),
        ..Container::default()
    }
}

pub fn copy_agent() -> String {
    "cp /opt/jujud /opt/juju/jujud\n".into()
}

/// An app's name holds only letters, digits and `-`, so it needs no quoting.
pub fn run_operator(app: &str) -> String {
    let install = install("/opt/juju/jujud");
    format!("{install}exec {DATA_DIR}/tools/jujud caasoperator --application-name={app} --debug\n")
}

pub fn init_unit() -> String {
    let install = install("/opt/jujud");
    let agent = format!("{DATA_DIR}/tools/jujud");
    format!(
        "{install}\
         {agent} help commands | grep -q caas-unit-init || exit 0\n\
         exec {agent} caas-unit-init --debug --wait\n"
    )
}

/// Paths are spelt out, since GitOps tools substitute what looks like a variable.
fn install(agent: &str) -> String {
    let tools = format!("{DATA_DIR}/tools");
    format!(
        "export JUJU_DATA_DIR={DATA_DIR} JUJU_TOOLS_DIR={tools}\n\
         mkdir -p {tools}\n\
         cp {agent} {tools}/jujud\n"
    )
}
