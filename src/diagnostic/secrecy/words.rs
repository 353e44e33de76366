//! The words that the rule knows, and what makes a text read as a name.

use std::sync::LazyLock;

use foldhash::HashSet;

/// A list of words, with white space between them.
#[derive(Clone, Copy)]
pub struct Words(&'static str);

impl Words {
    fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.split_ascii_whitespace()
    }

    pub fn has(self, word: &str) -> bool {
        self.iter().any(|known| known == word)
    }

    pub fn any_inside(self, text: &str) -> bool {
        self.iter().any(|known| text.contains(known))
    }
}

/// The keys of `metadata` that hold one word each, or a list of such.
pub const METADATA: Words = Words(
    "\
    creationTimestamp deletionGracePeriodSeconds deletionTimestamp finalizers generateName generation name
    namespace resourceVersion selfLink uid",
);

/// The keys of a config, and of the Kubernetes types in one, that hold no secret. Those that take free text are left
/// out on purpose, such as `value`, `args`, `command` and `httpHeaders`.
pub const SETTINGS: Words = Words(
    "\
    $patch accessMode accessModes action activeDeadlineSeconds add admissionReviewVersions affinity agentImage
    agentPath allocateLoadBalancerNodePorts allowPrivilegeEscalation apiGroup apiGroups apiVersion apiVersions
    appArmorProfile appProtocol appUUID arch attributes automountServiceAccountToken autoscaling averageUtilization
    averageValue backend backendRefs backoffLimit backoffLimitPerIndex behavior bind blockOwnerDeletion bodySizeLimit
    bundle capabilities certificate charmModifiedVersion checksums cidr claimName class clientConfig clientIP
    clusterIP clusterIPs clusterRules completionMode completions concurrencyPolicy conditionType config configMap
    configMapGeneration configMapKeyRef configMapRef constraints container containerName containerPort
    containerResource containers controller conversion conversionReviewVersions cores count cpuPower crds create
    defaultBackend defaultIngressClass defaultMode defaults describedObject devicePath devices digest disruptionBudget
    dnsConfig dnsPolicy drift drop dryrigSnapshot effect egress emptyDir enabled enableHttp2 enableServiceLinks
    endpoints endPort envFrom except existingClaim existingConfigMap existingStatefulSet external externalCrds
    externalIPs externalName externalTrafficPolicy failedJobsHistoryLimit failurePolicy failureThreshold
    fallbackScrapeProtocol featureFlags fieldManager fieldPath fieldRef fieldsType filterRunning followRedirects from
    fsGroup fsGroupChangePolicy gpu group grpc headlessService healthCheckNodePort honorLabels honorTimestamps host
    hostAliases hostIPC hostname hostnameOverride hostnames hostNetwork hostPath hostPID hostPort hostUsers http
    httpGet ignore ignoreDifferences image imagePullPolicy imagePullSecrets images ingress initContainers
    initialDelaySeconds insecureSkipVerify internalTrafficPolicy interval ip ipBlock ipFamilies ipFamilyPolicy
    issuerRef items jobLabel jobMetadata jobTemplate jsonPointers juju keepDroppedTargets kind kubeVersion labelLimit
    labelNameLengthLimit labelValueLengthLimit leaderElection legacyLabels legacyNames lifecycle listKind
    livenessProbe loadBalancerClass loadBalancerIP loadBalancerSourceRanges localhostProfile managedBy
    managedFieldsManagers manager matchConditions matches matchExpressions matchFields matchLabelKeys matchNames
    matchPolicy maxFailedIndexes maxReplicas maxSkew maxSurge maxUnavailable medium mem method metric metrics
    minAvailable minDomains minReadySeconds minReplicas mismatchLabelKeys mode model monitor mountPath
    mountPropagation mutating name names nameservers namespace namespaces namespaceSelector nativeHistogramBucketLimit
    networkPolicy newName newTag nodeAffinity nodeAffinityPolicy nodeName nodePort nodeSelectorTerms nodeTaintsPolicy
    nonResourceURLs object objectSelector onExitCodes onPodConditions op operation operations operator
    operatorServiceIP optional ordinals os owner parallelism parentRefs partition patch patches path paths paused
    periodSeconds persistentVolumeClaim persistentVolumeClaimRetentionPolicy plural pod podAffinity podAffinityTerm
    podAntiAffinity podFailurePolicy podManagementPolicy podMetricsEndpoints podReplacementPolicy pods podSecurity
    podSelector podTargetLabels policies policyTypes port ports postStart preemptionPolicy preference
    preferredDuringSchedulingIgnoredDuringExecution prefix preStop priority priorityClassName privateAgentImage
    privileged procMount progressDeadlineSeconds protocol provider provisioner publishNotReadyAddresses readinessGates
    readinessProbe readOnly readOnlyRootFilesystem registry registryCredentials reinvocationPolicy replicas
    requiredDuringSchedulingIgnoredDuringExecution resizePolicy resource resourceClaimName resourceClaims
    resourceClaimTemplateName resourceFieldRef resourceName resourceNames resources restartPolicy restartPolicyRules
    revisionHistoryLimit roleRef rollingUpdate route rules runAsGroup runAsNonRoot runAsUser runtimeClassName
    sampleLimit scaleDown scaleTargetRef scaleUp schedulerName schedulingGates scheme scope scrapeClass
    scrapeClassicHistograms scrapeProtocols scrapeTimeout searches seccompProfile seconds secretKeyRef secretName
    secretRef secrets sectionName securityContext selector selectPolicy seLinuxChangePolicy seLinuxOptions served
    serverName service serviceAccount serviceAccountName sessionAffinity sessionAffinityConfig setHostnameAsFQDN
    shareProcessNamespace shortNames showSecrets sidecars sideEffects singular size sizeLimit sleep spec
    stabilizationWindowSeconds standardLabels start startingDeadlineSeconds startupProbe storage storageClasses
    storageClassName strategy subdomain subjects subPath subresource succeededCount succeededIndexes
    successfulJobsHistoryLimit successPolicy successThreshold supplementalGroups supplementalGroupsPolicy suspend
    sysctls target targetLabels targetLimit targetPort targetRef tcpSocket template terminationGracePeriodSeconds
    terminationMessagePath terminationMessagePolicy time timeouts timeoutSeconds timeZone tlsConfig tlsSecret to
    tolerance tolerations tolerationSeconds topologyKey topologySpreadConstraints trackTimestampsStaleness
    trafficDistribution transforms ttlSecondsAfterFinished type uid unhealthyPodEvictionPolicy updateStrategy
    validating valueFrom verbs version versions volumeClaimTemplates volumeDevices volumeMode volumeMounts volumes
    watch webhook webhooks weight whenDeleted whenScaled whenUnsatisfiable windowsOptions workingDir workload zones",
);

