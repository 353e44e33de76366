//! The parts of an App without `spec.juju`.

mod accounts;
mod applicable;
mod bindings;
mod companion_draft;
mod companions;
mod exposure;
mod monitor;
mod parts;
mod pods;
mod rights;
mod route;

pub use parts::render_parts;
