//! Not built yet.

pub mod upgrade;
