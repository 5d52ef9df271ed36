# yaml-language-server: $schema=profile.schema.json
extends: _googletest
payload: bin/rocroller
environment:
  # The tests link against libraries that stay in TheRock's build tree.
  - prepend:
      LD_LIBRARY_PATH:
        - '{checkout}/build/core/clr/dist/lib'
        - '{checkout}/build/core/clr/dist/lib/llvm/lib'
        - '{checkout}/build/math-libs/BLAS/rocRoller/dist/lib'
        - '{checkout}/build/math-libs/BLAS/rocRoller/dist/lib/host-math/lib'
