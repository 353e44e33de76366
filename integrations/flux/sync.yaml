# Has Flux apply a folder that `dryrig render --out-dir manifests` keeps up to date.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop
  namespace: flux-system
spec:
  interval: 10m
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./manifests
  prune: true
  # Needed if the objects name no namespace, as those of many charts do. It overrides the namespace of every object.
  # targetNamespace: shop
