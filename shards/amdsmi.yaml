# yaml-language-server: $schema=profile.schema.json
extends: _googletest
payload: share/amd_smi/tests
# Where it is installed, it takes the place of the commands.
installedPayload: ctest
# The filters hold each suite under its old name and its new one.
commands:
  - name: amdsmitst-quick
    when: &noPayload { missing: '{payload}/ctest/CTestTestfile.cmake' }
    tiers: [quick]
    program: ./amdsmitst
    arguments: ['--gtest_filter=AmdSmiDynamicMetricTest.*:*Unit*']
    workingDirectory: '{checkout}'
    framework: googletest
  - name: amdsmitst
    when: *noPayload
    tiers: [standard, comprehensive, full]
    program: ./amdsmitst
    arguments:
      - "--gtest_filter=AmdSmiDynamicMetricTest.*:*Unit*:amdsmitstReadOnly.*:amdsmitstReadWrite.*:\
        *FunctionalReadOnly.*:*FunctionalReadWrite.*\
        -amdsmitstReadOnly.TempRead:amdsmitstReadOnly.TestFrequenciesRead:amdsmitstReadWrite.TestPowerReadWrite:\
        GpuFunctionalReadOnly.TempRead:GpuFunctionalReadOnly.TestFrequenciesRead:\
        GpuFunctionalReadWrite.TestPowerReadWrite:{env:AMDSMI_ASIC_EXCLUDE}"
    workingDirectory: '{checkout}'
    framework: googletest
# The tests change the settings of every GPU, whichever ones HIP is shown.
serial: true
environment:
  # The payload's two scripts know which cases this GPU cannot run.
  - setOutput:
      AMDSMI_ASIC_EXCLUDE:
        - bash
        - -c
        - |
          cd "$0" && test -f amdsmitst.exclude && test -f detect_asic_filter.sh || exit 0
          . ./amdsmitst.exclude >&2 && . ./detect_asic_filter.sh >&2 && echo "$GTEST_EXCLUDE"
        - '{payload}'
  # Root in an unprivileged container would try the cases that write to the driver.
  - when: { lacksCapability: SYS_ADMIN, unset: AMDSMI_NON_PRIVILEGED }
    set: { AMDSMI_NON_PRIVILEGED: 1 }
