# yaml-language-server: $schema=profile.schema.json
# Programs that were not built with AddressSanitizer can load instrumented libraries only if its runtime
# comes first.
environment:
  - when: { sanitizer: asan }
    prependOutput:
      LD_PRELOAD:
        - ['{prefix}/lib/llvm/bin/clang++', '--print-file-name=libclang_rt.asan-{machine}.so']
        # Its name in a compiler that has a folder of runtimes for each target.
        - ['{prefix}/lib/llvm/bin/clang++', '--print-file-name=libclang_rt.asan.so']
