//! What the server accepts but warns of. Each file follows the `warnings.go` or the `WarningsOnCreate` of its kinds.

mod kinds;
mod pod;
mod shared;

pub use kinds::of_builtin;
