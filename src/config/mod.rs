//! The `dryrig/v1` App config: its types, its JSON Schema, and a reader that reports every problem at once.

mod app;
mod branch;
pub mod bundle;
mod check;
pub mod codes;
mod defaults;
mod drift_file;
mod environments;
pub mod juju;
mod kube;
mod monitor;
mod network;
pub mod overlay;
mod part;
mod pod_security;
mod read;
#[cfg(feature = "cli")]
mod repository;
mod schema;
mod spec_fields;
mod steps_file;
mod strict;
mod values;
pub mod webhooks;
mod workload;

pub use app::{API_VERSION, App, ManifestSource, SecretEntry, Spec, is_app};
pub use drift_file::read_drift_settings;
pub use juju::{Juju, JujuStorage, Provider};
pub use kube::{Exact, unwrapped};
pub use monitor::MonitorSettings;
pub use network::{HeadlessService, IngressSettings, RouteSettings, ServiceSettings};
#[cfg(feature = "cli")]
pub use overlay::json_schema;
pub use part::{
    AccountSettings, BoundRole, Companion, GrantScope, PartKeys, PodSettings, RoleKind,
};
pub use read::{ConfigPlace, decode, salvage};
#[cfg(feature = "cli")]
pub use repository::RepositorySettings;
pub use spec_fields::{ControllerFields, JOB_METADATA, controller_takes, remove_nulls};
pub use steps_file::StepSettings;
pub use values::{ConfigMaps, Content, OneOrMany, StringMap};
pub use workload::{
    AccessMode, ConfigFiles, Operator, PodManagement, RegistryCredential, Storage, SubPath,
    UpdateStrategy, Workload, WorkloadType,
};
