version: 1
extends: _googletest
payload: tests/sample-suite
payloadByTier: { quick: tests/sample-suite/quick }
payloadVariable: SAMPLE_TEST_DIR
repeatedBy: [tests/sample-suite/quick]
split: entries
timeout:
  - { when: { sanitizer: asan }, limit: 1h }
  - { limit: 600 }
parallel: 2
serial: false
multiGpu: { labels: [multigpu] }
needsGpu: true
tierLabels: optional
tiers:
  nightly:
    contains: [fast]
otherTiers: everything
exclude:
  - names: [fast_known_bad]
    arch: gfx94X
    reason: wrong results on this family
  - except: { matches: ['.'] }
    when: { missing: '{prefix}/lib' }
    reason: needs the libraries
environment:
  - set: { SAMPLE_HOME: '{payload}', SAMPLE_LEVEL: 1 }
    prepend: { PATH: ['{checkout}/tools'] }
    prependExisting: { PYTHONPATH: ['{prefix}/lib/python*'] }
  - when: { exists: '{prefix}/bin/find-runtime' }
    prependOutput: { LD_PRELOAD: ['{prefix}/bin/find-runtime', '{machine}'] }
outputs:
  - { names: [slow], files: ['results/*.csv'] }
