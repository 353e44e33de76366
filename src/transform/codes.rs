//! The kinds of problem that the post-render steps report.

crate::diagnostic::declare_codes! {
    /// A file or folder that a step names cannot be read.
    ///
    /// The step cannot run without it. Paths under `transforms` are relative to the config that holds them.
    UNREADABLE_STEP_FILE = "unreadable-step-file";

    /// A `drop`, `patches`, `sidecars` or `images` rule matches nothing.
    ///
    /// A chart may have renamed the object, which would then be installed without the change. Correct the rule, or
    /// allow it to match nothing with `optional: true`, or with `--optional` for a rule that is given as a flag.
    UNMATCHED_RULE = "unmatched-rule";

    /// A file or folder of objects to add holds none.
    ///
    /// The path is probably wrong, or whatever writes the file failed. Correct the path or remove it.
    NOTHING_TO_ADD = "nothing-to-add";

    /// An App's `add` names another App.
    ///
    /// An App can add only manifests. Name both configs on the command line: `dryrig render FIRST SECOND`.
    APP_ADDS_APP = "app-adds-app";

    /// An added object has the name of a different object in the input.
    ///
    /// One would silently replace the other in the cluster. Rename one, or patch the input's object instead.
    ADDED_OBJECT_EXISTS = "added-object-exists";

    /// A patch rule has no patch, no target, or a patch of the wrong form.
    ///
    /// Give the rule either `patch` or `path`. A JSON patch is a list of operations and needs a `target`; any other
    /// patch is a map, which can name its object by `kind` and `metadata.name` instead.
    INVALID_PATCH = "invalid-patch";

    /// A patch cannot be applied to an object that its target matches.
    ///
    /// Correct the patch or narrow its target. With `optional: true`, a JSON patch skips an object that fails a
    /// `test`, and may remove what is not there.
    PATCH_FAILED = "patch-failed";

    /// A patch leaves an object without its `apiVersion`, `kind`, `metadata` or name.
    ///
    /// The result could not be installed. Keep those fields, or leave the whole object out with a `drop` rule.
    PATCH_REMOVES_IDENTITY = "patch-removes-identity";

    /// A strategic merge patch names items of a custom resource's list, and replaces the whole list.
    ///
    /// Lists merge only by the keys that a CRD gives them, so the other items are lost. Pass the CRD with `--crds`,
    /// change one item with a JSON patch, or set `type: merge` if replacing is meant.
    PATCH_REPLACES_LIST = "patch-replaces-list";

    /// A sidecar rule has no container, or one of its items lacks a valid name or an image.
    ///
    /// A server would refuse every pod that it joins. Write each container and volume as in a pod's spec.
    INVALID_SIDECAR = "invalid-sidecar";

    /// A pod already has a different container or volume with the name of a sidecar's.
    ///
    /// Names are unique within a pod. Rename the sidecar's, or patch the pod's own instead.
    SIDECAR_NAME_TAKEN = "sidecar-name-taken";

    /// A sidecar mounts a volume that the pod does not have.
    ///
    /// A server would refuse the pod. Add the volume to the rule's `volumes`, or narrow the rule's `target`.
    SIDECAR_VOLUME_MISSING = "sidecar-volume-missing";

    /// A sidecar joins the `containers` of a pod that is meant to finish.
    ///
    /// A Job completes only when all of its containers exit. Put the sidecar under `initContainers`, with
    /// `restartPolicy: Always`.
    SIDECAR_BLOCKS_COMPLETION = "sidecar-blocks-completion";

    /// An image rule or a mirror has a malformed name, tag, digest or registry, or changes nothing.
    ///
    /// No node could pull the result. A rule needs a new name, tag or digest, and a registry is a host with a dot or
    /// a port, followed by any path.
    INVALID_IMAGE_RULE = "invalid-image-rule";

    /// The image rules would change their own result again.
    ///
    /// Running the steps twice would then give another image. Make each rule lead to its final image.
    CHAINED_IMAGE_RULES = "chained-image-rules";

    /// Text that may be an image was left as it is.
    ///
    /// Only its reader knows what an argument or a variable means, or a custom resource's `image` that is a bare name
    /// or has its tag or registry in another field. The old image may still be pulled. Change it with a patch.
    IMAGE_NOT_REWRITTEN = "image-not-rewritten";

    /// No image is from any of the registries that have a mirror.
    ///
    /// Every image is still pulled from where it was. Compare the registries with the images' full names, in which
    /// `nginx` is `docker.io/library/nginx`.
    UNUSED_MIRRORS = "unused-mirrors";

    /// A label or annotation that a step is to set has a key or value that cannot be used.
    ///
    /// A server would refuse it, or Helm or kustomize would lose track of the object. Choose another key or value.
    INVALID_METADATA_RULE = "invalid-metadata-rule";

    /// A pod template keeps its old label, because the new value would not match a selector.
    ///
    /// The workload, or a Service, PodDisruptionBudget or NetworkPolicy, would otherwise lose the pods. Use another
    /// key, or patch the selector and the template together.
    LABEL_BREAKS_SELECTOR = "label-breaks-selector";

    /// The owner's file does not hold exactly one object with its name, UID and namespace.
    ///
    /// The garbage collector deletes an object whose owner does not exist, so nothing is made up. Dump the owner
    /// with `kubectl get KIND NAME -o yaml`.
    INVALID_OWNER = "invalid-owner";

    /// An object that is to get an owner is of a kind whose scope is unknown.
    ///
    /// The scope decides whether it may refer to the owner or gets annotations. Pass its CRD with `--crds`.
    OWNED_SCOPE_UNKNOWN = "owned-scope-unknown";

    /// An object that is to get an owner already has another controller.
    ///
    /// A server allows one controller reference. Remove the old one with a patch, or leave the object out.
    ALREADY_CONTROLLED = "already-controlled";

    /// A file in the output folder holds a Secret's values unencrypted.
    ///
    /// Such a folder is usually committed. Leave the Secret out with `--drop Secret`, or encrypt it.
    UNENCRYPTED_SECRET_FILE = "unencrypted-secret-file";

    /// The output folder holds a Helm hook.
    ///
    /// Flux and kubectl apply it as an ordinary object, whatever event it was meant for. Leave hooks out with
    /// `helm template --no-hooks`.
    HOOK_IN_FOLDER = "hook-in-folder";

    /// An object cannot get a file of its own in the output folder.
    ///
    /// A file is named after its object's kind and name, in lower case. Give the object a name, and spell each kind
    /// in one way.
    NO_FILE_NAME = "no-file-name";
}
