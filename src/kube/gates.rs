//! The feature gates that change what an API server makes of a manifest.
//!
//! The rows follow `pkg/features/kube_features.go` in Kubernetes. A test holds them to `kube-apiserver --help`.

use std::fmt;
use std::str::FromStr;

use super::KubeVersion;

/// When a gate appeared, when it became the default, and when it stopped being a choice. All are minor numbers.
#[derive(Clone, Copy)]
struct History {
    since: u16,
    on_from: u16,
    fixed_from: u16,
}

/// Stands for a step that no known release has taken.
const LATER: u16 = u16::MAX;

macro_rules! declare_gates {
    ($($name:ident: $since:expr, $on_from:expr, $fixed_from:expr;)*) => {
        /// Each has its upstream name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Gate {
            $($name,)*
        }

        impl Gate {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($name),)*
                }
            }

            fn history(self) -> History {
                match self {
                    $(Self::$name => History { since: $since, on_from: $on_from, fixed_from: $fixed_from },)*
                }
            }
        }
    };
}

declare_gates! {
    // Name: since, on from, fixed from.
    AdmissionWebhookMatchConditions: 27, 28, 30;
    AnyVolumeDataSource: 18, 24, 33;
    AppArmorFields: 30, 30, 31;
    AtomicWriteVolumeUserFields: 37, LATER, LATER;
    CRDValidationRatcheting: 28, 30, 33;
    CSINodeExpandSecret: 25, 27, 29;
    CSIServiceAccountTokenSecrets: 35, 35, 36;
    ClusterTrustBundleProjection: 29, 37, LATER;
    ContainerRestartRules: 34, 35, LATER;
    ContainerStopSignals: 33, LATER, LATER;
    CronJobTimeZone: 24, 25, 27;
    CrossNamespaceVolumeDataSource: 26, LATER, LATER;
    CustomResourceFieldSelectors: 30, 31, 32;
    CustomResourceValidationExpressions: 23, 25, 29;
    DRAConsumableCapacity: 34, 36, LATER;
    DRADerivedAttributes: 37, LATER, LATER;
    DRADeviceTaints: 33, 36, LATER;
    DRAExtendedResource: 34, 36, 37;
    DaemonSetUpdateSurge: 21, 22, 25;
    DynamicResourceAllocation: 26, 34, 35;
    ElasticIndexedJob: 27, 27, 31;
    EmptyDirVolumeMode: 37, LATER, LATER;
    EnvFiles: 34, 35, LATER;
    EvictionRequestAPI: 37, LATER, LATER;
    ExpandedDNSConfig: 22, 26, 28;

    GRPCContainerProbeTLS: 37, LATER, LATER;
    GenericWorkload: 35, LATER, LATER;
    H2CContainerProbe: 37, LATER, LATER;
    HPAConfigurableTolerance: 33, 35, 37;
    HPAContainerMetrics: 20, 27, 30;
    HPAScaleToZero: 16, 37, LATER;
    HostnameOverride: 34, 35, 37;
    IdentifyPodOS: 23, 24, 25;
    ImageVolume: 31, 35, 36;
    InPlacePodVerticalScaling: 27, 33, 35;
    IndexedJob: 21, 22, 24;
    IngressClassNamespacedParams: 21, 22, 23;
    JobBackoffLimitPerIndex: 28, 29, 33;
    JobManagedBy: 30, 32, 35;
    JobMutableNodeSchedulingDirectives: 23, 23, 27;
    JobPodFailurePolicy: 25, 26, 31;
    JobPodReplacementPolicy: 28, 29, 34;
    JobSuccessPolicy: 30, 31, 33;
    MatchLabelKeysInPodAffinity: 29, 31, 33;
    MatchLabelKeysInPodTopologySpread: 25, 27, LATER;
    MaxUnavailableStatefulSet: 24, 37, LATER;
    MinDomainsInPodTopologySpread: 24, 27, 30;
    MixedProtocolLBService: 20, 24, 26;
    MutableCSINodeAllocatableCount: 33, 35, 36;
    MutablePVNodeAffinity: 35, LATER, LATER;
    MutablePodResourcesForSuspendedJobs: 35, 36, LATER;
    MutableSchedulingDirectivesForSuspendedJobs: 35, 36, LATER;
    NetworkPolicyEndPort: 21, 22, 25;
    NodeInclusionPolicyInPodTopologySpread: 25, 26, 33;
    PDBUnhealthyPodEvictionPolicy: 26, 27, 31;
    PodAffinityNamespaceSelector: 21, 22, 24;
    PodHostIPs: 28, 29, 30;
    PodLevelResources: 32, 34, LATER;
    PodLifecycleSleepAction: 29, 30, 34;
    PodLifecycleSleepActionAllowZero: 32, 33, 34;
    PodCertificateRequest: 34, 37, LATER;
    PodSchedulingReadiness: 26, 27, 30;
    PreferSameTrafficDistribution: 33, 34, 35;
    ProbeTerminationGracePeriod: 21, 25, 28;
    ProcMountType: 12, 33, 36;
    ReadWriteOncePod: 22, 27, 29;
    RecoverVolumeExpansionFailure: 23, 32, 34;
    RecursiveReadOnlyMounts: 30, 31, 33;
    RelaxedDNSSearchValidation: 32, 33, 34;
    RelaxedEnvironmentVariableValidation: 30, 32, 34;
    RelaxedServiceNameValidation: 34, 36, 37;
    RestartAllContainersOnContainerExits: 35, 36, LATER;
    SELinuxChangePolicy: 32, 33, 36;
    SELinuxMount: 30, 37, LATER;
    SELinuxMountReadWriteOncePod: 25, 28, 36;
    ServiceInternalTrafficPolicy: 21, 22, 26;
    ServiceLBNodePortControl: 20, 22, 24;
    ServiceLoadBalancerClass: 21, 22, 24;
    ServiceTopology: 17, LATER, LATER;
    ServiceTrafficDistribution: 30, 31, 33;
    SidecarContainers: 28, 29, 33;
    StatefulSetAutoDeletePVC: 23, 27, 32;
    StatefulSetMinReadySeconds: 22, 23, 25;
    StatefulSetRecreateStrategy: 37, LATER, LATER;
    StatefulSetStartOrdinal: 26, 27, 31;
    StrictIPCIDRValidation: 33, 36, LATER;
    SupplementalGroupsPolicy: 31, 33, 35;
    SuspendJob: 21, 22, 24;
    TaintTolerationComparisonOperators: 35, LATER, LATER;
    UserNamespacesHostNetworkSupport: 35, LATER, LATER;
    UserNamespacesSupport: 25, 33, 36;
    VolumeAttributesClass: 29, 34, 36;
    VolumeBindMountOptions: 37, LATER, LATER;
    VolumeLimitScaling: 35, 37, LATER;
    WindowsHostProcessContainers: 22, 23, 26;
    WorkloadWithJob: 36, LATER, LATER;
}

