//! The plugins, in the server's order.

use serde_json::Value;

use super::request::Request;
use super::view::AdmissionView;
use super::{
    default_classes, limit_range, namespace, pod_security, policies, priority, quota, resize,
    runtime_class, tolerations,
};
use crate::server::write::Admission;

/// Runs the plugins that come before validation, most of which change the body.
pub fn mutate(request: &Request<'_>, body: &mut Value, admission: &mut Admission) {
    namespace::require(request, admission);
    limit_range::fill_defaults(request, body, admission);
    priority::resolve(request, body, admission);
    tolerations::add_defaults(request, body);
    default_classes::fill(request, body, admission);
    runtime_class::merge(request, body, admission);
}

/// Only those that add to a pod's node selector and tolerations, each of which is one value to an apply.
pub fn add_scheduling(request: &Request<'_>, pod: &mut Value) {
    tolerations::add_defaults(request, pod);
    runtime_class::merge(request, pod, &mut Admission::default());
}

/// Runs those that come after it. Unlike the server, this goes on after a refusal, so that one run shows them all.
pub fn validate(view: &AdmissionView<'_>, admission: &mut Admission) {
    let AdmissionView { request, body, .. } = view;
    limit_range::enforce(request, body, admission);
    pod_security::enforce(request, body, admission);
    priority::allow_one_default(request, body, admission);
    resize::allow(request, body, admission);
    policies::enforce(view, admission);
    quota::demand(request, body, admission);
}
