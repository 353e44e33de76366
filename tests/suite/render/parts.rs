//! The keys that the operator and every workload share.
