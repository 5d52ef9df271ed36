# yaml-language-server: $schema=profile.schema.json
extends: _case-limit
payload: bin
# It holds only the unit tests, by tier.
installedPayload: rccl
commands:
  - name: rccl-UnitTests
    when: { missing: '{payload}/rccl/CTestTestfile.cmake' }
    program: ./rccl-UnitTests
    workingDirectory: '{checkout}'
    framework: googletest
    gpus: 2
  - { name: all_gather_perf, program: ./all_gather_perf, workingDirectory: '{checkout}' }
  - { name: all_reduce_perf, program: ./all_reduce_perf, workingDirectory: '{checkout}' }
  - { name: alltoall_perf, program: ./alltoall_perf, workingDirectory: '{checkout}' }
  - { name: alltoallv_perf, program: ./alltoallv_perf, workingDirectory: '{checkout}' }
  - { name: broadcast_perf, program: ./broadcast_perf, workingDirectory: '{checkout}' }
  - { name: gather_perf, program: ./gather_perf, workingDirectory: '{checkout}' }
  - { name: hypercube_perf, program: ./hypercube_perf, workingDirectory: '{checkout}' }
  - { name: reduce_perf, program: ./reduce_perf, workingDirectory: '{checkout}' }
  - { name: reduce_scatter_perf, program: ./reduce_scatter_perf, workingDirectory: '{checkout}' }
  - { name: scatter_perf, program: ./scatter_perf, workingDirectory: '{checkout}' }
  - { name: sendrecv_perf, program: ./sendrecv_perf, workingDirectory: '{checkout}' }
# The unit tests, whatever a payload calls them.
multiGpu: { matches: ['(?<!_perf)$'] }
environment:
  # With one GPU these would keep the unit tests from skipping the cases that need two.
  - when: { gpus: 2 }
    set: { UT_MIN_GPUS: 2, UT_MAX_GPUS: 2, UT_POW2_GPUS: 1, UT_PROCESS_MASK: 1 }
causes:
  - kind: communication
    matches: fails NCCL call \w+ with code
    summary: communication between GPUs failed
    advice: set NCCL_DEBUG=INFO to see the call that failed
    fallback: true
