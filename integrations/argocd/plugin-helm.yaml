# Renders a Helm chart and post-renders it. It has no discovery rule, so an Application asks for it by name.
# Helm follows any path that it is given, so `dryrig check-chart` first holds them all to the repository.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: dryrig-helm
spec:
  init:
    command: [bash, -e, -u, -o, pipefail, -c]
    args:
      - |
        dryrig check-chart .
        # A build fetches every dependency again, even those that are committed in charts/.
        dependencies=$(helm dependency list .)
        if grep -Eq '[[:space:]](missing|wrong version)[[:space:]]*$' <<< "$dependencies"; then
          helm dependency build .
        fi
  generate:
    # Without pipefail, a failure of Helm would be lost.
    command: [bash, -e, -u, -o, pipefail, -c]
    args:
      - |
        refuse() { echo "error: $1" >&2; exit 2; }

        # An app outside Argo CD's namespace is called NAMESPACE_NAME, which is no release name.
        release=${ARGOCD_ENV_HELM_RELEASE:-${ARGOCD_APP_NAME#*_}}
        if [[ ! $release =~ ^[a-z0-9][a-z0-9.-]*$ ]]; then
          refuse "HELM_RELEASE must be a release name, of lower-case letters, digits, hyphens and dots"
        fi

        # Helm reads --values as a line of CSV, so these characters would make it open another file than the one checked.
        if [[ ${ARGOCD_ENV_HELM_VALUES:-} == *[\"[:cntrl:]]* ]]; then
          refuse "HELM_VALUES must not hold quotes or control characters"
        fi
        IFS=, read -r -a files <<< "${ARGOCD_ENV_HELM_VALUES:-}"
        values=()
        for file in ${files[@]+"${files[@]}"}; do
          # After ./ Helm cannot take a name for a URL or for standard input.
          if [[ $file != /* ]]; then file=./$file; fi
          values+=("--values=$file")
        done
        dryrig check-chart . ${values[@]+"${values[@]}"}

        config=${ARGOCD_ENV_DRYRIG_CONFIG:-}
        if [[ -z $config && -f transforms.yaml ]]; then config=transforms.yaml; fi
        helm template --include-crds --skip-tests \
          ${ARGOCD_APP_NAMESPACE:+"--namespace=$ARGOCD_APP_NAMESPACE"} \
          ${KUBE_VERSION:+"--kube-version=$KUBE_VERSION"} \
          ${KUBE_API_VERSIONS:+"--api-versions=$KUBE_API_VERSIONS"} \
          ${values[@]+"${values[@]}"} \
          -- "$release" . |
          dryrig post-render ${config:+"--config=$config"}
