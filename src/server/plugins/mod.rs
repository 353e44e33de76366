//! The admission plugins that a server has on by default, but for the one that gives pods their account and its token.
//!
//! Each file follows the plugin of its name, under `plugin/pkg/admission` in Kubernetes or in `k8s.io/apiserver`.

mod default_classes;
mod limit_range;
mod namespace;
mod order;
mod parameters;
mod pod_amounts;
mod pod_security;
mod policies;
mod priority;
mod quota;
mod request;
mod resize;
mod runtime_class;
mod tolerations;
mod unlisted;
mod usage;
mod view;
mod webhooks;

pub use order::{add_scheduling, mutate, validate};
pub use quota::{charges, limits_of};
pub use request::Request;
pub use unlisted::unlisted;
pub use view::{AdmissionView, with_unknowns};
pub use webhooks::name_those_not_run;
