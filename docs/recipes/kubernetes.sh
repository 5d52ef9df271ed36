#!/bin/bash
# Runs the Jobs of kubernetes.yaml, which lies beside it, and exits with the merged verdict.
set -euo pipefail

# Each run has its own folder, so that an old record cannot stand in for a shard that never started.
run=run-$(date -u +%Y%m%d-%H%M%S)
job=rocm-ctest-$run

# kubectl wait takes one condition, and a Job can end in two ways.
wait_for() {
  local conditions
  while :; do
    conditions=$(kubectl get job "$1" -o 'jsonpath={.status.conditions[?(@.status=="True")].type}')
    grep -Eqw 'Complete|Failed' <<< "$conditions" && return
    sleep 10
  done
}

sed "s/RUN_ID/$run/g" "$(dirname "$0")/kubernetes.yaml" | kubectl create -f -
wait_for "$job"
kubectl patch job "$job-merge" -p '{"spec":{"suspend":false}}'
wait_for "$job-merge"
kubectl logs "job/$job-merge"
code=$(kubectl get pods -l "job-name=$job-merge" -o 'jsonpath={.items[0].status.containerStatuses[0].state.terminated.exitCode}')
exit "${code:-4}"
