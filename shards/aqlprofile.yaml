# yaml-language-server: $schema=profile.schema.json
payload: share/hsa-amd-aqlprofile
commands:
  - name: run_tests
    program: ./run_tests.sh
    workingDirectory: '{prefix}'
    environment: { LD_LIBRARY_PATH: '{prefix}/lib' }
