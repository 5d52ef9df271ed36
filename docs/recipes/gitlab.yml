# Copy to .gitlab-ci.yml. The repository's package.json must depend on rocm-ctest.
# The runners tagged amd-gpu need ROCm with its tests, ctest and Node.js.
stages: [plan, test, merge]

variables:
  TEST_TYPE: full

default:
  tags: [amd-gpu]
  before_script:
    - npm ci
    - export PATH="$PWD/node_modules/.bin:$PATH"

# Only this job reads the cache. Another pipeline may update it at any time, and shards that plan with
# different timings do not fit together.
plan:
  stage: plan
  cache:
    key: rocm-ctest-timings
    paths: [timings.json]
    policy: pull
  script:
    - test -f timings.json || echo '{"version":1,"seconds":{}}' > timings.json
    - rocm-ctest plan --shards 4 --timings timings.json
  artifacts:
    paths: [timings.json]

test:
  stage: test
  parallel: 4
  timeout: 2h
  script:
    - rocm-ctest run --shard auto --timings timings.json --require-gpu --deadline 110m --output-dir "shards/$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: [shards]

# It needs only Node.js, so any runner that has that and shares the cache will do.
merge:
  stage: merge
  when: always
  cache:
    key: rocm-ctest-timings
    paths: [timings.json]
    policy: push
    when: always
  script:
    - mkdir -p shards
    - rocm-ctest merge shards --timings timings.json --output-dir report
  after_script:
    - cp report/timings.json timings.json
  artifacts:
    when: always
    paths: [report]
    reports:
      junit: report/junit.xml