impl Gate {
    pub fn named(name: &str) -> Option<Self> {
        // Releases before 1.28 call it so.
        if name == "UserNamespacesStatelessPodsSupport" {
            return Some(Self::UserNamespacesSupport);
        }
        Self::ALL.iter().copied().find(|gate| gate.name() == name)
    }

    /// The first release in which it is on without being asked for.
    pub fn default_since(self) -> Option<KubeVersion> {
        let on_from = self.history().on_from;
        (on_from != LATER).then_some(KubeVersion::v1(on_from))
    }

    /// Whether a cluster of this release can switch it on and off.
    pub fn is_a_choice_in(self, release: KubeVersion) -> bool {
        let history = self.history();
        (KubeVersion::v1(history.since)..KubeVersion::v1(history.fixed_from)).contains(&release)
    }

    fn bit(self) -> u128 {
        1 << self as u32
    }
}

const _: () = assert!(Gate::ALL.len() <= u128::BITS as usize);

/// The gates that a cluster has set, as in `HPAScaleToZero=true,ImageVolume=true`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GateSettings(Vec<(String, bool)>);

impl GateSettings {
    /// Of two settings of one gate, the later wins.
    #[cfg(feature = "cli")]
    pub fn new(settings: impl IntoIterator<Item = (String, bool)>) -> Self {
        Self(settings.into_iter().collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, bool)> {
        self.0.iter().map(|(name, is_on)| (name.as_str(), *is_on))
    }

    #[cfg(feature = "cli")]
    #[must_use]
    pub fn overridden_by(mut self, later: Self) -> Self {
        self.0.extend(later.0);
        self
    }
}

impl FromStr for GateSettings {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let settings = text
            .split(',')
            .map(str::trim)
            .filter(|setting| !setting.is_empty());
        settings
            .map(parse_setting)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

fn parse_setting(setting: &str) -> Result<(String, bool), String> {
    let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
    let name = name.trim();
    let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric());
    match value.trim().to_ascii_lowercase().parse() {
        Ok(is_on) if is_name => Ok((name.to_owned(), is_on)),
        _ => Err(format!(
            "`{setting}` is not a feature gate's setting such as HPAScaleToZero=true"
        )),
    }
}

/// A release, and the gates that one cluster of it has set.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Features {
    version: KubeVersion,
    switched_on: u128,
    switched_off: u128,
}

