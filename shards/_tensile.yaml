# yaml-language-server: $schema=profile.schema.json
# For the libraries whose kernels come from Tensile, and those that call them.
causes:
  # rocBLAS aborts without its kernels, where other libraries may do without theirs.
  - kind: no-kernel-image
    matches: 'rocBLAS error: Cannot read '
    summary: the build has no code for this GPU
    advice: install the build for the architecture that doctor shows, and check HSA_OVERRIDE_GFX_VERSION
    conclusive: true
    fallback: true
  - kind: no-kernel-image
    matches: NO solution found!|There are no solutions for this problem size
    summary: the library has no kernel for this problem
    fallback: true
