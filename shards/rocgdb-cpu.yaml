# yaml-language-server: $schema=profile.schema.json
extends: _debugger
payload: tests/rocgdb
commands:
  - name: gdb.dwarf2
    program: '{python}'
    workingDirectory: '{checkout}'
    gpus: 0
    arguments: ['{payload}/test_rocgdb.py', --parallel, -f, '0.25', --tests, gdb.dwarf2]
# The three rocgdb jobs run in one testsuite folder, and each uses the whole machine.
serial: true
writesToPayload: true
