# yaml-language-server: $schema=profile.schema.json
extends: [_googletest, _memory-statuses]
payload: bin/hipsparse
