//! Reads a bundle's files, in either layout.

use std::path::Path;

use serde_json::Value;

use super::codes;
use crate::config::ConfigPlace;
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::object::{self, Loader, Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::render::codes::UNREADABLE_FILE;
use crate::yaml::{self, Source};

const ANNOTATIONS: &str = "annotations.yaml";
const CSV_KIND: &str = "ClusterServiceVersion";
const PACKAGE_KEY: &str = "operators.operatorframework.io.bundle.package.v1";
const MEDIA_TYPE_KEY: &str = "operators.operatorframework.io.bundle.mediatype.v1";
const MEDIA_TYPE: &str = "registry+v1";

pub struct Contents {
    pub csv: Object,
    /// The CRDs and all other manifests.
    pub manifests: Vec<Object>,
    pub properties: Option<MetadataFile>,
    pub dependencies: Option<MetadataFile>,
}

/// One of the files in `metadata/`, which hold no Kubernetes objects.
pub struct MetadataFile {
    pub value: Value,
    pub origin: Origin,
}

impl MetadataFile {
    /// Returns `None` if there is no file of this name, or if it is empty.
    fn among(
        files: &[Source],
        name: &str,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<Self>, Failed> {
        let Some(file) = files
            .iter()
            .find(|file| Path::new(file.name()).ends_with(name))
        else {
            return Ok(None);
        };
        let first = yaml::read(file.clone(), diagnostics)?.into_iter().next();
        Ok(first.map(|parsed| Self {
            value: parsed.value,
            origin: Origin::new(parsed.document),
        }))
    }
}

/// The folder that the key at `place` names.
pub struct Folder<'f> {
    pub path: &'f str,
    pub place: ConfigPlace<'f>,
    pub loader: &'f dyn Loader,
}

impl Folder<'_> {
    pub fn read(&self, diagnostics: &mut Diagnostics) -> Result<Contents, Failed> {
        let metadata = below(self.path, "metadata");
        let annotations = below(&metadata, ANNOTATIONS);
        if self.loader.load(self.place.file(), &annotations).is_err() {
            return self.read_manifests(self.path, diagnostics);
        }
        // The folder is loaded whole, so that a file which cannot be read is never taken for one that is absent.
        let files = self.load(&metadata, diagnostics)?;
        if let Some(annotations) = MetadataFile::among(&files, ANNOTATIONS, diagnostics)? {
            check_annotations(&annotations, diagnostics);
        } else {
            let message = format!("{annotations} is empty, and must name the bundle's package");
            diagnostics.push(self.error(codes::NOT_A_BUNDLE, message));
        }
        Ok(Contents {
            properties: MetadataFile::among(&files, "properties.yaml", diagnostics)?,
            dependencies: MetadataFile::among(&files, "dependencies.yaml", diagnostics)?,
            ..self.read_manifests(&below(self.path, "manifests"), diagnostics)?
        })
    }

    fn load(&self, folder: &str, diagnostics: &mut Diagnostics) -> Result<Vec<Source>, Failed> {
        let sources = self.loader.load(self.place.file(), folder);
        sources.map_err(|cause| diagnostics.fail(self.error(UNREADABLE_FILE, cause)))
    }

    fn read_manifests(
        &self,
        folder: &str,
        diagnostics: &mut Diagnostics,
    ) -> Result<Contents, Failed> {
        let sources = self.load(folder, diagnostics)?;
        if let Some(problem) = self.layout_problem(folder, &sources) {
            return Err(diagnostics.fail(problem));
        }
        let sources = sources
            .into_iter()
            .filter(|source| !describes_package(source));
        let mut manifests = object::read_all(sources, diagnostics)?;
        let csvs: Vec<Object> = manifests
            .extract_if(.., |object| object.kind() == CSV_KIND)
            .collect();
        let mut csvs = csvs.into_iter();
        let Some(csv) = csvs.next() else {
            let message = format!("{folder} holds no {CSV_KIND}");
            return Err(diagnostics.fail(self.error(codes::NOT_A_BUNDLE, message)));
        };
        if let Some(second) = csvs.next() {
            let message = format!(
                "a bundle has one {CSV_KIND}, and {} is there too",
                csv.name()
            );
            let problem = second.error(codes::NOT_A_BUNDLE, &FieldPath::of("kind"), message);
            let help = "put each version in a folder of its own, with its CRDs";
            return Err(diagnostics.fail(problem.with_help(help)));
        }
        Ok(Contents {
            csv,
            manifests,
            properties: None,
            dependencies: None,
        })
    }

    /// The manifests must stand side by side, in `folder` itself.
    fn layout_problem(&self, folder: &str, sources: &[Source]) -> Option<Diagnostic> {
        let csvs: Vec<&Source> = sources.iter().filter(|source| holds_csv(source)).collect();
        let Some(csv) = csvs.iter().find(|csv| self.stands_in(folder, csv)) else {
            return self.misplaced(folder, &csvs);
        };
        let stray = sources
            .iter()
            .find(|source| folder_of(source) != folder_of(csv))?;
        let message = "a bundle's manifests may not be in subfolders";
        Some(Diagnostic::error(codes::NOT_A_BUNDLE, message).in_file(stray.name()))
    }

    /// Only the loader knows how a source's name relates to its path, so it is asked for the file again.
    fn stands_in(&self, folder: &str, source: &Source) -> bool {
        let name = Path::new(source.name()).file_name().unwrap_or_default();
        let path = below(folder, &name.to_string_lossy());
        let found = self.loader.load(self.place.file(), &path);
        found.is_ok_and(|found| found.iter().any(|file| file.bytes() == source.bytes()))
    }

    /// Says what to name instead of a folder whose ClusterServiceVersions are all further down.
    fn misplaced(&self, folder: &str, csvs: &[&Source]) -> Option<Diagnostic> {
        let newest = csvs.iter().max_by_key(|csv| numbers_in(folder_of(csv)))?;
        if Path::new(newest.name()).ends_with(folder) {
            let message = format!("{folder} is a file, and a bundle is a folder");
            return Some(self.error(codes::NOT_A_BUNDLE, message));
        }
        if csvs.len() == 1 && self.stands_in(&below(folder, "manifests"), newest) {
            let message = format!("{folder} has no metadata/annotations.yaml to name its package");
            return Some(self.error(codes::NOT_A_BUNDLE, message));
        }
        let mut bundle = folder_of(newest);
        if bundle.ends_with("manifests") {
            bundle = bundle.parent().unwrap_or(bundle);
        }
        let message = match csvs.len() {
            1 => format!("{folder} is not a bundle, but holds one"),
            count => format!("{folder} is not a bundle, but holds {count} of them"),
        };
        let help = format!("name one version's folder, such as {}", bundle.display());
        Some(self.error(codes::NOT_A_BUNDLE, message).with_help(help))
    }

    /// A bundle that the command line names has no config, and so no key to point at.
    fn error(&self, code: Code, message: String) -> Diagnostic {
        if self.place.file().is_empty() {
            Diagnostic::error(code, message)
        } else {
            self.place.error(code, message)
        }
    }
}

