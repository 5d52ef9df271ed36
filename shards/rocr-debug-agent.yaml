# yaml-language-server: $schema=profile.schema.json
extends: _debugger
payload: tests/rocm-debug-agent
commands:
  - name: rocr-debug-agent
    program: '{python}'
    workingDirectory: '{checkout}'
    arguments: ['{payload}/test_rocr-debug-agent.py']
