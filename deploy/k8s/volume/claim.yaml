# The storage class must offer ReadWriteMany and file locks, as NFSv4 does.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 100Gi}
