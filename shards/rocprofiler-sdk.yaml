# yaml-language-server: $schema=profile.schema.json
payload: share/rocprofiler-sdk/tests
build:
  jobs: 8
  variables:
    - set:
        CMAKE_PREFIX_PATH: '{prefix};{prefix}/lib/rocm_sysdeps'
        CMAKE_C_COMPILER: '{prefix}/llvm/bin/amdclang'
        CMAKE_CXX_COMPILER: '{prefix}/llvm/bin/amdclang++'
        CMAKE_HIP_COMPILER: '{prefix}/llvm/bin/amdclang++'
        Python3_EXECUTABLE: '{python}'
        ROCPROFILER_PYTHON_EXECUTABLES: '{python}'
    - when: { sanitizer: asan }
      set:
        ROCPROFILER_MEMCHECK: AddressSanitizer
        ROCPROFILER_MEMCHECK_PRELOAD_ENV: 'LD_PRELOAD={env:ASAN_RUNTIME}'
        ROCPROFILER_MEMCHECK_PRELOAD_ENV_VALUE: '{env:ASAN_RUNTIME}'
parallel: 8
tierLabels: ignored
otherTiers: everything
requires:
  python: { requirementFiles: [requirements.txt] }
environment:
  - set:
      HIP_PATH: '{prefix}'
      HIP_PLATFORM: amd
      ROCPROFILER_METRICS_PATH: '{prefix}/share/rocprofiler-sdk'
    prependExisting:
      # The compiler's own libraries, in a folder that is named after its target.
      LD_LIBRARY_PATH: ['{prefix}/lib/llvm/lib/{machine}-*']
  - when: { sanitizer: asan }
    set: { ASAN_RUNTIME: '' }
    prepend:
      ASAN_OPTIONS: ['detect_leaks=0:use_sigaltstack=0']
    prependOutput:
      ASAN_RUNTIME:
        - ['{prefix}/llvm/bin/amdclang++', '--print-file-name=libclang_rt.asan-{machine}.so']
        - ['{prefix}/llvm/bin/amdclang++', '--print-file-name=libclang_rt.asan.so']
  - when: { sanitizer: asan }
    prependExisting:
      LD_LIBRARY_PATH: ['{env:ASAN_RUNTIME}/..']
exclude:
  - when: { sanitizer: asan }
    reason: fails or hangs under AddressSanitizer
    contains:
      - rocprofiler_sdk.unit.spm_core.check_packet_generation
      - rocprofiler_sdk.unit.spm_core.check_callbacks
      - rocprofiler_sdk.unit.rocprofiler_lib.callback_external_correlation
      - rocprofiler_sdk.unit.rocprofiler_lib.buffered_external_correlation
      - rocprofiler_sdk.unit.rocprofiler_lib.callback_registration_lambda_with_result
      - rocprofiler_sdk.unit.rocprofiler_lib.buffer_registration_lambda_with_result
      - async-copy-tracing
      - memory-allocation-tracing
      - test-scratch-memory-tracing
      - rocjpeg-tracing
      - rocprofv3-test-hsa-multiqueue
      - rocprofv3-test-att-hsa-multiqueue-cmd
      - rocprofv3-test-att-hsa-multiqueue-cmd-env-att-lib-path
      - rocprofv3-test-att-hsa-multiqueue-json
      - rocprofv3-test-att-env-var
      - rocpd-api-python-interface-test
