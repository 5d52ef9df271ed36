# yaml-language-server: $schema=profile.schema.json
extends: _debugger
payload: tests/rocgdb
commands:
  - name: corefile
    program: '{python}'
    workingDirectory: '{checkout}'
    arguments:
      [
        '{payload}/test_rocgdb.py',
        --parallel,
        -f,
        '0.25',
        --toolchain,
        llvm,
        --tests,
        gdb.rocm/corefile.exp,
        gdb.rocm/core-no-read-special-files.exp,
        gdb.rocm/gcore-after-attach.exp,
        gdb.rocm/load-core-remote-system.exp,
        gdb.rocm/runtime-core.exp,
      ]
# The three rocgdb jobs run in one testsuite folder, and each uses the whole machine.
serial: true
writesToPayload: true
