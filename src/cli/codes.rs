//! The problems that the command line has with files, variables and other programs.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// The revision or the path that --base names is not at hand.
    ///
    /// CI systems usually make a shallow clone, which has only the commit under test. dryrig uses no network, so fetch
    /// the base first, as the message says.
    BASE_NOT_FOUND = "base-not-found";

    /// A file, a folder or standard input cannot be read.
    ///
    /// The message gives the system's reason. Check the path and its permissions. A relative path in a config starts at
    /// the config's folder, and one on the command line starts at the working folder.
    CANNOT_READ = "cannot-read";

    /// A file, a folder or standard output cannot be written.
    ///
    /// The message gives the system's reason, such as a full disk. dryrig writes each file beside its target first, so it
    /// needs to write to the folder too. Whatever the run had already changed has been put back.
    CANNOT_WRITE = "cannot-write";

    /// A run failed, and a file that it had changed could not be put back.
    ///
    /// The message says where the old content is. Move it back before running dryrig again, since the next run removes
    /// temporary files.
    CANNOT_RESTORE = "cannot-restore";

    /// A folder that was named as an input holds no manifest.
    ///
    /// Only files that end in .yaml, .yml or .json are read, and hidden ones are passed over. Reading the folder as empty
    /// could make a deployer delete everything, so check the path.
    EMPTY_FOLDER = "empty-folder";

    /// Standard input was named where it cannot be used.
    ///
    /// It can supply only one input, it must not be a terminal, and it cannot stand for a file that dryrig writes. Name
    /// a file instead.
    STDIN_UNAVAILABLE = "stdin-unavailable";

    /// A path leads out of the folder that the run is confined to.
    ///
    /// Under Argo CD and with --confine, a config's author must not reach the machine's other files, whether by an
    /// absolute path, by `..` or by a symbolic link. Move the file into the repository. Whoever runs dryrig can open
    /// further folders with DRYRIG_READABLE_PATHS and DRYRIG_WRITABLE_PATHS.
    PATH_NOT_ALLOWED = "path-not-allowed";

    /// A config names an environment variable that a confined run hides.
    ///
    /// Under Argo CD only ARGOCD_* can be read, and an Application's `plugin.env` entry NAME arrives as ARGOCD_ENV_NAME.
    /// With --confine none can. Whoever runs dryrig can list others in DRYRIG_READABLE_VARIABLES.
    VARIABLE_NOT_ALLOWED = "variable-not-allowed";

    /// The run cannot be confined as it was asked to be.
    ///
    /// The folder of --confine, and each one in DRYRIG_READABLE_PATHS and DRYRIG_WRITABLE_PATHS, must exist. `check-chart`
    /// needs --confine unless it runs under Argo CD.
    INVALID_CONFINEMENT = "invalid-confinement";

    /// Rewriting a file would change its owner or group, or part it from its other hard links.
    ///
    /// --in-place replaces a file by a new one, so that a kill never leaves it half-written. Run dryrig as the file's
    /// owner, replace the hard link by a copy, or print the result and write it over the file yourself.
    CANNOT_KEEP_FILE_IDENTITY = "cannot-keep-file-identity";

    /// The report would replace a file that is not an earlier report.
    ///
    /// The file is an input of this run, is where its output goes, or holds something else that would be lost. Give
    /// --report or DRYRIG_REPORT a file of its own.
    REPORT_OVERWRITES_FILE = "report-overwrites-file";

    /// The folder of --out-dir holds a file that is in the way.
    ///
    /// dryrig replaces only the manifests that it wrote itself, and never an earlier plan, whose undo may still be needed.
    /// `import` replaces nothing at all. Move the file, or name another folder.
    FILE_IN_THE_WAY = "file-in-the-way";

    /// The folder of --out-dir was written by a later release of dryrig.
    ///
    /// This release does not know that format, so it cannot tell which files are stale. Upgrade dryrig.
    FOLDER_TOO_NEW = "folder-too-new";

    /// The command that should print the manifests cannot be started, or has failed.
    ///
    /// Its output may be incomplete, so nothing is compared or stored. It is started directly, and not by a shell. Run it
    /// alone to see what is wrong.
    COMMAND_FAILED = "command-failed";

    /// A program that dryrig needs for this input cannot be started.
    ///
    /// Charts are rendered by Helm 3 or 4, and --use-kustomize runs kustomize. Install the program on the PATH, or name it
    /// in DRYRIG_HELM or DRYRIG_KUSTOMIZE. A search leaves out the charts that --exclude names.
    MISSING_PROGRAM = "missing-program";

    /// The folder of --out-dir was not written, because the plan is blocked or its approval is stale.
    ///
    /// Scripts that exist might be run, so none is written for a plan that must not run. The report says what stops it.
    PLAN_NOT_WRITTEN = "plan-not-written";

    /// dryrig has a bug.
    ///
    /// Nothing was printed or written. Please report the message, with the input if you can share it.
    INTERNAL_ERROR = "internal-error";

    /// A folder that was given to `import` is an OLM bundle.
    ///
    /// A bundle's files describe an operator, and are not what is installed. An App can hold the bundle as it is, under
    /// `spec.bundle`. To get keys that you can edit, import the output of `dryrig render BUNDLE -n NAMESPACE`.
    IMPORTS_BUNDLE = "imports-bundle";
}
