//! Which lists merge item by item, and which keys exclude one another. `docs/environments.md` shows the same tables.

use super::route::Route;

/// A list to which an upper layer adds. Any other list is replaced as a whole.
pub struct MergedList {
    routes: &'static [&'static str],
    /// The ways to know an item again, of which the first that finds one counts. With none, each item is a new one.
    pub identities: &'static [Identity],
    pub new_items: Placement,
}

/// Two items are the same one if they agree in all of these fields.
pub type Identity = &'static [IdentityField];

pub struct IdentityField {
    /// Plain keys, joined by dots.
    pub path: &'static str,
    /// What an item that leaves the field out means by that.
    pub default: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    Last,
    /// Order has a meaning in this list, so a new item stays ahead of a known one that is written after it.
    AsWritten,
}

const fn field(path: &'static str) -> IdentityField {
    IdentityField {
        path,
        default: None,
    }
}

const fn field_or(path: &'static str, default: &'static str) -> IdentityField {
    IdentityField {
        path,
        default: Some(default),
    }
}

const fn list(routes: &'static [&'static str], identities: &'static [Identity]) -> MergedList {
    MergedList {
        routes,
        identities,
        new_items: Placement::Last,
    }
}

const NAME: Identity = &[field("name")];
const PROTOCOL: IdentityField = field_or("protocol", "TCP");
/// The route of `config`, which is one set of files or a list of them.
pub const CONFIG_SETS: &str = "$.part.config";

const MERGED_LISTS: &[MergedList] = &[
    MergedList {
        routes: &[".env", ".initContainers"],
        identities: &[NAME],
        new_items: Placement::AsWritten,
    },
    list(
        &[
            "$.part.containers",
            ".volumes",
            ".imagePullSecrets",
            ".webhooks.validating",
            ".webhooks.mutating",
            ".transforms.images",
        ],
        &[NAME],
    ),
    list(
        &[".ports"],
        &[
            NAME,
            &[field("containerPort"), PROTOCOL],
            &[field("port"), PROTOCOL],
        ],
    ),
    list(&[".volumeMounts"], &[&[field("mountPath")]]),
    list(&[".volumeDevices"], &[&[field("devicePath")]]),
    list(&[".volumeClaimTemplates"], &[&[field("metadata.name")]]),
    list(&[".hostAliases"], &[&[field("ip")]]),
    list(&[".topologySpreadConstraints"], &[&[field("topologyKey")]]),
    list(&[".registryCredentials"], &[&[field("registry")]]),
    list(&["$.part.storage"], &[&[field_or("name", "data")]]),
    list(&[CONFIG_SETS], &[&[field_or("name", "")]]),
    list(&["$.spec.secrets"], &[&[field("name"), field("key")]]),
    list(
        &["$.spec.resources"],
        &[&[
            field("kind"),
            field("metadata.name"),
            field_or("metadata.namespace", ""),
        ]],
    ),
    list(
        &[
            "$.spec.crds",
            "$.spec.externalCrds",
            ".transforms.add",
            ".transforms.drop",
            ".transforms.patches",
            ".transforms.sidecars",
            ".drift.ignore",
            ".drift.ignoreDifferences",
        ],
        &[],
    ),
];

pub fn merged_list(route: &Route) -> Option<&'static MergedList> {
    MERGED_LISTS
        .iter()
        .find(|list| route.ends_with_any(list.routes))
}

/// Whether a list with this key merges item by item, at least in some places.
pub fn is_key_of_merged_list(key: &str) -> bool {
    let mut routes = MERGED_LISTS.iter().flat_map(|list| list.routes);
    routes.any(|route| route.rsplit('.').next() == Some(key))
}

/// Keys of one map of which a layer that sets any drops those that only the layer below has.
pub enum Alternatives {
    Among(&'static [&'static str]),
    AllBut(&'static str),
}

impl Alternatives {
    pub fn include(&self, key: &str) -> bool {
        match self {
            Self::Among(keys) => keys.contains(&key),
            Self::AllBut(other) => key != *other,
        }
    }
}

struct Choice {
    routes: &'static [&'static str],
    keys: Alternatives,
}

const CHOICES: &[Choice] = &[
    Choice {
        routes: &[".env", ".volumes"],
        keys: Alternatives::AllBut("name"),
    },
    Choice {
        routes: &[".env.valueFrom"],
        keys: Alternatives::Among(&[
            "configMapKeyRef",
            "fieldRef",
            "fileKeyRef",
            "resourceFieldRef",
            "secretKeyRef",
        ]),
    },
    Choice {
        routes: &[
            ".livenessProbe",
            ".readinessProbe",
            ".startupProbe",
            ".lifecycle.postStart",
            ".lifecycle.preStop",
        ],
        keys: Alternatives::Among(&["exec", "grpc", "httpGet", "sleep", "tcpSocket"]),
    },
    Choice {
        routes: &[
            "$.spec.secrets",
            ".configMaps.*.*",
            ".files.*",
            ".registryCredentials.password",
            ".certificate.caBundle",
            ".juju.agentConf",
            ".juju.operatorInfo",
        ],
        keys: Alternatives::Among(&["env", "file", "value"]),
    },
    Choice {
        routes: &[CONFIG_SETS],
        keys: Alternatives::Among(&["configMap", "files"]),
    },
    Choice {
        routes: &[".certificate"],
        keys: Alternatives::Among(&["issuerRef", "secret"]),
    },
    Choice {
        routes: &[".disruptionBudget"],
        keys: Alternatives::Among(&["maxUnavailable", "minAvailable"]),
    },
    Choice {
        routes: &[".transforms.images"],
        keys: Alternatives::Among(&["digest", "newTag"]),
    },
];

pub fn alternatives(route: &Route) -> Option<&'static Alternatives> {
    let choice = CHOICES
        .iter()
        .find(|choice| route.ends_with_any(choice.routes))?;
    Some(&choice.keys)
}

/// A key that its map may have only with one `type`.
pub struct TypedKey {
    routes: &'static [&'static str],
    pub key: &'static str,
    pub needed_type: &'static str,
}

const TYPED_KEYS: &[TypedKey] = &[
    TypedKey {
        routes: &[".updateStrategy"],
        key: "rollingUpdate",
        needed_type: "RollingUpdate",
    },
    TypedKey {
        routes: &[".seccompProfile", ".appArmorProfile"],
        key: "localhostProfile",
        needed_type: "Localhost",
    },
];

/// A layer that sets another `type` drops this key from the layer below.
pub fn typed_key(route: &Route) -> Option<&'static TypedKey> {
    TYPED_KEYS
        .iter()
        .find(|typed| route.ends_with_any(typed.routes))
}
