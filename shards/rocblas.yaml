# yaml-language-server: $schema=profile.schema.json
extends: [_googletest, _memory-statuses, _tensile]
payload: bin/rocblas
# The program gives a case 600 s (ROCBLAS_TEST_TIMEOUT). This is for set-ups, and for when that alarm fails.
caseTimeout: 11m
framework:
  - is: googletest
    # Each set of the driver, rocblas_rtest.py, that a payload names is one command.
    startsOneProgram: true
    failureLine: FAILED xml test suite!
    # The driver would hold the output back, and lose it if it is killed.
    variables: { PYTHONUNBUFFERED: 1 }
    # rocblas-test sets the filter again after GoogleTest has read its flags.
    flagFile: false
# rocblas-test returns 1 only when GoogleTest does.
trustExitCode: true
