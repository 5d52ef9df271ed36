# Start it with kubernetes.sh, which replaces RUN_ID. It needs Kubernetes 1.29 or newer, AMD's device plugin,
# a ReadWriteMany claim named rocm-ctest-results, and an image with ROCm, its tests, ctest and rocm-ctest.
apiVersion: batch/v1
kind: Job
metadata:
  name: rocm-ctest-RUN_ID
spec:
  completionMode: Indexed
  completions: 4 # the same as --shards
  parallelism: 4
  # A failed shard is not started again, and does not stop the others.
  backoffLimitPerIndex: 0
  # Ends pods that never start, or hang. It is the shards' --deadline, and an hour to wait for GPUs.
  activeDeadlineSeconds: 10800
  ttlSecondsAfterFinished: 86400
  template:
    spec:
      restartPolicy: Never
      # Gives the pod a first process that reaps what tests leave behind.
      shareProcessNamespace: true
      # This and securityContext give what TheRock's test containers have. The namespace's Pod Security level
      # must be privileged to allow them.
      hostIPC: true # processes share GPU memory, and need more than 64 MiB in /dev/shm
      containers:
        - name: shard
          image: registry.example.com/rocm-tests:1
          command: [sh, -c]
          args:
            - >-
              exec rocm-ctest run --shard auto --shards 4 --require-gpu --deadline 2h
              --output-dir "$RESULTS/shards/index-$JOB_COMPLETION_INDEX"
          env:
            - { name: RESULTS, value: /results/RUN_ID }
            - { name: TEST_TYPE, value: full }
          securityContext:
            seccompProfile: { type: Unconfined }
            capabilities:
              add:
                - IPC_LOCK # in place of an unlimited memlock, which a pod cannot ask for; the image must run as root
                - SYS_PTRACE # for the tests of the profilers and the debugger
          resources:
            limits:
              amd.com/gpu: 1
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim: { claimName: rocm-ctest-results }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: rocm-ctest-RUN_ID-merge
spec:
  # One Job cannot wait for another, so kubernetes.sh resumes this one.
  suspend: true
  backoffLimit: 0
  activeDeadlineSeconds: 1800 # counts from when the Job is resumed
  ttlSecondsAfterFinished: 86400
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: merge
          image: registry.example.com/rocm-tests:1
          command: [sh, -c]
          args:
            - mkdir -p "$RESULTS/shards" && exec rocm-ctest merge "$RESULTS/shards" --output-dir "$RESULTS"
          env:
            - { name: RESULTS, value: /results/RUN_ID }
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim: { claimName: rocm-ctest-results }
