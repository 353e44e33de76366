//! The annotations by which objects ask cert-manager or OpenShift's service CA for something.

/// Its value is the `NAMESPACE/NAME` of the Certificate whose authority goes into each `caBundle`.
pub const CERT_MANAGER_INJECTS: &str = "cert-manager.io/inject-ca-from";
pub const OPENSHIFT_INJECTS: &str = "service.beta.openshift.io/inject-cabundle";
/// On a Service, it names the Secret that gets a certificate.
pub const OPENSHIFT_ISSUES: &str = "service.beta.openshift.io/serving-cert-secret-name";
