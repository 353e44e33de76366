//! What a container names of its own, and does not have when it needs it: a probe's port, or a variable.

use serde_json::Value;

use super::codes;
use crate::diagnostic::Diagnostic;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::pods;

/// The actions that may call a port by its name.
const CALLS: [&str; 8] = [
    "livenessProbe.httpGet",
    "livenessProbe.tcpSocket",
    "readinessProbe.httpGet",
    "readinessProbe.tcpSocket",
    "startupProbe.httpGet",
    "startupProbe.tcpSocket",
    "lifecycle.postStart.httpGet",
    "lifecycle.preStop.httpGet",
];

struct Container<'o> {
    object: &'o Object,
    body: &'o Value,
    template: &'static str,
    list: &'static str,
    index: usize,
}

pub fn unmet_names(object: &Object) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let Some(workload) = pods::workload(object) else {
        return warnings;
    };
    let spec = &object.body().at(workload.template)["spec"];
    for list in pods::CONTAINER_LISTS {
        for (index, body) in spec[list].items().iter().enumerate() {
            let container = Container {
                object,
                body,
                template: workload.template,
                list,
                index,
            };
            warnings.extend(container.missing_ports());
            warnings.extend(container.late_variables());
        }
    }
    warnings
}

impl Container<'_> {
    fn path(&self) -> FieldPath {
        FieldPath::of(self.template)
            .key("spec")
            .key(self.list)
            .index(self.index)
    }

    /// The kubelet looks a name up in this container alone.
    fn missing_ports(&self) -> Vec<Diagnostic> {
        let known = || {
            self.body["ports"]
                .items()
                .iter()
                .map(|port| port["name"].text())
        };
        let mut warnings = Vec::new();
        for call in CALLS {
            let Some(name) = self.body.at(call)["port"].as_str() else {
                continue;
            };
            if known().any(|known| known == name) {
                continue;
            }
            let message = format!(
                "the container {} has no port {name:?}, so this can never succeed",
                self.body["name"]
            );
            let warning = self.object.warning(
                codes::MISSING_PORT,
                &self.path().keys(call).key("port"),
                message,
            );
            warnings.push(warning.suggesting(name, known()));
        }
        warnings
    }

    /// The kubelet expands `$(NAME)` from the variables before it, which include all of `envFrom`.
    fn late_variables(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        if !self.body["envFrom"].is_zero() {
            return warnings;
        }
        let variables = self.body["env"].items();
        for (index, variable) in variables.iter().enumerate() {
            let is_late = |name: &&str| {
                let first = variables.iter().position(|other| other["name"] == *name);
                first.is_some_and(|first| first > index)
            };
            if let Some(name) = references_in(variable["value"].text())
                .into_iter()
                .find(is_late)
            {
                let message =
                    format!("{name:?} is defined only later, so it is not filled in here");
                let path = self.path().key("env").index(index).key("name");
                let warning = self.object.warning(codes::LATE_VARIABLE, &path, message);
                warnings.push(warning.with_help("put that variable first"));
            }
        }
        warnings
    }
}

/// The names in `$(NAME)`, where `$$` stands for a dollar sign.
fn references_in(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for unescaped in text.split("$$") {
        for rest in unescaped.split("$(").skip(1) {
            names.extend(rest.split_once(')').map(|(name, _)| name));
        }
    }
    names
}
