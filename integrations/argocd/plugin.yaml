# Renders an app folder that holds dryrig.yaml. This file belongs in the sidecar; it is never applied to a cluster.
# An Application chooses one of the App's environments with a `plugin.env` entry named DRYRIG_ENV.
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
