//! Runs an import into the folder `out` of a scratch folder, and reads its result.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Run, Scratch, files_below, list, parse_yaml};

pub struct Import {
    pub scratch: Scratch,
    pub run: Run,
}

impl Import {
    /// An import that must succeed.
    #[track_caller]
    pub fn of_text(manifests: &str, flags: &str) -> Self {
        let scratch = Scratch::new();
        let run = scratch.dryrig(&format!("import --out-dir out {flags}"), manifests);
        Self {
            scratch,
            run: run.exits(0),
        }
    }

    #[track_caller]
    pub fn of(objects: &[Value], flags: &str) -> Self {
        Self::of_text(&list(objects), flags)
    }

    pub fn config(&self) -> String {
        self.scratch.read("out/dryrig.yaml")
    }

    pub fn apps(&self) -> Vec<Value> {
        parse_yaml(&self.config())
    }

    /// The `spec` of the first App.
    pub fn spec(&self) -> Value {
        self.apps()[0]["spec"].clone()
    }

    #[track_caller]
    pub fn render(&self) -> Run {
        self.scratch.dryrig("render out", "").exits(0)
    }

    /// Asserts that no message, and no file outside the private folder, has this text.
    #[track_caller]
    pub fn keeps_private(&self, text: &str) {
        assert!(!self.run.stdout.contains(text) && !self.run.stderr.contains(text));
        let private = self.scratch.path("out/secrets");
        for file in files_below(Path::new(&self.scratch.path("out"))) {
            let content = fs::read(&file).unwrap();
            let holds_it = String::from_utf8_lossy(&content).contains(text);
            assert!(!holds_it || file.starts_with(&private), "{file:?}");
        }
    }
}

/// Asserts that an import is refused with this code, and writes nothing.
#[track_caller]
pub fn refused(manifests: &str, flags: &str, code: &str) -> Run {
    let scratch = Scratch::new();
    let run = scratch.dryrig(&format!("import --out-dir out {flags}"), manifests);
    assert!(!Path::new(&scratch.path("out")).exists());
    run.refuses_with(code, &[])
}

pub fn deployment(name: &str) -> Value {
    let pod = json!({"containers": [{"name": "main", "image": "registry.example.com/main:1"}]});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
        "spec": {
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": pod},
        },
    })
}

pub fn secret(name: &str, values: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": values})
}

pub fn config_map(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}

pub fn in_namespace(namespace: &str, mut object: Value) -> Value {
    object["metadata"]["namespace"] = namespace.into();
    object
}
