# yaml-language-server: $schema=profile.schema.json
payload: share/rocprofiler-systems/tests
# The tests share one profiling back end.
serial: true
environment:
  - prepend:
      LD_LIBRARY_PATH:
        - '{prefix}/lib/rocprofiler-systems'
        - '{prefix}/share/rocprofiler-systems/examples/lib'
    set:
      ROCPROFSYS_INSTALL_DIR: '{prefix}'
      # Open MPI otherwise looks for its files where it was built.
      OPAL_PREFIX: '{prefix}'
      PRTE_PREFIX: '{prefix}'
      PMIX_PREFIX: '{prefix}'
