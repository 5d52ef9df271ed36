# yaml-language-server: $schema=profile.schema.json
payload: libexec/rocprofiler-compute
payloadVariable: ROCPROFILER_COMPUTE_TEST_DIR
requires:
  python:
    minimum: '3.10'
    # A frozen build has neither.
    requirementFiles: [requirements.txt, requirements-test.txt]
writesToPayload: true
exclude:
  - contains: [test_profile_live_attach_detach]
    reason: live attach and detach is not run in CI
# For older builds, which carry no tier labels.
tiers:
  quick:
    contains:
      - test_utils
      - test_num_xcds_cli_output
      - test_num_xcds_spec_class
      - test_L1_cache_counters
      - test_analyze_workloads
      - test_analyze_commands
      - test_metric_validation
      - test_profile_iteration_multiplexing_1
otherTiers: everything
