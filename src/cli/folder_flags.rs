//! The flags that say how folders are read.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;

#[derive(Default, clap::Args)]
pub struct FolderFlags {
    /// Read a folder's .yaml, .yml and .json files as they are, and build nothing
    #[arg(long, help_heading = "Folders", conflicts_with_all = ["exclude", "use_kustomize", "values", "set", "release"])]
    pub no_build: bool,
    /// Skip the paths that match this .gitignore pattern when searching a folder; may be repeated
    #[arg(long, value_name = "PATTERN", help_heading = "Folders")]
    pub exclude: Vec<String>,
    /// Build kustomizations with the real kustomize, which may use the network and Helm
    #[arg(long, help_heading = "Folders")]
    pub use_kustomize: bool,
    /// A further flag for the real kustomize, such as --enable-alpha-plugins; may be repeated
    #[arg(
        long,
        value_name = "FLAG",
        allow_hyphen_values = true,
        requires = "use_kustomize",
        help_heading = "Folders"
    )]
    pub kustomize_arg: Vec<OsString>,
    /// File of values for a chart; may be repeated
    #[arg(long, value_name = "FILE", help_heading = "Folders")]
    pub values: Vec<PathBuf>,
    /// A value for a chart, as for Helm; may be repeated
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Folders")]
    pub set: Vec<String>,
    /// Name of a chart's release [default: release-name]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new(), help_heading = "Folders")]
    pub release: Option<String>,
    /// APIs that charts should see in .Capabilities, such as monitoring.coreos.com/v1; may be repeated
    #[arg(
        long,
        value_name = "API",
        value_delimiter = ',',
        help_heading = "Folders"
    )]
    pub api_versions: Vec<String>,
}

impl FolderFlags {
    pub fn has_chart_flags(&self) -> bool {
        !self.values.is_empty() || !self.set.is_empty() || self.release.is_some()
    }
}
