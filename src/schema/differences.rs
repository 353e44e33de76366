//! The embedded tables: the catalogue's release in full, and each other release as its differences from that.

use crate::kube::KubeVersion;

/// `tools/catalog.py` writes these two from a real server.
pub const KINDS: &str = include_str!("data/kinds.tsv");
pub const TYPES: &str = include_str!("data/types.tsv");
/// `tools/releases.py` writes these two.
const OTHER_KINDS: &str = include_str!("data/other_kinds.tsv");
const OTHER_TYPES: &str = include_str!("data/other_types.tsv");

/// In the column of fields, it stands for the type's own keywords.
const OWN_KEYWORDS: &str = ".";
const ABSENT: &str = "-";

/// One part of a type, as some releases have it and the catalogue's does not.
pub struct Difference {
    pub type_name: &'static str,
    /// `None` for the type's own keywords.
    pub field: Option<&'static str>,
    /// As JSON; `None` if these releases lack the field.
    pub schema: Option<&'static str>,
    releases: &'static str,
}

/// Whether a span of minor numbers, such as `21-25`, includes a release.
fn includes(span: &str, release: KubeVersion) -> bool {
    let version = |minor: &str| KubeVersion::v1(minor.parse().expect("a span holds numbers"));
    let (first, last) = span.split_once('-').expect("a span has two ends");
    (version(first)..=version(last)).contains(&release)
}

fn all_differences() -> impl Iterator<Item = Difference> {
    OTHER_TYPES.lines().map(|line| {
        let mut columns = line.split('\t');
        let mut column = || {
            columns
                .next()
                .expect("the table of differences has four columns")
        };
        Difference {
            type_name: column(),
            field: Some(column()).filter(|field| *field != OWN_KEYWORDS),
            releases: column(),
            schema: Some(column()).filter(|schema| *schema != ABSENT),
        }
    })
}

/// They are sorted by type.
pub fn types_of(release: KubeVersion) -> Vec<Difference> {
    if release == KubeVersion::CATALOG {
        return Vec::new();
    }
    all_differences()
        .filter(|difference| includes(difference.releases, release))
        .collect()
}

/// Rows like those of [`KINDS`], for the kinds that the catalogue lacks.
pub fn kinds_of(release: KubeVersion) -> impl Iterator<Item = &'static str> {
    let rows = OTHER_KINDS.lines().filter_map(|line| line.split_once('\t'));
    rows.filter(move |(span, _)| includes(span, release))
        .map(|(_, row)| row)
}

/// The releases in which a type has a field, oldest first. One that lacks the whole type counts as the catalogue's does.
pub fn releases_with_field(type_name: &str, field: &str) -> Vec<KubeVersion> {
    let is_in_catalogue = TYPES
        .lines()
        .filter_map(|line| line.strip_prefix(type_name)?.strip_prefix('\t'))
        .filter_map(|json| serde_json::from_str::<serde_json::Value>(json).ok())
        .any(|schema| schema["properties"].get(field).is_some());
    let differences: Vec<Difference> = all_differences()
        .filter(|difference| difference.type_name == type_name && difference.field == Some(field))
        .collect();
    let has_field = |release: &KubeVersion| {
        let own = differences
            .iter()
            .find(|difference| includes(difference.releases, *release));
        own.map_or(is_in_catalogue, |difference| difference.schema.is_some())
    };
    KubeVersion::all_known().filter(has_field).collect()
}
