# What every cluster needs. Apply ../volume or ../s3, which add the store.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tilekrige
resources:
  - namespace.yaml
  - network.yaml
  - nats.yaml
  - coordinator.yaml
  - worker.yaml
configMapGenerator:
  - name: nats
    files: [nats.conf]
  - name: job
    literals:
      - TILEKRIGE_NATS=nats://nats:4222
      - TILEKRIGE_NATS_USER=tilekrige
patches:
  - path: restricted.yaml
    target: {kind: Job|Deployment}
  - path: client.yaml
    target: {kind: Job}
images:
  # Build the Dockerfile, push the image, and name it here.
  - name: tilekrige
    newName: registry.example.com/tilekrige
    newTag: v1
