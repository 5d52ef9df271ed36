# yaml-language-server: $schema=profile.schema.json
extends: [_case-limit, _memory-statuses, _tensile]
payload: bin/hipblas
# hipblas-test returns 1 only when GoogleTest does.
trustExitCode: true
