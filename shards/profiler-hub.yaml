# yaml-language-server: $schema=profile.schema.json
extends: _asan
payload: bin
commands:
  - name: test_profiler-hub
    program: ./test_profiler-hub
    workingDirectory: '{prefix}'
    gpus: 0
    # The test is that the program finds its library by its own RUNPATH, and a search path would hide a wrong one.
    environment: { LD_LIBRARY_PATH: '' }
