# kustomize build --enable-alpha-plugins --enable-exec integrations/kustomize
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: demo
resources: [report.yaml]
configMapGenerator:
  - name: report
    literals: [FORMAT=csv]
transformers: [function.yaml]
