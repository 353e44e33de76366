//! The problems of turning manifests into a config.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// The input of `import` holds an App, which is a config already.
    ///
    /// Name only the manifests. To fold an App and further manifests into one config, render the App and import both.
    IMPORTS_APP = "imports-app";

    /// A Helm hook was imported as an ordinary object.
    ///
    /// Helm creates a hook only at its event, such as an upgrade or `helm test`, and often deletes it afterwards. Other
    /// deployers apply it with all the rest. To leave hooks out, import the output of `helm template --no-hooks` or of
    /// `helm get manifest`.
    IMPORTED_HOOK = "imported-hook";

    /// Some imported objects name a namespace and others name none.
    ///
    /// An App gives its namespace to all of its objects, so those without one become an App of their own. Pass
    /// `--namespace` with the namespace that they are installed in.
    MIXED_NAMESPACES = "mixed-namespaces";

    /// A value of a Secret also stands in an object that is not a Secret.
    ///
    /// `import` keeps the values of Secrets in private files, but it has to write the other object as it is, in a file that
    /// is meant to be committed. Make that object read the Secret, and change the value if it has been published. Only
    /// values that look confidential, by their key or their form, are looked for. A Secret inside another object counts too.
    SECRET_VALUE_COPIED = "secret-value-copied";

    /// The config that `import` made does not render back to its input, so nothing was written.
    ///
    /// Applying it would have changed the installed objects. This is a fault in dryrig: please report it. Meanwhile, leave
    /// the object that the message names out of the input.
    ROUND_TRIP_FAILED = "round-trip-failed";
}
