# Adds the sidecar to Argo CD. Set the image, then:
#   kubectl -n argocd patch deployment argocd-repo-server --patch-file repo-server-patch.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    metadata:
      annotations:
        kubectl.kubernetes.io/default-container: argocd-repo-server
    spec:
      containers:
        # A patch's containers go first, in its order. Naming this one keeps it first for tools that ignore the annotation.
        - name: argocd-repo-server
        - name: dryrig
          image: registry.example.com/dryrig-argocd:0.1.0
          command: [/var/run/argocd/argocd-cmp-server]
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: var-files, mountPath: /var/run/argocd}
            - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
            - {name: dryrig-tmp, mountPath: /tmp}
      volumes:
        - {name: dryrig-tmp, emptyDir: {}}
