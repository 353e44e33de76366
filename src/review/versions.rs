//! The images and the charts that move to another version.

use serde_json::Value;

use super::matching::Pair;
use super::revision::Placed;
use super::verdict::VersionMove;
use crate::gitops::PointerKind;
use crate::kube::image::Image;
use crate::merge::Change;
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, Segment};

/// A move that several objects share is listed once.
pub fn add(moves: &mut Vec<VersionMove>, [name, before, after]: [&str; 3], user: String) {
    if before == after {
        return;
    }
    match moves
        .iter_mut()
        .find(|other| [&other.name, &other.before, &other.after] == [name, before, after])
    {
        Some(same) if same.users.contains(&user) => {}
        Some(same) => same.users.push(user),
        None => moves.push(VersionMove {
            name: name.to_owned(),
            before: before.to_owned(),
            after: after.to_owned(),
            users: vec![user],
        }),
    }
}

/// It finds a field `image`, and in a chart's values the `tag` or `digest` of one.
pub fn add_images(moves: &mut Vec<VersionMove>, old: &Placed<'_>, changes: &[Change]) {
    for change in changes {
        let (Some(Value::String(before)), Some(Value::String(after))) =
            (&change.live, &change.desired)
        else {
            continue;
        };
        let Some((last, way)) = change.path.segments().split_last() else {
            continue;
        };
        let is_in_image = way
            .last()
            .and_then(Segment::as_key)
            .is_some_and(|key| key.to_lowercase().ends_with("image"));
        let user = old.identity.to_string();
        match last.as_key() {
            Some("image" | "imageName") => {
                let ((old_name, old_version), (new_name, new_version)) =
                    (split_image(before), split_image(after));
                let row = if old_name == new_name {
                    [new_name, old_version, new_version]
                } else {
                    [old_name, before, after]
                };
                add(moves, row, user);
            }
            Some("tag" | "digest") if is_in_image => {
                let holder = FieldPath::root().join(way);
                let body = old.object.view().value();
                let repository = holder
                    .get(&body)
                    .and_then(|image| image["repository"].as_str());
                add(
                    moves,
                    [repository.unwrap_or(&holder.to_string()), before, after],
                    user,
                );
            }
            _ => {}
        }
    }
}

/// The name, and the tag with the digest.
fn split_image(image: &str) -> (&str, &str) {
    let name = Image::split(image).name;
    (name, image[name.len()..].trim_start_matches([':', '@']))
}

/// The versions that Flux and Argo CD objects ask for, which show even where the charts are not at hand.
pub fn add_charts(moves: &mut Vec<VersionMove>, pair: &Pair<'_>) {
    let (Some(old), Some(new)) = (&pair.old, &pair.new) else {
        return;
    };
    let (old_object, new_object) = (old.object.opened(), new.object.opened());
    let before = charts_of(&old_object);
    for (name, after) in charts_of(&new_object) {
        if let Some((_, before)) = before.iter().find(|(other, _)| *other == name) {
            add(moves, [name, before, after], new.identity.to_string());
        }
    }
}

fn charts_of(object: &Object) -> Vec<(&str, &str)> {
    let spec = &object.body()["spec"];
    let named = |holder: &'_ Value, version: &str| {
        holder["chart"].is_string() && holder[version].is_string()
    };
    if object.is("source.toolkit.fluxcd.io", "OCIRepository") {
        let version = ["semver", "tag", "digest"]
            .iter()
            .find_map(|key| spec["ref"][key].as_str());
        return Vec::from_iter(spec["url"].text().rsplit('/').next().zip(version));
    }
    let (holders, version): (Vec<&Value>, &str) = match PointerKind::of(object) {
        Some(PointerKind::HelmRelease) => (vec![spec.at("chart.spec")], "version"),
        Some(PointerKind::Application) => (
            spec["sources"]
                .items()
                .iter()
                .chain([&spec["source"]])
                .collect(),
            "targetRevision",
        ),
        None if object.is("source.toolkit.fluxcd.io", "HelmChart") => (vec![spec], "version"),
        _ => return Vec::new(),
    };
    let charts = holders.into_iter().filter(|holder| named(holder, version));
    charts
        .map(|holder| (holder["chart"].text(), holder[version].text()))
        .collect()
}
