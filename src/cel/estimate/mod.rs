//! The most that an expression can cost, from the bounds of its schema. The server refuses a CRD whose rules cost too much.
//!
//! It follows cel-go's `checker/cost.go` and Kubernetes' `pkg/cel/library/cost.go`. Their quirks are kept, since they
//! decide which CRDs install.

mod bound;
mod calls;
mod walk;

pub use walk::worst_cost;
