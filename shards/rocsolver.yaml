# yaml-language-server: $schema=profile.schema.json
extends: [_googletest, _memory-statuses, _tensile]
payload: bin/rocsolver
