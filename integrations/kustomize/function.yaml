apiVersion: dryrig/v1
kind: PostRender
metadata:
  name: dryrig
  annotations:
    config.kubernetes.io/function: |
      exec: {path: dryrig, args: [post-render]}
spec:
  kubeVersion: "1.34"
  transforms:
    labels: {team: red}
    registries: {docker.io: mirror.example.com}
