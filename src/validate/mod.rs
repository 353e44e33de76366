//! What the API server would refuse, and what the objects need that nothing provides.
//!
//! `writes` puts each manifest through admission, in the cluster that `setting` makes of the dump and the input.
//! `references` looks for the Secrets, ConfigMaps and accounts that objects need. `selectors`, `named_ports`, `backends`
//! and `scale_targets` look for the pods and Services that they point at, which `inventory` has indexed.

mod backends;
mod check;
mod claim_class;
pub mod codes;
mod containers;
mod destinations;
mod encrypted;
mod encrypted_links;
mod gaps;
mod inventory;
mod label_index;
mod named_ports;
mod needs;
mod pod_makers;
mod references;
mod report_order;
mod scale_targets;
mod selectors;
mod setting;
mod size;
mod whereabouts;
mod writes;

pub use check::{Checked, UnitToCheck, check, clashes, validate, validate_among};
pub use destinations::collisions;
pub use gaps::{Gaps, Shortfalls};
pub use report_order::sort as put_in_input_order;
pub use setting::with_admission_of;
pub use writes::Predecessors;
