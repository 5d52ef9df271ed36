# yaml-language-server: $schema=profile.schema.json
extends: _va-api
payload: share/rocdecode/test
build:
  # Each test builds its own sample.
  compile: false
  variables: { ENABLE_EXTENDED_TESTS: true }
otherTiers: everything
environment:
  # The VA-API libraries and driver of the prefix, in place of the system's.
  - set:
      LD_PRELOAD: '{prefix}/lib/rocm_sysdeps/lib/librocm_sysdeps_va.so.2:{prefix}/lib/rocm_sysdeps/lib/librocm_sysdeps_va-drm.so.2'
      LIBVA_DRIVERS_PATH: '{prefix}/lib/rocm_sysdeps/lib'
