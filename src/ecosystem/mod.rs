//! What deployers, platforms and operators do, beyond the API server.

pub mod azure;
pub mod kubectl;
pub mod managers;
pub mod markers;
pub mod operators;
pub mod pgroles;
pub mod protections;
pub mod stamps;
pub mod system;
