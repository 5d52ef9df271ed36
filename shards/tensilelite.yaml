# yaml-language-server: $schema=profile.schema.json
payload: share/hipblaslt/tensilelite
pytest:
  # Each of these builds and runs kernels for minutes.
  testPerCase: [Tensile/Tests/common]
environment:
  - prepend:
      PATH: ['{prefix}/bin', '{prefix}/lib/llvm/bin']
    prependExisting:
      # The client needs OpenMP, which may be in a folder that is named after the compiler's target.
      LD_LIBRARY_PATH: ['{prefix}/lib', '{prefix}/lib/llvm/lib', '{prefix}/lib/llvm/lib/*-linux-*']
