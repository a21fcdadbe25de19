# Input and output on a volume that every pod mounts at /data.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tilekrige
resources:
  - ../base
  - claim.yaml
configMapGenerator:
  - name: job
    behavior: merge
    # Any flag can be set here by its variable, such as TILEKRIGE_CELL=5km.
    literals:
      - TILEKRIGE_IN=/data/in
      - TILEKRIGE_OUT=/data/out
      - TILEKRIGE_STORE=/data
patches:
  - target: {kind: Job}
    patch: |-
      - op: add
        path: /spec/template/spec/volumes
        value: [{name: data, persistentVolumeClaim: {claimName: data}}]
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts
        value: [{name: data, mountPath: /data}]
