//! What deployers, platforms and operators do, beyond the API server.

pub mod autopilot;
pub mod azure;
pub mod certificates;
pub mod kubectl;
pub mod managers;
pub mod markers;
pub mod operator_workloads;
pub mod operators;
pub mod pgroles;
pub mod placement;
pub mod platforms;
pub mod pod_status;
pub mod protections;
pub mod secret_data;
pub mod secret_texts;
pub mod sops;
pub mod stamps;
pub mod system;
