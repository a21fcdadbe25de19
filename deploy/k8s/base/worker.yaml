# With no `completions`, the Job succeeds once the pods exit after the run.
apiVersion: batch/v1
kind: Job
metadata:
  name: worker
spec:
  parallelism: 4
  # Room for a task to kill five workers, and for the coordinator's retries.
  backoffLimit: 40
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
      - action: FailJob
        onExitCodes: {operator: In, values: [2]}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
    spec:
      restartPolicy: Never
      containers:
        - name: worker
          image: tilekrige
          # The timeout ends a pod that starts after the run is over.
          command: [worker, --exit-when-done, --idle-timeout=15m]
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {cpu: "2"}
