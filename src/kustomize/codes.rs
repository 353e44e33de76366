//! The problems of building a kustomization.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// A kustomization, or a configuration file that it names, is one that kustomize refuses.
    ///
    /// It has an unknown field, a value of the wrong type, or fields that do not go together. Text that looks like a
    /// number or a boolean, such as `newTag: 1.2`, must be quoted.
    INVALID_KUSTOMIZATION = "invalid-kustomization";

    /// A kustomization names a file or a folder that is missing, or that kustomize does not let it read.
    ///
    /// A file must be in or below the kustomization's own folder, also after symbolic links. A folder may be anywhere,
    /// but needs a relative path and exactly one kustomization file.
    KUSTOMIZE_PATH = "kustomize-path";

    /// Kustomizations include one another in a circle, or one includes a folder that contains it.
    ///
    /// kustomize refuses both. The message shows the chain of files. Move what they share into a base beside them.
    KUSTOMIZE_CYCLE = "kustomize-cycle";

    /// kustomize would stop with an error while it builds these objects.
    ///
    /// For example, a patch has no object to apply to, two objects have one name, or a replacement's field is missing.
    /// The message points at the line that asks for the impossible.
    KUSTOMIZE_FAILS = "kustomize-fails";

    /// A kustomization needs something that dryrig cannot do exactly as kustomize does.
    ///
    /// Remote bases need the network, and `helmCharts` and plugins need other programs. dryrig never gives a result that
    /// might differ from kustomize's. With --use-kustomize it runs the real program, and then knows no lines.
    NEEDS_KUSTOMIZE = "needs-kustomize";

    /// kustomize changes or loses data here without saying so.
    ///
    /// dryrig gives kustomize's result, because that is what a deployer applies. The message says what happens and how
    /// to avoid it.
    KUSTOMIZE_QUIRK = "kustomize-quirk";
}
