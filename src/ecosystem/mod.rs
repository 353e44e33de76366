//! What deployers, platforms and operators do, beyond the API server.

pub mod markers;
pub mod operators;
