# yaml-language-server: $schema=profile.schema.json
extends: [_case-limit, _memory-statuses, _tensile]
payload: bin/hipblas
