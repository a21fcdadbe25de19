# HTTPS to the object store. Narrow it to your store's addresses if you know
# them, and add its port if that is not 443.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: s3
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [coordinator, worker]}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 443}]
