//! Admission policies and webhooks by themselves: which requests they match, and what their expressions say.
//!
//! This follows `pkg/admission/plugin/policy` and `pkg/admission/plugin/cel` in `k8s.io/apiserver`.

mod compiled;
mod matcher;
mod run;
mod variables;

pub use compiled::{CompiledPolicy, Conditions, Expression};
pub use matcher::{Attributes, Fit, Matcher, NamespaceLabels, WebhookResources};
pub use run::{Decision, Inputs, decide, meets};