fn check_annotations(file: &MetadataFile, diagnostics: &mut Diagnostics) {
    let path = FieldPath::of("annotations");
    let annotations = &file.value["annotations"];
    if annotations[PACKAGE_KEY].text().is_empty() {
        let message = format!("`{PACKAGE_KEY}` must name the bundle's package");
        diagnostics.push(file.origin.error(codes::NOT_A_BUNDLE, &path, message));
    }
    if annotations[MEDIA_TYPE_KEY]
        .as_str()
        .is_some_and(|media_type| media_type != MEDIA_TYPE)
    {
        let message = format!("dryrig reads only {MEDIA_TYPE} bundles");
        let field = path.key(MEDIA_TYPE_KEY);
        diagnostics.push(file.origin.error(codes::NOT_A_BUNDLE, &field, message));
    }
}

/// Whether a file has a ClusterServiceVersion, as far as can be told without parsing it.
pub fn holds_csv(source: &Source) -> bool {
    holds_kind(source, CSV_KIND)
}

/// Whether a file has an object of this kind. In YAML only an unindented `kind` counts, since a reference has one too.
pub fn holds_kind(source: &Source, kind: &str) -> bool {
    let bytes = source.bytes();
    if memchr::memmem::find(bytes, kind.as_bytes()).is_none() {
        return false;
    }
    if let Ok(json) = serde_json::from_slice::<Value>(bytes) {
        return json["kind"] == kind;
    }
    String::from_utf8_lossy(bytes).lines().any(|line| {
        let mut words = line
            .strip_prefix("kind:")
            .unwrap_or_default()
            .split_whitespace();
        words.next().map(|word| word.trim_matches(['"', '\''])) == Some(kind)
    })
}

/// The older layout may keep the package's channels and review settings beside the manifests.
pub fn describes_package(source: &Source) -> bool {
    let path = Path::new(source.name());
    let is_named_so = source.name().ends_with("package.yaml") || path.ends_with("ci.yaml");
    is_named_so && memchr::memmem::find(source.bytes(), b"apiVersion").is_none()
}

fn folder_of(source: &Source) -> &Path {
    Path::new(source.name()).parent().unwrap_or(Path::new(""))
}

fn below(folder: &str, name: &str) -> String {
    Path::new(folder).join(name).display().to_string()
}

/// The numbers in a folder's path, by which 0.10.0 comes after 0.9.0.
fn numbers_in(folder: &Path) -> Vec<u64> {
    let text = folder.to_string_lossy();
    let runs = text.split(|character: char| !character.is_ascii_digit());
    runs.filter_map(|digits| digits.parse().ok()).collect()
}
