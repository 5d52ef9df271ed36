# yaml-language-server: $schema=profile.schema.json
# The workflow starts the emulator around the whole job, and the script fails anywhere else. It reads its tier from
# TEST_TYPE, and does the same in all but the first.
commands:
  - name: emulation-quick
    tiers: [quick]
    program: '{python}'
    arguments: &script ['{checkout}/test_tools/emulation_test.py']
    workingDirectory: '{checkout}'
    environment: { TEST_TYPE: quick }
  - name: emulation
    tiers: [standard, comprehensive, full]
    program: '{python}'
    arguments: *script
    workingDirectory: '{checkout}'
    environment: { TEST_TYPE: standard }
needsGpu: false
environment:
  - set: { THEROCK_BIN_DIR: '{prefix}/bin' }
