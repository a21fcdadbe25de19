# Each new pod resumes the run from the store.
apiVersion: batch/v1
kind: Job
metadata:
  name: coordinator
spec:
  backoffLimit: 4
  podFailurePolicy:
    rules:
      # Preemption and eviction are no fault of the job's.
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
      # Bad usage or input would fail again.
      - action: FailJob
        onExitCodes: {operator: In, values: [2]}
  template:
    metadata:
      labels: {app.kubernetes.io/component: coordinator}
    spec:
      restartPolicy: Never
      containers:
        - name: coordinator
          image: tilekrige
          command: [coordinator, run]
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {cpu: "2"}
