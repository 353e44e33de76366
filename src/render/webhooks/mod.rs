//! Admission and conversion webhooks, for a part's `webhooks` and for a bundle's definitions.
//!
//! `authority` says where a certificate comes from, `endpoint` makes the objects around one webhook Service, and
//! `conversion` points a CRD at it. `part` uses all three for the config's key, and `admission` for each of its webhooks.

mod admission;
mod authority;
pub mod codes;
mod conversion;
mod endpoint;
mod part;

pub use authority::Authority;
pub use conversion::Conversion;
pub use endpoint::{CERTIFICATE_FOLDER, CERTIFICATE_VOLUME, Endpoint, WebhookType};
pub use part::render;
