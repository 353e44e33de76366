- id: dryrig-render
  name: dryrig render --check
  description: Fails when the rendered folder is stale.
  language: rust
  entry: dryrig render --check
  args: [--out-dir, manifests]
  pass_filenames: false
  always_run: true

- id: dryrig-validate
  name: dryrig validate
  description: Fails on what the API server would refuse.
  language: rust
  entry: dryrig validate
  # The whole folder, since objects refer to one another.
  args: [manifests]
  pass_filenames: false
  files: \.(ya?ml|json)$

- id: dryrig-upgrade
  name: dryrig upgrade --check
  description: Fails on APIs that Kubernetes has removed.
  language: rust
  entry: dryrig upgrade --check
  files: ^manifests/.*\.(ya?ml|json)$
  exclude: (^|/)kustomization\.ya?ml$
