# yaml-language-server: $schema=profile.schema.json
extends: _case-limit
payload: bin/hipRAND
