# yaml-language-server: $schema=profile.schema.json
extends: _googletest
payload: bin/rocblas
