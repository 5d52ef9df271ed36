# yaml-language-server: $schema=profile.schema.json
extends: _googletest
payload: bin/rocblas
framework:
  - is: googletest
    # The driver, rocblas_rtest.py, would hold the output back, and lose it if it is killed.
    variables: { PYTHONUNBUFFERED: 1 }
    # rocblas-test sets the filter again after GoogleTest has read its flags.
    flagFile: false
