# A post-renderer for Helm 4, which finds dryrig on PATH. Helm 3 needs no plugin, and cannot read this file.
apiVersion: v1
type: postrenderer/v1
name: dryrig
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: dryrig
      args: [post-render]
