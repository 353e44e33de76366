//! What kustomize knows of Kubernetes: which lists merge by key, and which kinds have no namespace.
//!
//! Its knowledge is that of Kubernetes 1.21, or of the file that `openapi` names. `tools/kustomize_schema.py` makes the
//! data from that release's server.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use serde_json::Value;

use crate::object::{ValueExt, split_api_version};

const KINDS: &str = "x-kubernetes-group-version-kind";
const STRATEGY: &str = "x-kubernetes-patch-strategy";
/// A chain of references that is longer than this is a circle.
const MOST_REFERENCES: usize = 32;

static BUILT_IN: LazyLock<OpenApi> = LazyLock::new(|| {
    let document = serde_json::from_str(include_str!("data/merge_keys.json"));
    OpenApi::of(document.expect("the embedded schema is JSON"))
});

/// Each row is a kind and the API versions in which it has no namespace.
static CLUSTER_KINDS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let rows = include_str!("data/cluster_kinds.tsv").lines();
    rows.filter_map(|row| row.split_once('\t')).collect()
});

/// The default is kustomize's own.
#[derive(Clone, Default)]
pub struct Schema(Option<Arc<OpenApi>>);

struct OpenApi {
    document: Value,
    /// From an API version and a kind to the name of its definition.
    definitions: HashMap<(String, String), String>,
    is_namespaced: HashMap<(String, String), bool>,
}

impl OpenApi {
    fn of(document: Value) -> Self {
        let mut definitions = HashMap::default();
        for (name, definition) in document["definitions"].entries() {
            for kind in definition[KINDS].items() {
                definitions.insert(type_of(kind), name.clone());
            }
        }
        let mut is_namespaced = HashMap::default();
        for (path, methods) in document["paths"].entries() {
            if let Some(kind) = methods["get"].get(KINDS) {
                let known: &mut bool = is_namespaced.entry(type_of(kind)).or_default();
                *known |= path.contains("namespaces/{namespace}");
            }
        }
        Self {
            document,
            definitions,
            is_namespaced,
        }
    }
}

fn type_of(kind: &Value) -> (String, String) {
    let version = kind["version"].text();
    let api_version = match kind["group"].text() {
        "" => version.to_owned(),
        group => format!("{group}/{version}"),
    };
    (api_version, kind["kind"].text().to_owned())
}

impl Schema {
    /// It displaces the built-in definitions.
    pub fn custom(document: Value) -> Self {
        Self(Some(Arc::new(OpenApi::of(document))))
    }

    pub fn is_cluster_scoped(&self, api_version: &str, kind: &str) -> bool {
        if let Some(versions) = CLUSTER_KINDS.get(kind)
            && versions.split(' ').any(|version| version == api_version)
        {
            return true;
        }
        let Some(custom) = &self.0 else {
            return false;
        };
        let (group, _) = split_api_version(api_version);
        let key = (api_version.to_owned(), kind.to_owned());
        !group.is_empty() && custom.is_namespaced.get(&key) == Some(&false)
    }

    pub fn of_kind(&self, api_version: &str, kind: &str) -> Option<Definition<'_>> {
        let api = self.0.as_deref().unwrap_or_else(|| &BUILT_IN);
        let name = api
            .definitions
            .get(&(api_version.to_owned(), kind.to_owned()))?;
        let all = &api.document["definitions"];
        Some(Definition {
            all,
            own: &all[name],
        })
    }
}

/// The schema of one value.
#[derive(Clone, Copy)]
pub struct Definition<'s> {
    all: &'s Value,
    own: &'s Value,
}

impl<'s> Definition<'s> {
    pub fn field(self, key: &str) -> Option<Self> {
        let declared = self.own["properties"].get(key);
        let other = self
            .own
            .get("additionalProperties")
            .filter(|schema| schema.is_object());
        self.resolved(declared.or(other)?)
    }

    pub fn items(self) -> Option<Self> {
        if self.own["type"] != "array" {
            return None;
        }
        self.resolved(self.own.get("items")?)
    }

    fn resolved(self, mut own: &'s Value) -> Option<Self> {
        for _ in 0..MOST_REFERENCES {
            let Some(reference) = own["$ref"].as_str() else {
                return Some(Self { own, ..self });
            };
            own = self.all.get(reference.strip_prefix("#/definitions/")?)?;
        }
        None
    }

    /// The keys of a list that merges. A list of scalars has none.
    pub fn merge_keys(self) -> Option<Vec<&'s str>> {
        if !self.own[STRATEGY]
            .text()
            .split(',')
            .any(|strategy| strategy == "merge")
        {
            return None;
        }
        Some(match self.own.get("x-kubernetes-list-map-keys") {
            Some(keys) => keys.items().iter().map(Value::text).collect(),
            None => self.own["x-kubernetes-patch-merge-key"]
                .as_str()
                .into_iter()
                .collect(),
        })
    }
}
