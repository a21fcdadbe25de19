apiVersion: apps/v1
kind: Deployment
metadata:
  name: nats
spec:
  replicas: 1
  # Two servers at once would split the workers from their coordinator.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/component: nats}
  template:
    metadata:
      labels: {app.kubernetes.io/component: nats}
    spec:
      containers:
        - name: nats
          image: nats:2.15.3-alpine
          command: [nats-server, --config, /etc/nats/nats.conf]
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: nats, key: password}
            # NATS parses a variable as configuration, so 123 would be a number.
            - name: QUOTED_PASSWORD
              value: "'$(PASSWORD)'"
            - name: GOMEMLIMIT
              value: 450MiB
          ports:
            - {name: client, containerPort: 4222}
            - {name: monitor, containerPort: 8222}
          readinessProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: monitor}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {cpu: "1", memory: 512Mi}
          volumeMounts:
            - {name: config, mountPath: /etc/nats, readOnly: true}
            - {name: state, mountPath: /var/lib/nats}
      volumes:
        - name: config
          configMap: {name: nats}
        - name: state
          emptyDir: {sizeLimit: 64Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  selector: {app.kubernetes.io/component: nats}
  ports:
    - {name: client, port: 4222, targetPort: client}
