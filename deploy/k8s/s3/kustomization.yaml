# Input and output in S3. The Secret "s3" holds the AWS_* variables.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tilekrige
resources:
  - ../base
  - network.yaml
configMapGenerator:
  - name: job
    behavior: merge
    # Name your own bucket. Any flag can be set here by its variable, such as
    # TILEKRIGE_CELL=5km.
    literals:
      - TILEKRIGE_IN=s3://YOUR_BUCKET/in
      - TILEKRIGE_OUT=s3://YOUR_BUCKET/out
      - TILEKRIGE_STORE=s3://YOUR_BUCKET
patches:
  - target: {kind: Job}
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/envFrom/-
        value: {secretRef: {name: s3}}
