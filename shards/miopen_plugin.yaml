# yaml-language-server: $schema=profile.schema.json
payload: bin/miopen_legacy_plugin
