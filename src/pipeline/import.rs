//! `import`: manifests to an App config.
