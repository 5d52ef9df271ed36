# yaml-language-server: $schema=profile.schema.json
payload: libexec/rocprofiler-compute
payloadVariable: ROCPROFILER_COMPUTE_TEST_DIR
requires:
  python:
    minimum: '3.10'
    # A frozen build has neither.
    requirementFiles: [requirements.txt, requirements-test.txt]
writesToPayload: true
framework:
  # The long entries, whose cases each write to a folder of their own. In some others, such as the roofline
  # entries, the cases of one function share a folder and so cannot run at the same time.
  - names: [test_profile_misc, test_profile_path, test_analyze_commands, test_analyze_workloads]
    is: pytest
    splitCases: true
exclude:
  - contains: [test_profile_live_attach_detach]
    reason: live attach and detach is not run in CI
# Its own script runs everything, and some tests lack the label.
tierAliases: { full: all }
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
