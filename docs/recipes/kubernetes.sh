#!/bin/bash
# Runs the Jobs of kubernetes.yaml, which lies beside it, and exits with the merged verdict.
set -euo pipefail

# Each run has its own folder, so that an old record cannot stand in for a shard that never started.
run=run-$(date -u +%Y%m%d-%H%M%S)-$RANDOM
job=rocm-ctest-$run

# An API server that is away for a few minutes is no reason to give up on hours of tests.
patiently() {
  for _ in {1..30}; do
    kubectl "$@" && return
    sleep 10
  done
  echo "giving up on: kubectl $*" >&2
  return 4 # unproven: 1 would mean that a test failed
}

# kubectl wait takes one condition, and a Job can end in two ways.
wait_for() {
  local conditions
  while :; do
    conditions=$(patiently get job "$1" -o 'jsonpath={.status.conditions[?(@.status=="True")].type}')
    grep -Eqw 'Complete|Failed' <<< "$conditions" && return
    sleep 10
  done
}

# Before Kubernetes 1.31, a Job is Failed while its pods are still stopping and writing their records.
# A pod on a lost node may never end, so after five minutes the merge reports its shard as it finds it.
wait_for_pods() {
  local pods
  for _ in {1..30}; do
    pods=$(patiently get pods -l "job-name=$1" --field-selector 'status.phase!=Succeeded,status.phase!=Failed' -o name)
    [[ $pods ]] || return 0
    sleep 10
  done
  echo "going on without waiting for: $pods" >&2
}

# Without this script the shards would hold their GPUs, and the merge would stay suspended for ever.
delete_jobs() {
  kubectl delete job "$job" "$job-merge" --ignore-not-found --wait=false ||
    echo "the Jobs may remain. Run: kubectl delete job $job $job-merge" >&2
}
trap delete_jobs EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

sed "s/RUN_ID/$run/g" "$(dirname "$0")/kubernetes.yaml" | kubectl create -f - || exit 3
wait_for "$job"
wait_for_pods "$job"
patiently patch job "$job-merge" -p '{"spec":{"suspend":false}}'
wait_for "$job-merge"
wait_for_pods "$job-merge"
# Both have ended. Their logs stay until ttlSecondsAfterFinished.
trap - EXIT

kubectl logs "job/$job-merge" || true
code=$(patiently get pods -l "job-name=$job-merge" -o 'jsonpath={.items[*].status.containerStatuses[0].state.terminated.exitCode}')
[[ $code =~ ^[0-9]+$ ]] || code=4
exit "$code"
