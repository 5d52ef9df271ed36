# yaml-language-server: $schema=profile.schema.json
extends: [_googletest, _memory-statuses, _tensile]
payload: bin/rocsolver
# rocsolver-test returns 1 only when GoogleTest does.
trustExitCode: true
