# yaml-language-server: $schema=profile.schema.json
extends: _debugger
payload: tests/rocgdb
commands:
  - name: gdb.rocm
    program: '{python}'
    workingDirectory: '{checkout}'
    arguments: ['{payload}/test_rocgdb.py', --parallel, -f, '0.25', --toolchain, llvm, --tests, gdb.rocm]
# The three rocgdb jobs run in one testsuite folder, and each uses the whole machine.
serial: true
writesToPayload: true
