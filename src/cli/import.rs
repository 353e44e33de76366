//! `dryrig import`.

use std::path::{Path, PathBuf};

use super::codes;
use super::disk::Disk;
use super::files::{Access, NewFile};
use super::flags::TargetFlags;
use super::folder_flags::FolderFlags;
use super::input::STDIN;
use super::invocation::Invocation;
use super::output::Outcome;
use super::writes::{NewConfig, Writes};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, escape};
use crate::import::PRIVATE_FOLDER;
use crate::kube::syntax;
use crate::pipeline::import::{Imported, import};
use crate::pipeline::{FOLDER_CONFIG, Request};

const IGNORE_FILE: &str = ".gitignore";
const IGNORE_COMMENT: &str = "# These files hold the values of Secrets.";

const EXAMPLE: &str = "Example:
  helm get manifest shop -n demo | dryrig import -n demo --out-dir shop
  kubectl get all,configmap,secret -n demo -o yaml --show-managed-fields | dryrig import --out-dir shop";

/// Turn existing manifests into an App config that renders back to them
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    /// Files or folders of manifests, or dumps of a cluster; - is standard input
    #[arg(value_name = "INPUT", default_value = STDIN)]
    pub inputs: Vec<PathBuf>,
    /// Folder for dryrig.yaml and the files that it names; nothing in it is replaced
    #[arg(long, value_name = "DIR")]
    out_dir: PathBuf,
    /// Name of the App [default: the common start of the workloads' names]
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,
    /// Leave out kinds that Kubernetes has removed with no successor, rather than failing
    #[arg(long)]
    drop_removed: bool,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    folders: FolderFlags,
}

fn parse_name(text: &str) -> Result<String, &'static str> {
    syntax::dns_label(text)?;
    Ok(text.to_owned())
}

pub fn run(
    args: Args,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    let disk = &invocation.disk;
    if args.out_dir == Path::new(STDIN) {
        let message = "--out-dir takes a folder, since a config comes with files";
        return Err(diagnostics.fail(Diagnostic::error(codes::STDIN_UNAVAILABLE, message)));
    }
    if let Some(bundle) = args.inputs.iter().find(|path| disk.holds_bundle(path)) {
        return Err(diagnostics.fail(is_a_bundle(bundle)));
    }
    let target = args.target.read(&[], invocation, diagnostics)?;
    let request = Request {
        inputs: args
            .folders
            .reader(&target, invocation)
            .sources(&args.inputs, diagnostics)?,
        target,
        drops_removed_kinds: args.drop_removed,
        ..invocation.request()
    };
    let imported = import(request, args.name.as_deref(), diagnostics)?;
    let mut report = imported.summary.to_string();
    let config = new_config(imported, args.out_dir, disk);
    report.push_str(&closing_lines(&config));
    Ok(Outcome::success(report).writing(Writes::Config(config)))
}

fn is_a_bundle(folder: &Path) -> Diagnostic {
    let message = format!(
        "{} is an OLM bundle, which needs no import",
        folder.display()
    );
    let help = "name it in an App with `bundle: {path: FOLDER}`, or import what `dryrig render` makes of it";
    Diagnostic::error(codes::IMPORTS_BUNDLE, message).with_help(help)
}

fn new_config(imported: Imported, folder: PathBuf, disk: &Disk) -> NewConfig {
    let mut files = Vec::new();
    let mut private_files = Vec::new();
    for (path, content) in imported.files {
        match Path::new(&path).strip_prefix(PRIVATE_FOLDER) {
            Ok(inside) => private_files.push(NewFile::new(inside, content, Access::Private)),
            Err(_) => files.push(NewFile::new(path, content, Access::Usual)),
        }
    }
    files.push(NewFile::new(FOLDER_CONFIG, imported.config, Access::Usual));

    let mut ignore_files = Vec::new();
    if !private_files.is_empty() {
        // The folder's own rule holds beside a `.gitignore` that exists already, and wherever the folder is moved.
        let everything = format!("{IGNORE_COMMENT}\n*\n");
        private_files.insert(0, NewFile::new(IGNORE_FILE, everything, Access::Private));
        if !disk.is_file(&folder.join(IGNORE_FILE)) {
            let rule = format!("{IGNORE_COMMENT}\n/{PRIVATE_FOLDER}/\n");
            ignore_files.push(NewFile::new(IGNORE_FILE, rule, Access::Usual));
        }
    }
    NewConfig {
        folder,
        ignore_files,
        private_folder: PRIVATE_FOLDER.into(),
        private_files,
        files,
    }
}

fn closing_lines(config: &NewConfig) -> String {
    let shown = |name: &str| escape::line(&config.folder.join(name).to_string_lossy()).into_owned();
    let mut lines = format!(
        "Wrote {}, which renders back to these objects.\n",
        shown(FOLDER_CONFIG)
    );
    if !config.private_files.is_empty() {
        let folder = shown(PRIVATE_FOLDER);
        lines += &format!(
            "The values of Secrets are in {folder}, which Git ignores. Keep a copy somewhere safe.\n"
        );
    }
    lines
}