/// Settings that map names of the user's choice to further settings.
pub const NAMED_SETTINGS: Words = Words(
    "\
    environments services workloads",
);

/// Settings that hold no secret, and whose values have spaces in them.
pub const PHRASES: Words = Words(
    "\
    annotationSelector jqPathExpressions labelSelector masks schedule",
);

/// Settings that are maps with keys of the user's choice, as labels are.
pub const LABEL_MAPS: Words = Words(
    "\
    annotations labels limits matchLabels nodeSelector podAnnotations registries requests resourceTags tags",
);

/// Settings that hold a secret, or else say which file or variable does.
pub const CONTENTS: Words = Words(
    "\
    agentConf operatorInfo password",
);

/// Keys that show a document with no kind to be a config or a patch, rather than a piece of a Secret.
pub const CONFIG_SECTIONS: Words = Words(
    "\
    drift dryrigSnapshot fieldManager ignore ignoreDifferences jqPathExpressions jsonPointers kubeVersion op patch
    paths target transforms",
);

/// Deployers and platforms keep copies of a Secret's values in annotations with such words in their keys.
pub const COPIES: Words = Words(
    "\
    applied original secret.value snapshot",
);

/// A label with no prefix and such a word in its key is more likely a misplaced secret than a label.
pub const CREDENTIALS: Words = Words(
    "\
    api-key api_key apikey credential passwd password token",
);

