//! Warnings that the rendered objects alone cannot give, since they need to know which App wrote what.

mod codes;
mod foreign_config;
mod left_behind;
mod mentions;
mod part_ports;
mod sidecar_ports;

pub use codes::ALL;
pub use foreign_config::{Neighbour, config_without_checksum};
pub use left_behind::{Namespaces, namespace_left_behind};
pub use part_ports::missed_ports;
pub use sidecar_ports::unexposed_sidecar_ports;
