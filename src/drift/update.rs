//! What the server is asked to hold when a manifest is deployed over a live object.

use std::borrow::Cow;

use serde_json::Value;

use super::deployer::{Deployer, Mode};
use super::owners::Owners;
use super::verdict::Evidence;
use super::{encrypted, unions};
use crate::ecosystem::{kubectl, sops};
use crate::merge;
use crate::object::{Object, ValueExt};
use crate::server::{self, Cluster, Previous};

pub struct Update<'o> {
    /// The manifest merged into the live object, with no defaults yet. It has the manifest's origin.
    pub merged: Object,
    /// In the manifest's API version.
    live: Cow<'o, Object>,
    is_server_side: bool,
    /// Whether the dump shows which fields the deployer sent before. Without that, the merge has removed none.
    pub knows_removals: bool,
}

impl<'o> Update<'o> {
    /// `None` if only the cluster can convert the live object to the manifest's version.
    pub fn of(manifest: &Object, live: &'o Object, cluster: &Cluster<'_>) -> Option<Self> {
        let live = cluster.converted(live, manifest.api_version())?;
        let resource = cluster.resource_or_schemaless(manifest.api_version(), manifest.kind());
        let mut sent = Cow::Borrowed(manifest);
        if sops::is_encrypted(manifest) {
            sent = Cow::Owned(encrypted::with_live_values(manifest, &live, resource.shape));
        }

        let owners_in = |mode| {
            Owners::of(
                &live,
                None,
                resource.shape,
                Deployer {
                    field_manager: None,
                    mode,
                },
            )
        };
        let mut owners = owners_in(Mode::Apply);
        let is_server_side = owners.has_applier();
        // Helm and a client-side apply remove what their last manifest had, which is how drift mode reads a dump.
        if !is_server_side {
            owners = owners_in(Mode::Drift);
        }
        let knows_removals = owners.evidence() != Evidence::None;
        let mut body = server::content_of(&live, resource);
        if is_server_side {
            merge::apply(&mut body, sent.body(), resource.shape, &owners.ownership());
        } else {
            merge::apply(
                &mut body,
                sent.body(),
                resource.shape,
                &owners.client_side_ownership(),
            );
            unions::clear_as_patch_does(&mut body, sent.body(), resource.shape);
        }
        server::keep_only_content(&mut body, resource);
        kubectl::keep_record(&mut body, live.body());
        let merged = in_place_of(manifest, body);
        Some(Self {
            merged,
            live,
            is_server_side,
            knows_removals,
        })
    }

    pub fn previous(&self) -> Previous<'_> {
        if self.is_server_side {
            Previous::AppliedTo(&self.live)
        } else {
            Previous::Stored(&self.live)
        }
    }
}

/// Some content as an object that messages place in a manifest, and name as that does.
pub fn in_place_of(manifest: &Object, mut content: Value) -> Object {
    if let Some(namespace) = manifest.namespace()
        && let Some(metadata) = content.map_at("metadata")
    {
        metadata.insert("namespace".into(), namespace.into());
    }
    Object::new(content, manifest.origin().clone())
}