/// The usual last words of the keys of a Secret.
pub const KEY_ENDINGS: Words = Words(
    "\
    cert conf config crt data database files host id json key name pass password pem port secret token uri url
    user username value values yaml",
);

/// A run of letters and digits this long, with both in it, is taken to be random.
const TOKEN_LENGTH: usize = 16;
/// A longer word or number may be a passphrase or a key.
const LONGEST_HARMLESS_VALUE: usize = 20;
/// Kubernetes allows no longer key.
const LONGEST_KEY: usize = 253;

/// Whether the rule itself knows this word, so that showing it tells nothing about an input.
pub fn is_known(word: &str) -> bool {
    static KNOWN: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let tables = [
            METADATA,
            SETTINGS,
            NAMED_SETTINGS,
            PHRASES,
            LABEL_MAPS,
            CONTENTS,
            KEY_ENDINGS,
        ];
        let others = [
            "metadata",
            "stringData",
            "immutable",
            "status",
            "env",
            "file",
            "<<",
            "configMaps",
        ];
        tables
            .into_iter()
            .flat_map(Words::iter)
            .chain(others)
            .collect()
    });
    KNOWN.contains(word)
}

/// Whether `word` is `meant`, but for its case and at most this many slips of the finger.
pub fn is_near(word: &str, meant: &str, slips: usize) -> bool {
    word.len().abs_diff(meant.len()) <= slips
        && strsim::osa_distance(&word.to_lowercase(), meant) <= slips
}

/// Whether a key is `data` or `stringData`, perhaps misspelt.
pub fn is_data_key(key: &str) -> bool {
    is_near(key, "data", 1) || is_string_data_key(key)
}

pub fn is_string_data_key(key: &str) -> bool {
    is_near(key, "stringdata", 2)
}

/// A wrong indent or a missing comma joins the next line to a value, with a space between them.
pub fn is_one_word(text: &str) -> bool {
    !text.contains(char::is_whitespace)
}

/// Whether a text is a short number or a short lower-case word, which may have hyphens.
pub fn is_plainly_harmless(text: &str) -> bool {
    let is_word = text
        .bytes()
        .all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    let is_number = text
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.');
    text.len() <= LONGEST_HARMLESS_VALUE && (is_word || is_number)
}

/// Whether a text holds something like `postgres://user:password@host`.
pub fn has_url_with_login(text: &str) -> bool {
    text.split_once("://")
        .is_some_and(|(_, rest)| rest.contains('@'))
}

pub fn looks_random(text: &str) -> bool {
    let is_random = |run: &str| {
        run.len() >= TOKEN_LENGTH
            && run.bytes().any(|byte| byte.is_ascii_digit())
            && run.bytes().any(|byte| byte.is_ascii_alphabetic())
    };
    text.split(|character: char| !character.is_ascii_alphanumeric())
        .any(is_random)
}

/// Whether a text could be the name of a field, a file or a key of a Secret.
pub fn reads_as_name(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-._/$".contains(&byte);
    text.len() <= LONGEST_KEY && text.bytes().all(is_allowed) && !looks_random(text)
}

/// Whether a name is so usual for a key that it is one even with no value after it, as in `DB_PASSWORD:`.
pub fn is_usual_key(name: &str) -> bool {
    let last_word = name.rsplit(['-', '_', '.']).next().unwrap_or(name);
    let has_domain = name
        .split_once('/')
        .is_some_and(|(prefix, _)| prefix.contains('.'));
    has_domain || is_data_key(name) || KEY_ENDINGS.has(&last_word.to_lowercase())
}
