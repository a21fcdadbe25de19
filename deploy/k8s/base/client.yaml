# The coordinator and the workers share their settings. They also share a
# memory limit, since the coordinator sizes tiles to fit its own.
- op: add
  path: /spec/template/spec/containers/0/envFrom
  value:
    - configMapRef: {name: job}
- op: add
  path: /spec/template/spec/containers/0/env
  value:
    - name: TILEKRIGE_NATS_PASSWORD
      valueFrom:
        secretKeyRef: {name: nats, key: password}
- op: add
  path: /spec/template/spec/containers/0/resources/limits/memory
  value: 4Gi
