# Renders a Helm chart and post-renders it. It has no discovery rule, so an Application asks for it by name.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: dryrig-helm
spec:
  init:
    command: [helm, dependency, build]
  generate:
    # Without pipefail, a failure of Helm would be lost.
    command: [bash, -e, -u, -o, pipefail, -c]
    args:
      - |
        # An app outside Argo CD's namespace is called NAMESPACE_NAME, which is no release name.
        release=${ARGOCD_ENV_HELM_RELEASE:-${ARGOCD_APP_NAME#*_}}
        config=${ARGOCD_ENV_DRYRIG_CONFIG:-}
        if [[ -z $config && -f transforms.yaml ]]; then config=transforms.yaml; fi
        helm template --include-crds --skip-tests \
          ${ARGOCD_APP_NAMESPACE:+"--namespace=$ARGOCD_APP_NAMESPACE"} \
          ${KUBE_VERSION:+"--kube-version=$KUBE_VERSION"} \
          ${KUBE_API_VERSIONS:+"--api-versions=$KUBE_API_VERSIONS"} \
          ${ARGOCD_ENV_HELM_VALUES:+"--values=$ARGOCD_ENV_HELM_VALUES"} \
          -- "$release" . |
          dryrig post-render ${config:+"--config=$config"}
