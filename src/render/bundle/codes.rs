//! The codes of the problems with OLM bundles.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// A folder is not laid out as one OLM bundle.
    ///
    /// A bundle has exactly one ClusterServiceVersion. That and the other manifests stand either in the folder itself, or in
    /// `manifests/` beside a `metadata/annotations.yaml` that names the package. A package's folder holds one bundle for each
    /// version, so name the version's folder.
    NOT_A_BUNDLE = "not-a-bundle";

    /// A bundle breaks one of OLM's own rules, so OLM would not install it either.
    ///
    /// Its Deployments and webhooks need distinct, valid names. Each webhook needs its Deployment, and each owned CRD its
    /// manifest. A conversion webhook serves the whole cluster, so its bundle may support no mode but AllNamespaces. No webhook
    /// may guard every API group, OLM's own, or webhook configurations. Mend a copy of the bundle, or tell its authors.
    INVALID_BUNDLE = "invalid-bundle";

    /// A bundle holds something that cannot be installed from a bundle without OLM.
    ///
    /// That is an APIService of its own, an install strategy other than `deployment`, or a manifest of a kind that bundles may
    /// not hold. Move such a manifest out of the bundle, and list it under an App's `spec.resources`.
    UNSUPPORTED_IN_BUNDLE = "unsupported-in-bundle";

    /// A bundle's operator cannot watch the namespaces that were asked for.
    ///
    /// Its `installModes` say what it supports: AllNamespaces for `all`, OwnNamespace for `own`, SingleNamespace for one other
    /// namespace, and MultiNamespace for several. Choose with `--watch`, or with `watch` under the App's `bundle`.
    UNSUPPORTED_WATCH = "unsupported-watch";

    /// A list of namespaces to watch holds `all` or `own`, which in a list are the names of namespaces.
    ///
    /// The operator would look only into a namespace of that name. Write `watch: all` or `--watch all`, with no list. If
    /// your namespace really has that name, allow this code.
    WATCH_WORD_IN_LIST = "watch-word-in-list";

    /// A field of a bundle was dropped, because Kubernetes does not know it.
    ///
    /// OLM drops such fields without a word, so the operator has always run without them, whereas kubectl would refuse them.
    /// If the field was meant to have an effect, set it in its right place with a patch.
    BUNDLE_FIELD_DROPPED = "bundle-field-dropped";

    /// A bundle needs another operator or API, which dryrig does not install.
    ///
    /// OLM would find it in a catalogue and install it first. Install it yourself before this bundle.
    BUNDLE_DEPENDENCY = "bundle-dependency";

    /// A manifest of a bundle was left out, because the bundle's webhook Service has the same name.
    ///
    /// OLM makes that Service from the webhook definitions, and the API server reaches the webhooks through its ports.
    BUNDLE_MANIFEST_REPLACED = "bundle-manifest-replaced";

    /// A binding in a bundle names one of the operator's accounts in another namespace.
    ///
    /// OLM installs such a binding as it is written, so its rights go to an account in that namespace and not to the operator.
    /// Install the bundle there, or change the subject with a patch.
    BUNDLE_BINDS_ELSEWHERE = "bundle-binds-elsewhere";
}
