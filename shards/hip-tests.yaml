# yaml-language-server: $schema=profile.schema.json
extends: _asan
payload: share/hip/catch_tests
# Every load lists the programs' cases into files of the payload.
writesToPayload: true
# The labels are Catch2 tags, so one that is spelt like a tier does not define it.
tierLabels: ignored
tiers:
  quick: { labels: [smoke] }
otherTiers: everything
multiGpu: { labels: [multigpu] }
timeout:
  - when: { sanitizer: asan }
    limit: 1500
  - limit: 600
environment:
  - set: { DEBUG_HIP_GRAPH_MIN_OVERLAP: 0 }
  - when: { arch: gfx125X }
    set: { HSA_ENABLE_SDMA: 1 }
  - when: { sanitizer: asan }
    set: { HSA_XNACK: 1, CQ_THREAD_STACK_SIZE: 8388608 }
