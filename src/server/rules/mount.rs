//! The volumes that a container mounts, or takes as block devices.
//!
//! These rules follow `pkg/apis/core/validation/validation.go`.

use foldhash::HashSet;

use super::codes;
use super::text::{no_backsteps, relative_path};
use super::volume::{Backing, Volumes};
use crate::diagnostic::Diagnostic;
use crate::server::node::Node;

/// Enough to find a slip, without comparing every mount with every volume of a huge pod.
const MOST_CANDIDATES: usize = 100;

/// Follows `ValidateVolumeMounts`.
pub fn mounts(container: &Node<'_>, volumes: &Volumes<'_>) {
    let mounts = container.at("volumeMounts");
    mounts.unique("mountPath");
    for mount in mounts.items() {
        names_a_volume(&mount.at("name"), volumes);
        mount.at("mountPath").required();

        let sub_path = mount.at("subPath");
        sub_path.is(relative_path);
        let expression = mount.at("subPathExpr").nonzero();
        expression.forbidden_if(sub_path.is_filled(), "together with `subPath`");
        expression.is(relative_path);

        propagation(&mount, container);
        recursive_read_only(&mount);
    }
}

/// Follows `validateMountPropagation`.
fn propagation(mount: &Node<'_>, container: &Node<'_>) {
    let propagation = mount.at("mountPropagation");
    if propagation.text() == "Bidirectional" && !container.is_true("securityContext.privileged") {
        propagation.fail_as(
            codes::FORBIDDEN_FIELD,
            "can be Bidirectional only in a privileged container",
        );
    }
}

/// Follows `validateMountRecursiveReadOnly`.
fn recursive_read_only(mount: &Node<'_>) {
    let recursive = mount.at("recursiveReadOnly");
    recursive.one_of(&["Disabled", "IfPossible", "Enabled"]);
    if matches!(recursive.text(), "" | "Disabled") {
        return;
    }
    if !mount.is_true("readOnly") {
        recursive.fail_as(codes::FORBIDDEN_FIELD, "needs `readOnly: true`");
    }
    let propagates = !matches!(mount.text_at("mountPropagation"), "" | "None");
    recursive.forbidden_if(propagates, "with `mountPropagation`");
}

/// Follows `ValidateVolumeDevices`.
pub fn devices(container: &Node<'_>, volumes: &Volumes<'_>) {
    let Some(devices) = container.get("volumeDevices") else {
        return;
    };
    let mut mounted_names = HashSet::default();
    let mut mounted_paths = HashSet::default();
    for mount in container.each("volumeMounts") {
        mounted_names.insert(mount.text_at("name"));
        mounted_paths.insert(mount.text_at("mountPath"));
    }

    devices.unique("name").unique("devicePath");
    for device in devices.items() {
        let name = device.at("name");
        names_a_volume(&name, volumes);
        if volumes.get(name.text()) == Some(&Backing::Other) {
            name.fail("must name a claim or an ephemeral volume");
        }
        if mounted_names.contains(name.text()) {
            name.fail_as(codes::DUPLICATE_ITEM, "is also in `volumeMounts`");
        }

        let path = device.at("devicePath");
        path.required().is(no_backsteps);
        if mounted_paths.contains(path.text()) {
            path.fail_as(codes::DUPLICATE_ITEM, "is also in `volumeMounts`");
        }
    }
}

fn names_a_volume(name: &Node<'_>, volumes: &Volumes<'_>) {
    name.required();
    if name.is_filled() && !volumes.contains_key(name.text()) {
        let message = format!("the pod has no volume named {}", name.value());
        let problem = Diagnostic::error(codes::UNDECLARED_NAME, message);
        let candidates = volumes.keys().copied().take(MOST_CANDIDATES);
        name.report(problem.suggesting(name.text(), candidates));
    }
}
