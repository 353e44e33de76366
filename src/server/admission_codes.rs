//! What the cluster's own objects, such as namespaces, quotas and policies, have against a write.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// An object is to be created in a namespace that does not exist, or that is being deleted.
    ///
    /// The server refuses the object. Check the name, or add the Namespace to the input. dryrig says this only if the dump
    /// lists other Namespaces. If the deployer creates it, as `helm install --create-namespace` does, allow this code.
    MISSING_NAMESPACE = "missing-namespace";

    /// A pod names a PriorityClass or a RuntimeClass that does not exist.
    ///
    /// The server refuses the pod. Check the name, or add the class to the input. dryrig says this only if the dump lists
    /// other classes of that kind.
    MISSING_CLASS = "missing-class";

    /// A pod states what its PriorityClass or RuntimeClass decides, and differs from it; or two classes are the default.
    ///
    /// The server refuses the object. Leave out `priority`, `preemptionPolicy` and `overhead`, which it fills in itself.
    CLASS_CONFLICT = "class-conflict";

    /// The resources of a container, a pod or a claim are outside what a LimitRange of its namespace allows.
    ///
    /// The server refuses the object. What the LimitRange fills in as a default counts too.
    OUTSIDE_LIMIT_RANGE = "outside-limit-range";

    /// A ResourceQuota has no room for an object, or needs a request or a limit that a container does not state.
    ///
    /// The server refuses the object. All the objects of an input are added up, in their order, on top of the `status.used`
    /// in the dump. It is a warning where the input itself sets the quota, which takes effect only a moment later.
    QUOTA_VIOLATION = "quota-violation";

    /// A pod breaks the Pod Security profile that is enforced on it.
    ///
    /// The profile comes from the Namespace's label, from `--pod-security`, or from an App's `podSecurity`, for which
    /// dryrig fills in only what a pod leaves unset. Change the field, or move the pod to where a weaker profile holds.
    POD_SECURITY_VIOLATION = "pod-security-violation";

    /// A pod breaks the Pod Security profile that its Namespace warns of.
    ///
    /// The server accepts the pod, with a warning. A namespace often warns of a profile before it enforces it.
    POD_SECURITY_WARNING = "pod-security-warning";

    /// A ValidatingAdmissionPolicy refuses an object.
    ///
    /// The message is the policy's own. A policy also refuses when one of its expressions ends in an error or its
    /// parameters are missing, unless it has `failurePolicy: Ignore`.
    POLICY_VIOLATION = "policy-violation";

    /// A ValidatingAdmissionPolicy that is bound with `Warn` finds fault with an object.
    ///
    /// The server accepts the object, with this warning.
    POLICY_WARNING = "policy-warning";

    /// A ValidatingAdmissionPolicy may refuse an object, and only the cluster can tell.
    ///
    /// The message says what the verdict rests on, such as who is asking. If that is a namespace or a CRD, add it to the
    /// dump. Otherwise, try `kubectl apply --dry-run=server` as the user who deploys.
    UNDECIDED_POLICY = "undecided-policy";

    /// A Service asks for a node port or a cluster IP that another Service has.
    ///
    /// The server refuses whichever comes second. Choose another, or leave the field out so that the server picks one.
    ALREADY_ALLOCATED = "already-allocated";

    /// A claim is to grow, and its StorageClass does not allow that.
    ///
    /// The server refuses the update. Set `allowVolumeExpansion: true` on the class if its driver can do it, or else copy
    /// the data to a new claim.
    CLAIM_NOT_EXPANDABLE = "claim-not-expandable";

    /// The server accepts a workload, but would refuse the pods or the claims that its controller then makes.
    ///
    /// The deployment seems to succeed, and the rollout hangs. The message gives the reason, and ends with the code that
    /// such a pod would get by itself. Deny this code to make it an error.
    REFUSED_PODS = "refused-pods";

    /// The server accepts an object, but sends a warning about it.
    ///
    /// Such a warning is about something that is deprecated, or that will not work as it seems to, such as a repeated
    /// port or variable. kubectl prints it, and most other deployers only log it.
    SERVER_WARNING = "server-warning";

    /// An update leaves a value as it is, although that breaks the schema or a rule of its CRD.
    ///
    /// The server lets this through, which it calls ratcheting. It would refuse the same object in a new cluster, and it
    /// will refuse the next change to that value.
    RATCHETED = "ratcheted";

    /// A mutating webhook or a MutatingAdmissionPolicy matches an object, and was not run.
    ///
    /// It may change the object, so that later checks come out otherwise, or it may refuse it. Only
    /// `kubectl apply --dry-run=server` can tell.
    UNCHECKED_MUTATION = "unchecked-mutation";

    /// A validating webhook matches an object, and was not run.
    ///
    /// It may refuse the object. Only `kubectl apply --dry-run=server` can tell.
    UNCHECKED_WEBHOOK = "unchecked-webhook";

    /// A check was left out, because it needs an object or a fact that neither the input nor the dump has.
    ///
    /// The message names what is missing, such as a policy's parameter, a claim's StorageClass, or the namespace that an
    /// object goes to.
    UNCHECKED_WITHOUT_OBJECT = "unchecked-without-object";
}
