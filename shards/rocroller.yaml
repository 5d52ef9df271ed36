# yaml-language-server: $schema=profile.schema.json
extends: _googletest
payload: bin/rocroller
framework:
  # GoogleTest's slices mean nothing to this entry, so one shard runs it whole.
  - contains: [rocroller-tests-catch]
    is: catch2
environment:
  # The tests link against libraries that stay in TheRock's build tree.
  - prepend:
      LD_LIBRARY_PATH:
        - '{checkout}/build/core/clr/dist/lib'
        - '{checkout}/build/core/clr/dist/lib/llvm/lib'
        - '{checkout}/build/math-libs/BLAS/rocRoller/dist/lib'
        - '{checkout}/build/math-libs/BLAS/rocRoller/dist/lib/host-math/lib'
