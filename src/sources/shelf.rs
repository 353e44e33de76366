//! The charts that the user has pulled, as `NAME-VERSION.tgz` or as folders.

use std::path::PathBuf;

use super::charts::description;
use super::surroundings::FileTree;
use super::version_range::{VersionRange, parse_version};
use crate::kustomize::Found;
use crate::object::ValueExt;

/// A chart as a release names it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct WantedChart {
    pub name: String,
    /// A version, a range, or a digest such as `sha256:...`.
    pub version: String,
    /// The URL of a chart repository, or the chart's own `oci://` URL. It is `None` if no object at hand gives it.
    pub url: Option<String>,
}

pub struct ShelvedChart {
    pub path: PathBuf,
    pub name: String,
    pub version: String,
    pub is_archive: bool,
}

#[derive(Default)]
pub struct Shelf(Vec<ShelvedChart>);

impl WantedChart {
    /// A repository's URL that starts with `oci://` is that of the folder which holds the chart.
    pub fn in_repository(name: &str, version: &str, url: Option<&str>) -> Self {
        let url = url.map(|url| match url.starts_with("oci://") {
            true => format!("{}/{name}", url.trim_end_matches('/')),
            false => url.to_owned(),
        });
        let name = name.rsplit('/').next().unwrap_or(name);
        Self {
            name: name.to_owned(),
            version: version.to_owned(),
            url,
        }
    }

    pub fn at_oci_url(url: &str, version: &str) -> Self {
        let url = url.trim_end_matches('/');
        let (folder, name) = url.rsplit_once('/').unwrap_or(("", url));
        Self::in_repository(name, version, Some(folder))
    }

    pub fn is_range(&self) -> bool {
        !self.is_by_digest()
            && semver::Version::parse(&self.version.trim_start_matches('v').replace('_', "+"))
                .is_err()
    }

    pub fn is_by_digest(&self) -> bool {
        self.version.starts_with("sha256:")
    }
}

impl Shelf {
    /// A folder that is absent holds nothing, as before the first pull.
    pub fn read(folders: &[PathBuf], tree: &dyn FileTree) -> Self {
        let mut charts = Vec::new();
        for entry in folders
            .iter()
            .flat_map(|folder| tree.list(folder, folder).unwrap_or_default())
        {
            let file_name = entry.path.file_name().unwrap_or_default().to_string_lossy();
            match entry.found {
                Ok(Found::Folder(path)) => {
                    let description = description(&path, tree);
                    let [name, version] =
                        ["name", "version"].map(|key| description[key].text().to_owned());
                    charts.push(ShelvedChart {
                        path,
                        name,
                        version,
                        is_archive: false,
                    });
                }
                Ok(Found::File(path)) => charts.extend(archive_named(&file_name, path)),
                _ => {}
            }
        }
        Self(charts)
    }

    /// The chart of exactly that version, or else the highest that fits the range.
    pub fn find(&self, wanted: &WantedChart) -> Option<&ShelvedChart> {
        let named = || self.0.iter().filter(|chart| chart.name == wanted.name);
        // An OCI tag cannot hold a plus, so Helm writes an underscore for it.
        let spelt = |version: &str| version.replace('_', "+");
        if let Some(exact) = named().find(|chart| spelt(&chart.version) == spelt(&wanted.version)) {
            return Some(exact);
        }
        let range = VersionRange::parse(&wanted.version)?;
        let versioned = named().filter_map(|chart| Some((parse_version(&chart.version)?, chart)));
        let fitting = versioned.filter(|(version, _)| range.holds(version));
        fitting
            .max_by(|one, other| one.0.cmp(&other.0))
            .map(|(_, chart)| chart)
    }
}

/// The version starts at the first dash after which one can be read, as in `k8s-1-app-1.2.0-rc.1.tgz`.
fn archive_named(file_name: &str, path: PathBuf) -> Option<ShelvedChart> {
    let stem = file_name.strip_suffix(".tgz")?;
    let (name, version) = match stem.split_once("@sha256-") {
        Some((name, digest)) => (name, format!("sha256:{digest}")),
        None => {
            let mut splits = stem
                .match_indices('-')
                .map(|(at, _)| (&stem[..at], &stem[at + 1..]));
            let starts_with_version = |rest: &str| {
                let numbers = rest.split(['-', '+', '_']).next().unwrap_or(rest);
                numbers.contains('.') && parse_version(numbers).is_some()
            };
            let (name, version) = splits
                .find(|(_, rest)| starts_with_version(rest))
                .or(stem.rsplit_once('-'))?;
            (name, version.to_owned())
        }
    };
    Some(ShelvedChart {
        path,
        name: name.to_owned(),
        version,
        is_archive: true,
    })
}
