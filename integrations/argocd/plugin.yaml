# Renders an app folder that holds dryrig.yaml. This file belongs in the sidecar; it is never applied to a cluster.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: dryrig
spec:
  discover:
    fileName: dryrig.yaml
  generate:
    command: [dryrig]
    args: [render]
