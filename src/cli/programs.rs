//! Starts Helm and kustomize, and shows the progress of long runs.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, thread};

use tempfile::TempDir;

use super::codes;
use super::confine::Intent;
use super::disk::Disk;
use super::failure::cannot_read;
use super::files::Access;
use super::progress::Progress;
use crate::diagnostic::Diagnostic;
use crate::sources::{ChartContent, HelmCall, Printed, Programs};

/// Another program, and the variable that names a copy of it which is not on the PATH.
#[derive(Clone, Copy)]
pub struct Program {
    name: &'static str,
    variable: &'static str,
    purpose: &'static str,
}

const HELM: Program = Program {
    name: "helm",
    variable: "DRYRIG_HELM",
    purpose: "to render a chart",
};
const KUSTOMIZE: Program = Program {
    name: "kustomize",
    variable: "DRYRIG_KUSTOMIZE",
    purpose: "for --use-kustomize",
};

pub const GIT: Program = Program {
    name: "git",
    variable: "DRYRIG_GIT",
    purpose: "to read another revision",
};

/// A folder that only this user can enter, and its path with links resolved.
pub fn temporary_folder() -> Result<(TempDir, PathBuf), Diagnostic> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("dryrig-");
    if let Some(permissions) = Access::PrivateProgram.permissions() {
        builder.permissions(permissions);
    }
    let made = builder
        .tempdir()
        .and_then(|folder| Ok((folder.path().canonicalize()?, folder)));
    made.map(|(real, folder)| (folder, real))
        .map_err(cannot_keep)
}

fn cannot_keep(error: io::Error) -> Diagnostic {
    let problem = Diagnostic::error(
        codes::CANNOT_WRITE,
        format!("cannot write temporary files: {error}"),
    );
    problem.with_help("TMPDIR names the folder for them")
}

fn write_chart(content: &ChartContent, folder: &Path) -> io::Result<()> {
    for (inside, bytes) in content {
        let path = folder.join(inside);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, bytes)?;
    }
    Ok(())
}

impl Program {
    /// The variable is never read with the prefix that Argo CD gives to an author's variables.
    pub fn command(self) -> Command {
        let named = env::var_os(self.variable).filter(|path| !path.is_empty());
        Command::new(named.unwrap_or_else(|| self.name.into()))
    }

    pub fn cannot_start(self, error: &io::Error) -> Diagnostic {
        let cause = match error.kind() {
            io::ErrorKind::NotFound => "it was not found".to_owned(),
            _ => error.to_string(),
        };
        let tried = self.command().get_program().to_string_lossy().into_owned();
        let message = format!("cannot run `{tried}` {}: {cause}", self.purpose);
        let help = format!(
            "install it on the PATH, or set {} to its path",
            self.variable
        );
        Diagnostic::error(codes::MISSING_PROGRAM, message).with_help(help)
    }

    pub fn run(self, mut command: Command, input: Option<&str>) -> Printed {
        command.stdin(if input.is_some() {
            Stdio::piped()
        } else {
            Stdio::null()
        });
        let started = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut child = started.map_err(|error| self.cannot_start(&error))?;
        let stdin = child.stdin.take();
        let finished = thread::scope(|scope| {
            if let (Some(mut stdin), Some(input)) = (stdin, input) {
                // A program that stops reading has failed, and says why itself.
                scope.spawn(move || stdin.write_all(input.as_bytes()).ok());
            }
            child.wait_with_output()
        });
        let output = finished.map_err(|error| self.cannot_start(&error))?;
        if output.status.success() {
            return Ok(Ok(output.stdout));
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        Ok(Err(if complaint.trim().is_empty() {
            output.status.to_string()
        } else {
            complaint.into_owned()
        }))
    }
}

pub struct RealPrograms<'d> {
    pub disk: &'d Disk,
    /// Further flags for `kustomize build`.
    pub kustomize_arguments: &'d [OsString],
    pub progress: Progress,
}

impl Programs for RealPrograms<'_> {
    fn helm_template(&self, call: &HelmCall) -> Printed {
        let input = call.inline_values.as_deref();
        let mut chart = call.chart.clone();
        let copy = call
            .content
            .as_ref()
            .map(|_| temporary_folder())
            .transpose()?;
        if let (Some(content), Some((_, folder))) = (&call.content, &copy) {
            write_chart(content, folder).map_err(cannot_keep)?;
            chart.clone_from(folder);
        } else if self.disk.is_confined() {
            self.disk.permit_tree(&chart)?;
        }
        let mut command = HELM.command();
        command.arg("template").args(&call.arguments);
        for file in &call.values {
            self.disk.permit(file, Intent::Read)?;
            // Helm would download a path that looks like a URL, and splits this flag at commas outside quotes.
            let file = path::absolute(file).map_err(|error| cannot_read(file, &error))?;
            command.arg(format!(
                "--values=\"{}\"",
                file.to_string_lossy().replace('"', "\"\"")
            ));
        }
        if input.is_some() {
            command.arg("--values=-");
        }
        command.arg("--").arg(&call.release).arg(chart);
        HELM.run(command, input)
    }

    fn kustomize_build(&self, folder: &Path) -> Printed {
        let mut command = KUSTOMIZE.command();
        command
            .args(["build", "--enable-helm", "--helm-command"])
            .arg(HELM.command().get_program());
        command.args(self.kustomize_arguments).arg(folder);
        KUSTOMIZE.run(command, None)
    }

    fn expect_units(&self, count: usize) {
        self.progress.expect(count);
    }

    fn unit_built(&self) {
        self.progress.advance();
    }
}
