//! Takes each part through the makers of its objects.

use super::accounts::Accounts;
use super::{applicable, companions, exposure, pods};
use crate::render::build::Build;
use crate::render::controller::Controller;
use crate::render::part::Part;
use crate::render::stamp::MetadataStamp;

/// `app_stamp` is for what parts share.
pub fn render_parts(parts: &[Part<'_>], app_stamp: &MetadataStamp, build: &mut Build<'_>) {
    let mut accounts = Accounts::of(parts, app_stamp, build);
    for part in parts {
        applicable::check(part, build);
        let mut pod = pods::assemble(part, build);
        accounts.render_for(part, &mut pod, build);
        let service_name = exposure::render(part, build);
        companions::render(part, build);

        let pod_metadata = pods::metadata(part, &mut pod, build);
        let controller = Controller {
            workload_type: part.workload_type,
            name: &part.controller_name(),
            stamp: part.stamp.annotated(&part.keys.annotations),
            selector: part.selector.clone(),
            pod_metadata,
            replicas: part.replicas,
            revision_history_limit: None,
            update_strategy: part.update_strategy,
            service_name,
            pod_management: part.pod_management,
            schedule: part.schedule,
            fields: part.keys.controller.as_ref(),
        };
        if part.is_named {
            pod.links.add("metadata.name", &part.place.at("name"));
        }
        controller.render_as_named(pod, &part.place, build);
    }
}
