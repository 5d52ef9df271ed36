# yaml-language-server: $schema=profile.schema.json
payload: share/hipdnn/cudnn_samples
build:
  # Compiling a sample is a test, and some samples are expected not to compile.
  compile: false
  variables:
    CMAKE_PREFIX_PATH: '{prefix}'
    CMAKE_C_COMPILER: '{prefix}/lib/llvm/bin/clang'
    CMAKE_CXX_COMPILER: '{prefix}/lib/llvm/bin/clang++'
# Those tests all run Ninja in the one build folder.
serial: true
otherTiers: everything
environment:
  - set: { HIP_PLATFORM: amd }