impl Features {
    pub fn version(self) -> KubeVersion {
        self.version
    }

    #[must_use]
    pub fn at_version(self, version: KubeVersion) -> Self {
        Self { version, ..self }
    }

    /// It passes over the gates that have no row.
    #[must_use]
    pub fn with_gates(mut self, settings: &GateSettings) -> Self {
        for (name, is_on) in settings.iter() {
            let bit = Gate::named(name).map_or(0, Gate::bit);
            self.switched_on &= !bit;
            self.switched_off &= !bit;
            if is_on {
                self.switched_on |= bit;
            } else {
                self.switched_off |= bit;
            }
        }
        self
    }

    pub fn has(self, gate: Gate) -> bool {
        let is_default = self.version >= KubeVersion::v1(gate.history().on_from);
        let is_switched = match is_default {
            true => self.switched_off & gate.bit() != 0,
            false => self.switched_on & gate.bit() != 0,
        };
        is_default != (is_switched && gate.is_a_choice_in(self.version))
    }

    /// What it takes to have a feature that this cluster lacks.
    pub fn advice_for(self, gate: Gate) -> String {
        let name = gate.name();
        let switch =
            format!("if the cluster has switched it on, pass `--feature-gates {name}=true`");
        match gate.default_since() {
            Some(since) if since <= self.version => {
                format!("the feature gate {name} has been switched off")
            }
            Some(since) if gate.is_a_choice_in(self.version) => {
                format!(
                    "the feature gate {name} is on by default from Kubernetes {since}; {switch}"
                )
            }
            Some(since) => format!("it needs Kubernetes {since}"),
            None if gate.is_a_choice_in(self.version) => {
                format!("no release has the feature gate {name} on by default; {switch}")
            }
            None => format!(
                "it needs Kubernetes 1.{} with the feature gate {name}",
                gate.history().since
            ),
        }
    }
}

impl fmt::Debug for Features {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Kubernetes {}", self.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn features(minor: u16, gates: &str) -> Features {
        Features::default()
            .at_version(KubeVersion::v1(minor))
            .with_gates(&gates.parse().unwrap())
    }

    #[test]
    fn a_setting_counts_only_while_the_gate_is_a_choice() {
        let gate = Gate::SidecarContainers;
        assert!(!features(27, "SidecarContainers=true").has(gate));
        assert!(!features(28, "").has(gate));
        assert!(features(28, "SidecarContainers=true").has(gate));
        assert!(features(29, "").has(gate));
        assert!(!features(29, "SidecarContainers=true, SidecarContainers=False").has(gate));
        assert!(features(33, "SidecarContainers=false").has(gate));
    }

    #[test]
    fn a_setting_needs_a_name_and_a_boolean() {
        for text in ["HPAScaleToZero", "HPAScaleToZero=yes", "=true", "a b=true"] {
            assert!(text.parse::<GateSettings>().is_err(), "{text}");
        }
    }
}
