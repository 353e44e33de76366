//! Where a webhook's certificate comes from.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::codes;
use crate::config::webhooks::{
    CertificateProvider, CertificateSource, IssuerReference, OwnCertificate,
};
use crate::config::{ConfigPlace, Content};
use crate::kube::syntax;
use crate::render::build::Build;

/// A `certificate` key that has been checked, with its files read.
#[derive(Clone)]
pub enum Authority {
    /// Without an issuer, a self-signed one is rendered.
    CertManager {
        issuer: Option<IssuerReference>,
    },
    OpenShift,
    /// The bundle is in base64, as a `clientConfig` holds it.
    Existing {
        secret: String,
        ca_bundle: String,
    },
}

impl Authority {
    /// After an error the default stands in, so that the rest of the config is still checked.
    pub fn of(source: &CertificateSource, place: &ConfigPlace<'_>, build: &mut Build<'_>) -> Self {
        let self_signed = Self::CertManager { issuer: None };
        match source {
            CertificateSource::Provider(CertificateProvider::CertManager) => self_signed,
            CertificateSource::Provider(CertificateProvider::Openshift) => Self::OpenShift,
            CertificateSource::Own(own) => Self::of_own(own, place, build).unwrap_or(self_signed),
        }
    }

    fn of_own(
        own: &OwnCertificate,
        place: &ConfigPlace<'_>,
        build: &mut Build<'_>,
    ) -> Option<Self> {
        match (&own.issuer_ref, &own.secret, &own.ca_bundle) {
            (Some(issuer), None, None) => {
                build.require_value(&issuer.name, &place.at("issuerRef"), "name");
                let issuer = Some(issuer.clone());
                Some(Self::CertManager { issuer })
            }
            (None, Some(secret), Some(ca_bundle)) => {
                if let Err(rule) = syntax::dns_subdomain(secret) {
                    build.report(place.at("secret").error(codes::UNUSABLE_CERTIFICATE, rule));
                }
                Some(Self::Existing {
                    secret: secret.clone(),
                    ca_bundle: encoded_bundle(ca_bundle, &place.at("caBundle"), build)?,
                })
            }
            _ => {
                let message = "give either `issuerRef`, or both `secret` and `caBundle`";
                build.refuse(place.error(codes::UNUSABLE_CERTIFICATE, message))
            }
        }
    }
}

fn encoded_bundle(
    content: &Content,
    place: &ConfigPlace<'_>,
    build: &mut Build<'_>,
) -> Option<String> {
    let pem = build.text(content, place)?;
    if pem.contains("PRIVATE KEY-----") {
        let message = "this holds a private key, which would be published with the webhook";
        return build.refuse(place.error(codes::UNUSABLE_CERTIFICATE, message));
    }
    if !pem.contains("-----BEGIN CERTIFICATE-----") {
        let problem = place.error(codes::UNUSABLE_CERTIFICATE, "this holds no PEM certificate");
        let help = "give the PEM text itself, or `{file: ca.crt}`; dryrig encodes it";
        return build.refuse(problem.with_help(help));
    }
    Some(STANDARD.encode(pem))
}
