//! The `dryrig/v1` App config: its types, its JSON Schema, and a reader that reports every problem at once.

mod app;
mod branch;
mod check;
pub mod codes;
mod drift_file;
mod juju;
mod kube;
mod read;
mod schema;
mod steps_file;
mod strict;
mod values;
mod workload;

#[cfg(feature = "cli")]
pub use app::json_schema;
pub use app::{API_VERSION, App, ManifestSource, SecretEntry, Spec, is_app};
pub use drift_file::read_drift_settings;
pub use juju::{Juju, JujuStorage, Provider};
pub use kube::{Exact, unwrapped};
pub use read::{ConfigPlace, decode, salvage};
pub use steps_file::StepSettings;
pub use values::{Content, OneOrMany, StringMap};
pub use workload::{
    AccessMode, ConfigFiles, IngressSettings, Operator, PodManagement, RegistryCredential,
    ServiceSettings, Storage, UpdateStrategy, Workload, WorkloadType,
};
