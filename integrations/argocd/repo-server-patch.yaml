# Adds the sidecar to Argo CD. Set the image, then:
#   kubectl -n argocd patch deployment argocd-repo-server --patch-file repo-server-patch.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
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
