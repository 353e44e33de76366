//! The problems of reading folders.

use crate::diagnostic::declare_codes;

declare_codes! {
    /// A manifest stands beside a kustomization, and nothing lists it.
    ///
    /// kustomize reads only the files that a kustomization names, so this one is neither deployed nor checked. Add it to
    /// `resources`, delete it, or leave it out with --exclude. Likewise, a folder with a `dryrig.yaml` gives only what that
    /// config renders, so keep the config apart from kustomizations and charts.
    UNLISTED_MANIFEST = "unlisted-manifest";

    /// A file looks like a manifest, but is a template that something else must fill in.
    ///
    /// It is outside any chart, so dryrig cannot render it and has not checked it. Check what it renders to, and leave the
    /// template out with --exclude.
    TEMPLATE_NOT_CHECKED = "template-not-checked";

    /// A kustomization selects objects by an API version that `upgrade --in-place` has just converted.
    ///
    /// kustomize does not mind a target that matches nothing, so the patch or replacement no longer applies. Remove the
    /// version and the group from the target, and check that the patch suits the new API.
    STALE_TARGET = "stale-target";

    /// A folder was searched, and this says what was found in it.
    ///
    /// Files that are no manifests are passed over, as are hidden ones and those that .gitignore or --exclude name. With
    /// --no-build, every .yaml, .yml and .json file is read as it is.
    FOLDER_SEARCHED = "folder-searched";
}
