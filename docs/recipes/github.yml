# Copy to .github/workflows/rocm-tests.yml. The repository's package.json must depend on rocm-ctest.
# The GPU runners need ROCm with its tests, and ctest. Put their label in the repository variable GPU_RUNNER.
# They also need zstd: a cache's version includes its compressor, so without it they never find the timings that
# the merge job saves. These versions of the actions need runner 2.327.1 or newer.
name: ROCm tests

on:
  workflow_dispatch:
  schedule:
    - cron: '0 3 * * *'

permissions:
  contents: read

env:
  TEST_TYPE: full

jobs:
  plan:
    # Planning lists the tests, so it needs the prefix.
    runs-on: ${{ vars.GPU_RUNNER || 'self-hosted' }}
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: npm ci && echo "$PWD/node_modules/.bin" >> "$GITHUB_PATH"
      # Only this job reads the cache. Another run may update it at any time, and shards that plan with
      # different timings do not fit together.
      - uses: actions/cache/restore@v5
        with:
          path: timings.json
          key: rocm-ctest-timings-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: rocm-ctest-timings-
      - id: plan
        # Once there are timings, --target-duration 30m can take the place of --shards 4.
        run: |
          test -f timings.json || echo '{"version":1,"seconds":{}}' > timings.json
          matrix=$(rocm-ctest plan --shards 4 --timings timings.json --format github-matrix)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v6
        with:
          name: timings
          path: timings.json
          overwrite: true

  test:
    name: Shard ${{ matrix.shard }}
    needs: plan
    runs-on: ${{ vars.GPU_RUNNER || 'self-hosted' }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: npm ci && echo "$PWD/node_modules/.bin" >> "$GITHUB_PATH"
      - uses: actions/download-artifact@v7
        with:
          name: timings
      # With exec, a cancellation reaches rocm-ctest and not only the shell.
      - run: exec rocm-ctest run --shard "$SHARD" --timings timings.json --require-gpu --deadline 110m --output-dir results
        env:
          SHARD: ${{ matrix.shard }}
      # "Re-run failed jobs" keeps the timings and adds this record to the earlier ones, so a test that passes only
      # then is reported as flaky. "Re-run all jobs" deletes the artifacts and starts afresh, so it hides such a test.
      # Of two artifacts with one name, a download may pick the older.
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.index }}-attempt-${{ github.run_attempt }}
          path: results

  # Make this the required check: it also fails when a shard is missing.
  merge:
    needs: [plan, test]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: npm ci && echo "$PWD/node_modules/.bin" >> "$GITHUB_PATH"
      - uses: actions/download-artifact@v7
        with:
          name: timings
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      - run: |
          mkdir -p shards
          rocm-ctest merge shards --timings timings.json --output-dir report
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: report-${{ github.run_attempt }}
          path: report
      - id: timings
        if: always() && hashFiles('report/timings.json') != ''
        run: cp report/timings.json timings.json
      - if: always() && steps.timings.outcome == 'success'
        uses: actions/cache/save@v5
        with:
          path: timings.json
          key: rocm-ctest-timings-${{ github.run_id }}-${{ github.run_attempt }}

  history:
    needs: merge
    if: always() && github.event_name == 'schedule'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: npm ci && echo "$PWD/node_modules/.bin" >> "$GITHUB_PATH"
      # The list has this run too. The logs are most of a night's size, and the history needs none.
      - run: |
          mkdir -p nights
          for run in $(gh run list --workflow "$GITHUB_WORKFLOW" --event schedule --limit 30 --json databaseId --jq '.[].databaseId'); do
            gh run download "$run" --pattern 'shard-*' --dir "nights/$run" || echo "::notice::run $run has no results"
            find nights -name '*.log' -delete
          done
          rocm-ctest history nights --format markdown --output-dir history >> "$GITHUB_STEP_SUMMARY"
        env:
          GH_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@v6
        with:
          name: history-${{ github.run_attempt }}
          path: history
