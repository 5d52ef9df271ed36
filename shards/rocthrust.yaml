# yaml-language-server: $schema=profile.schema.json
payload: bin/rocthrust
