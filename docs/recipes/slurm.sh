#!/bin/bash
# Run it on a login node, in a folder that all nodes share and whose package.json depends on rocm-ctest.
# Its arguments go to sbatch: ./slurm.sh --partition=mi300 --account=ci
set -euo pipefail
PATH=$PWD/node_modules/.bin:$PATH

results=results/$(date -u +%Y%m%d-%H%M%S)-$$
test -f timings.json || echo '{"version":1,"seconds":{}}' > timings.json

verdict=0
rocm-ctest submit --shards 4 --test-type full --timings timings.json --require-gpu \
  --output-dir "$results" --wait -- --gres=gpu:1 --time=2:00:00 "$@" || verdict=$?

# The next run is balanced by what this one measured.
if [[ -f $results/timings.json ]]; then cp "$results/timings.json" timings.json; fi
exit "$verdict"
