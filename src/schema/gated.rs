//! The fields that a server drops while their feature gate is off.
//!
//! The rows follow `dropDisabledFields` in Kubernetes' `pkg/api/pod/util.go`, and its namesake in each kind's strategy.

use crate::kube::gates::{Features, Gate};

/// Each row has a gate, a type and that type's fields.
#[rustfmt::skip]
const GATED: &[(Gate, &str, &[&str])] = &[
    (Gate::AdmissionWebhookMatchConditions, "admissionregistration.v1.MutatingWebhook", &["matchConditions"]),
    (Gate::AdmissionWebhookMatchConditions, "admissionregistration.v1.ValidatingWebhook", &["matchConditions"]),
    (Gate::AnyVolumeDataSource, "core.v1.PersistentVolumeClaimSpec", &["dataSourceRef"]),
    (Gate::AppArmorFields, "core.v1.PodSecurityContext", &["appArmorProfile"]),
    (Gate::AppArmorFields, "core.v1.SecurityContext", &["appArmorProfile"]),
    (Gate::AtomicWriteVolumeUserFields, "core.v1.ClusterTrustBundleProjection", &["user"]),
    (Gate::AtomicWriteVolumeUserFields, "core.v1.ConfigMapVolumeSource", &["defaultUser"]),
    (Gate::AtomicWriteVolumeUserFields, "core.v1.DownwardAPIVolumeFile", &["user"]),
    (Gate::AtomicWriteVolumeUserFields, "core.v1.DownwardAPIVolumeSource", &["defaultUser"]),
    (Gate::AtomicWriteVolumeUserFields, "core.v1.KeyToPath", &["user"]),
    (Gate::AtomicWriteVolumeUserFields, "core.v1.PodCertificateProjection", &["user"]),
    (Gate::AtomicWriteVolumeUserFields, "core.v1.ProjectedVolumeSource", &["defaultUser"]),
    (Gate::AtomicWriteVolumeUserFields, "core.v1.SecretVolumeSource", &["defaultUser"]),
    (Gate::AtomicWriteVolumeUserFields, "core.v1.ServiceAccountTokenProjection", &["user"]),
    (Gate::CSINodeExpandSecret, "core.v1.CSIPersistentVolumeSource", &["nodeExpandSecretRef"]),
    (Gate::CSIServiceAccountTokenSecrets, "storage.v1.CSIDriverSpec", &["serviceAccountTokenInSecrets"]),
    (Gate::ClusterTrustBundleProjection, "core.v1.VolumeProjection", &["clusterTrustBundle"]),
    (Gate::ContainerRestartRules, "core.v1.Container", &["restartPolicyRules"]),
    (Gate::ContainerStopSignals, "core.v1.Lifecycle", &["stopSignal"]),
    (Gate::CronJobTimeZone, "batch.v1.CronJobSpec", &["timeZone"]),
    (Gate::CrossNamespaceVolumeDataSource, "core.v1.TypedObjectReference", &["namespace"]),
    (Gate::CustomResourceFieldSelectors, "apiextensions.v1.CustomResourceDefinitionVersion", &["selectableFields"]),
    (Gate::CustomResourceValidationExpressions, "apiextensions.v1.JSONSchemaProps", &["x-kubernetes-validations"]),
    (Gate::DRAConsumableCapacity, "resource.v1.DeviceConstraint", &["distinctAttribute"]),
    (Gate::DRAConsumableCapacity, "resource.v1.DeviceSubRequest", &["capacity"]),
    (Gate::DRAConsumableCapacity, "resource.v1.ExactDeviceRequest", &["capacity"]),
    (Gate::DRADerivedAttributes, "resource.v1.DeviceSubRequest", &["derivedAttributes"]),
    (Gate::DRADerivedAttributes, "resource.v1.ExactDeviceRequest", &["derivedAttributes"]),
    (Gate::DRADeviceTaints, "resource.v1.DeviceSubRequest", &["tolerations"]),
    (Gate::DRADeviceTaints, "resource.v1.ExactDeviceRequest", &["tolerations"]),
    (Gate::DRAExtendedResource, "resource.v1.DeviceClassSpec", &["extendedResourceName"]),
    (Gate::DaemonSetUpdateSurge, "apps.v1.RollingUpdateDaemonSet", &["maxSurge"]),
    (Gate::DynamicResourceAllocation, "core.v1.PodSpec", &["resourceClaims"]),
    (Gate::DynamicResourceAllocation, "core.v1.ResourceRequirements", &["claims"]),
    (Gate::EmptyDirVolumeMode, "core.v1.EmptyDirVolumeSource", &["mode"]),
    (Gate::EnvFiles, "core.v1.EnvVarSource", &["fileKeyRef"]),
    (Gate::EvictionRequestAPI, "core.v1.PodSpec", &["evictionResponders"]),
    
    (Gate::GRPCContainerProbeTLS, "core.v1.GRPCAction", &["mode"]),
    (Gate::GenericWorkload, "core.v1.PodSpec", &["schedulingGroup", "workloadRef"]),
    (Gate::H2CContainerProbe, "core.v1.HTTPGetAction", &["protocol"]),
    (Gate::HPAConfigurableTolerance, "autoscaling.v2.HPAScalingRules", &["tolerance"]),
    (Gate::HPAContainerMetrics, "autoscaling.v2.MetricSpec", &["containerResource"]),
    (Gate::HostnameOverride, "core.v1.PodSpec", &["hostnameOverride"]),
    (Gate::IdentifyPodOS, "core.v1.PodSpec", &["os"]),
    (Gate::ImageVolume, "core.v1.Volume", &["image"]),
    (Gate::InPlacePodVerticalScaling, "core.v1.Container", &["resizePolicy"]),
    (Gate::IndexedJob, "batch.v1.JobSpec", &["completionMode"]),
    (Gate::IngressClassNamespacedParams, "networking.v1.IngressClassParametersReference", &["namespace", "scope"]),
    (Gate::JobBackoffLimitPerIndex, "batch.v1.JobSpec", &["backoffLimitPerIndex", "maxFailedIndexes"]),
    (Gate::JobManagedBy, "batch.v1.JobSpec", &["managedBy"]),
    (Gate::JobPodFailurePolicy, "batch.v1.JobSpec", &["podFailurePolicy"]),
    (Gate::JobPodReplacementPolicy, "batch.v1.JobSpec", &["podReplacementPolicy"]),
    (Gate::JobSuccessPolicy, "batch.v1.JobSpec", &["successPolicy"]),
    (Gate::MatchLabelKeysInPodAffinity, "core.v1.PodAffinityTerm", &["matchLabelKeys", "mismatchLabelKeys"]),
    (Gate::MatchLabelKeysInPodTopologySpread, "core.v1.TopologySpreadConstraint", &["matchLabelKeys"]),
    (Gate::MaxUnavailableStatefulSet, "apps.v1.RollingUpdateStatefulSetStrategy", &["maxUnavailable"]),
    (Gate::MinDomainsInPodTopologySpread, "core.v1.TopologySpreadConstraint", &["minDomains"]),
    (Gate::MutableCSINodeAllocatableCount, "storage.v1.CSIDriverSpec", &["nodeAllocatableUpdatePeriodSeconds"]),
    (Gate::NetworkPolicyEndPort, "networking.v1.NetworkPolicyPort", &["endPort"]),
    (Gate::NodeInclusionPolicyInPodTopologySpread, "core.v1.TopologySpreadConstraint", &["nodeAffinityPolicy", "nodeTaintsPolicy"]),
    (Gate::PDBUnhealthyPodEvictionPolicy, "policy.v1.PodDisruptionBudgetSpec", &["unhealthyPodEvictionPolicy"]),
    (Gate::PodAffinityNamespaceSelector, "core.v1.PodAffinityTerm", &["namespaceSelector"]),
    (Gate::PodCertificateRequest, "core.v1.VolumeProjection", &["podCertificate"]),
    (Gate::PodLevelResources, "core.v1.PodSpec", &["resources"]),
    (Gate::PodLifecycleSleepAction, "core.v1.LifecycleHandler", &["sleep"]),
    (Gate::PodSchedulingReadiness, "core.v1.PodSpec", &["schedulingGates"]),
    (Gate::ProbeTerminationGracePeriod, "core.v1.Probe", &["terminationGracePeriodSeconds"]),
    (Gate::ProcMountType, "core.v1.SecurityContext", &["procMount"]),
    (Gate::RecursiveReadOnlyMounts, "core.v1.VolumeMount", &["recursiveReadOnly"]),
    (Gate::SELinuxChangePolicy, "core.v1.PodSecurityContext", &["seLinuxChangePolicy"]),
    (Gate::SELinuxMountReadWriteOncePod, "storage.v1.CSIDriverSpec", &["seLinuxMount"]),
    (Gate::ServiceInternalTrafficPolicy, "core.v1.ServiceSpec", &["internalTrafficPolicy"]),
    (Gate::ServiceLBNodePortControl, "core.v1.ServiceSpec", &["allocateLoadBalancerNodePorts"]),
    (Gate::ServiceLoadBalancerClass, "core.v1.ServiceSpec", &["loadBalancerClass"]),
    (Gate::ServiceTopology, "core.v1.ServiceSpec", &["topologyKeys"]),
    (Gate::ServiceTrafficDistribution, "core.v1.ServiceSpec", &["trafficDistribution"]),
    (Gate::SidecarContainers, "core.v1.Container", &["restartPolicy"]),
    (Gate::ContainerRestartRules, "core.v1.Container", &["restartPolicy"]),
    (Gate::StatefulSetAutoDeletePVC, "apps.v1.StatefulSetSpec", &["persistentVolumeClaimRetentionPolicy"]),
    (Gate::StatefulSetMinReadySeconds, "apps.v1.StatefulSetSpec", &["minReadySeconds"]),
    (Gate::StatefulSetStartOrdinal, "apps.v1.StatefulSetSpec", &["ordinals"]),
    (Gate::SupplementalGroupsPolicy, "core.v1.PodSecurityContext", &["supplementalGroupsPolicy"]),
    (Gate::SuspendJob, "batch.v1.JobSpec", &["suspend"]),
    (Gate::UserNamespacesSupport, "core.v1.PodSpec", &["hostUsers"]),
    (Gate::VolumeAttributesClass, "core.v1.PersistentVolumeClaimSpec", &["volumeAttributesClassName"]),
    (Gate::VolumeAttributesClass, "core.v1.PersistentVolumeSpec", &["volumeAttributesClassName"]),
    (Gate::VolumeBindMountOptions, "core.v1.VolumeMount", &["bindMountOptions"]),
    (Gate::VolumeLimitScaling, "storage.v1.CSIDriverSpec", &["preventPodSchedulingIfMissing"]),
    (Gate::WorkloadWithJob, "batch.v1.JobSpec", &["scheduling"]),
];

/// The gates of a field, the oldest first.
pub fn gates_of(type_name: &str, field: &str) -> impl Iterator<Item = Gate> {
    let rows = GATED
        .iter()
        .filter(move |(_, holder, fields)| *holder == type_name && fields.contains(&field));
    rows.map(|(gate, ..)| *gate)
}

/// The gate that keeps this field from being stored in one cluster, if there is one.
pub(super) fn switched_off(type_name: &str, field: &str, features: Features) -> Option<Gate> {
    gates_of(type_name, field).find(|gate| !features.has(*gate))
}

#[cfg(test)]
mod tests {
    use super::GATED;
    use crate::schema::differences::releases_with_field;

    #[test]
    fn every_row_names_a_field_of_some_release() {
        for (_, type_name, fields) in GATED {
            for field in *fields {
                assert!(
                    !releases_with_field(type_name, field).is_empty(),
                    "{type_name} {field}"
                );
            }
        }
    }
}
