//! The codes of the problems that show while an App is rendered.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// A document that was given to `render` is not an App.
    ///
    /// `render` reads only `dryrig/v1` App configs. List plain manifests under an App's `spec.resources`, or pass them
    /// to `dryrig post-render`.
    NOT_AN_APP = "not-an-app";

    /// An App renders to no objects at all.
    ///
    /// Deployers read an empty stream as an order to delete everything. Give the App an `operator`, a `workload`,
    /// `secrets` or `resources`, and check that its steps do not drop them all.
    EMPTY_APP = "empty-app";

    /// The release to render for was taken from the Nodes of the dump.
    ///
    /// No object holds the server's release, so a Juju app goes by the newest kubelet, which may be older than the
    /// server. Set `spec.kubeVersion` or pass `--kube-version` to choose.
    RELEASE_FROM_DUMP = "release-from-dump";

    /// Part of an App cannot be rendered without a namespace.
    ///
    /// A ClusterRoleBinding names its account's namespace, and Juju puts the namespace in names and labels. Set
    /// `metadata.namespace`, or pass `--namespace`.
    APP_NEEDS_NAMESPACE = "app-needs-namespace";

    /// A name in an App cannot be used in the names, labels or annotations that are made from it.
    ///
    /// The API server would refuse every object that carries it. The message gives the rule that the name must follow.
    UNUSABLE_NAME = "unusable-app-name";

    /// A key of an App that needs a value is empty.
    ///
    /// An empty password or image is usually a variable or a file that was never filled in, and would only fail in the
    /// cluster. Give it a value, or remove the key.
    EMPTY_VALUE = "empty-app-value";

    /// A key has no meaning beside the App's other keys.
    ///
    /// For example, a `daemon` has no `replicas`, and a storage's `juju` needs `spec.juju`. The key would have no
    /// effect, so remove it, or change the key that rules it out.
    INAPPLICABLE_KEY = "inapplicable-app-key";

    /// An App sets one thing twice.
    ///
    /// Only one of two storage entries with one name, two logins for one registry, or two values for a Secret's key or
    /// type could take effect. The same goes for parts that share a ServiceAccount and disagree about it, and for a pod
    /// label that differs from the selector's. Rename or remove one of them.
    DUPLICATE_ENTRY = "duplicate-app-entry";

    /// A value in an App has no source, or several.
    ///
    /// A value is written in place, or comes from a `file` or from an `env` variable. Give exactly one of these.
    AMBIGUOUS_SOURCE = "ambiguous-value-source";

    /// A file that an App names cannot be read.
    ///
    /// Paths start at the config's folder. Check the path and its permissions. Only `crds`, `externalCrds` and
    /// `resources` can name a folder.
    UNREADABLE_FILE = "unreadable-app-file";

    /// An App takes a value from an environment variable that is not set.
    ///
    /// Rendering without the value would replace the one in the cluster. Set the variable, or use `file` instead.
    UNSET_VARIABLE = "unset-app-variable";

    /// A file holds bytes that are not UTF-8, where an App needs text.
    ///
    /// Passwords and Juju's agent files are stored as text. Check that the right file is named, and save it as UTF-8.
    CONTENT_NOT_TEXT = "content-not-text";

    /// `spec.crds` holds an object that is not a CustomResourceDefinition.
    ///
    /// The wrong file or folder may have been named. List other objects under `spec.resources`.
    NOT_A_CRD = "not-a-crd-entry";

    /// An App holds a custom resource whose kind no CRD at hand defines.
    ///
    /// Without the CRD nobody knows whether the resource belongs in a namespace. Correct its `apiVersion` or `kind`, or
    /// add its CRD to `spec.crds`, `spec.externalCrds` or `--crds`.
    RESOURCE_WITHOUT_CRD = "resource-without-crd";

    /// A resource of a cluster-scoped kind names a namespace, which is left out of the output.
    ///
    /// All namespaces share the object, so two installs of the App would overwrite each other's. Remove
    /// `metadata.namespace`, and give the object a name that is unique in the cluster.
    NAMESPACE_LEFT_OUT = "namespace-left-out";

    /// Files or storage are to be mounted in a container that the pod does not have.
    ///
    /// Each entry of their `containers` must be the name of one of the pod's containers or init containers.
    UNKNOWN_CONTAINER = "unknown-mount-container";

    /// Several pods share a claim that only one node can mount.
    ///
    /// The pods that land on other nodes never start. Use `accessMode: ReadWriteMany`, or `type: stateful` to give each
    /// pod a claim of its own.
    UNSHAREABLE_CLAIM = "unshareable-claim";

    /// An App's Service would have no ports.
    ///
    /// The API server refuses such a Service. Give a container `ports`, list `service.ports`, or set
    /// `service: {enabled: false}`.
    SERVICE_WITHOUT_PORTS = "service-without-ports";

    /// An App's Ingress, route or monitor has no port of a Service to point at.
    ///
    /// Enable the Service, give it a port, and let the key `port` name one of its ports. A Juju app
    /// whose Service exists already needs the number, or a dump given with `--live`.
    INGRESS_WITHOUT_BACKEND = "ingress-without-backend";

    /// An App's Ingress or route sends HTTP to a port that is not TCP.
    ///
    /// Without the key `port`, it takes the Service's first. Name the port that serves HTTP.
    BACKEND_NOT_TCP = "backend-not-tcp";

    /// A part's `networkPolicy` has `egress`, but does not restrict it.
    ///
    /// Kubernetes restricts egress only if `policyTypes` has `Egress`, and adds that by itself only beside at least one
    /// rule. So `egress: []` alone lets everything out. Write `policyTypes: [Ingress, Egress]`.
    EGRESS_NOT_ENFORCED = "egress-not-enforced";

    /// A part has RBAC rules, but its pods get no token with which to use them.
    ///
    /// `automountServiceAccountToken: false`, perhaps from `defaults`, keeps the token out. Set it to `true` for this part,
    /// or mount a projected token.
    RIGHTS_WITHOUT_TOKEN = "rights-without-token";

    /// A set of `config` files is mounted in a way that was probably not meant.
    ///
    /// With `subPath: true`, `mountPath` is the folder of the files, and not a file's own path. A `mode` without a leading
    /// zero is a decimal number, so 444 is not 0444.
    UNLIKELY_MOUNT = "unlikely-mount";

    /// A key of `spec.juju` says something else than the dump given with `--live`.
    ///
    /// The config's value is used, so the objects may differ from the ones that Juju would make in that cluster. Remove
    /// the key to go by the dump.
    JUJU_DUMP_DISAGREES = "juju-dump-disagrees";

    /// A Juju app's UUID is unknown, so one is derived from its namespace and name.
    ///
    /// The UUID is part of the names of the app's claims, so an existing app would lose sight of its data. Set
    /// `spec.juju.appUUID`, or pass `--live`.
    JUJU_DERIVED_UUID = "juju-derived-uuid";

    /// The address of a Juju operator's Service is unknown.
    ///
    /// The pod gets a reference that the kubelet fills in, so it works, but differs from the one that Juju makes. Once
    /// the Service exists, set `spec.juju.operatorServiceIP` or pass `--live`.
    JUJU_UNKNOWN_ADDRESS = "juju-unknown-address";

    /// A Juju operator's ConfigMap is neither rendered nor known to exist.
    ///
    /// The operator's pod cannot start without it. Set `spec.juju.agentConf`. If the ConfigMap exists, set
    /// `existingConfigMap: true` or pass `--live`.
    JUJU_MISSING_CONFIG_MAP = "juju-missing-config-map";

    /// A Juju app's storage names a StorageClass that the cluster lacks.
    ///
    /// Its claim would never bind. Name a class that exists, or set the storage's `juju.provisioner` to render one.
    JUJU_MISSING_STORAGE_CLASS = "juju-missing-storage-class";

    /// A Juju app sets something that Juju decides itself.
    ///
    /// Juju fixes the operator's pod, the mounts of its storage and the namespace of custom resources. Remove the key.
    /// To depart from Juju all the same, add a patch under `spec.transforms`.
    JUJU_FIXED_KEY = "juju-fixed-key";

    /// A key of a Juju app has no effect, because Juju would ignore it.
    ///
    /// A workload that exists as a StatefulSet stays one, and only a claim that all pods share can be read-only. Remove
    /// the key, so that the config says what is rendered.
    JUJU_IGNORED_KEY = "juju-ignored-key";

    /// A Juju app has a registry login that no container's image uses.
    ///
    /// Juju makes a pull Secret only for an image that starts with the registry's host. Spell the host out in the
    /// image, even `docker.io`, or remove the login.
    JUJU_UNUSED_LOGIN = "juju-unused-login";
}
