//! The problems of reading an input as YAML or JSON.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// The text is not valid YAML or JSON.
    ///
    /// kubectl could not read it either. Look at the indentation, quotes and brackets at and just above the line that
    /// is named. A Go template has to be rendered first, with `helm template`.
    INVALID_SYNTAX = "invalid-syntax";

    /// The YAML is well formed, but holds something that Kubernetes' data cannot.
    ///
    /// Kubernetes turns YAML into JSON, which has no infinity, no NaN, and no key that is null, a map or a list. A
    /// value must also fit its tag. If the value is meant as text, put it in quotes.
    UNSUPPORTED_YAML_VALUE = "unsupported-yaml-value";

    /// An alias or a `<<` merge does not refer to something that it can use.
    ///
    /// An alias needs a finished anchor earlier in the same document, and `<<` takes a map or a list of maps. A text
    /// that starts with `*` is read as an alias, unless it is in quotes.
    INVALID_ALIAS = "invalid-alias";

    /// kubectl would not split the input into documents as it seems to be meant.
    ///
    /// kubectl refuses such an input, or drops part of it without a word. Start each object with a line that holds
    /// only `---`, indent its keys alike, and do not mix a stream of JSON objects with YAML.
    INVALID_DOCUMENT_BOUNDARY = "invalid-document-boundary";

    /// A map gives one key twice, so the earlier value is lost.
    ///
    /// As in kubectl, the last value counts, even if a `<<` merge brings it. Remove one of the two, or put the `<<`
    /// first in its map. If `apiVersion` and `kind` are repeated, a `---` is missing between two objects.
    REPEATED_KEY = "repeated-key";

    /// The input's bytes are not valid text.
    ///
    /// Inputs are UTF-8, or UTF-16 with a byte order mark. kubectl reads other bytes as U+FFFD, which changes the
    /// values that hold them, or refuses the file. Save it as UTF-8.
    INVALID_ENCODING = "invalid-encoding";

    /// Lines that Helm or kubectl printed around the manifests were skipped.
    ///
    /// Helm's status header, its notes and its lines about a pulled chart are not manifests, and nor are kubectl's
    /// warnings. The objects were read as usual. To be rid of the warning, use `helm template`, and keep standard
    /// error out of a dump.
    TOOL_OUTPUT_SKIPPED = "tool-output-skipped";

    /// Helm left a Secret out of its output.
    ///
    /// With `--hide-secret`, Helm prints a comment in the place of each Secret, which would then count as no longer
    /// wanted. Run Helm without that flag.
    SECRET_HIDDEN_BY_HELM = "secret-hidden-by-helm";
}
