//! What the API server would refuse, and what the objects need that nothing provides.

mod check;
pub mod codes;
mod destinations;
mod gaps;
mod needs;
mod references;
mod report_order;

pub use check::validate;
pub use destinations::collisions;
