# yaml-language-server: $schema=profile.schema.json
payload: share/miopen/bin
# The script exits 0 without checking anything in the quick tier, for a family that it does not know and under
# AddressSanitizer. There the job has no test, so that it cannot pass.
commands:
  - name: dbsync
    tiers: [standard, comprehensive, full]
    when: { arch: [gfx94X, gfx950] }
    program: '{python}'
    arguments: ['{payload}/run_dbsync_rocjitsu.py']
    # It builds the emulator below its working directory.
    workingDirectory: '{checkout}'
    gpus: 0
    # It starts a GoogleTest program several times, each with a filter of its own.
    framework: none
    # An inherited "quick" would win over --test-type. The other tiers are all alike.
    environment: { TEST_TYPE: full }
exclude:
  - names: [dbsync]
    when: { sanitizer: asan }
    reason: the check skips itself under AddressSanitizer
environment:
  - set:
      OUTPUT_ARTIFACTS_DIR: '{prefix}'
      THEROCK_BIN_DIR: '{prefix}/bin'
  # The script knows a family only by TheRock's name for it.
  - when: { arch: gfx94X }
    set: { AMDGPU_FAMILIES: gfx94X-dcgpu }
  - when: { arch: gfx950 }
    set: { AMDGPU_FAMILIES: gfx950-dcgpu }
