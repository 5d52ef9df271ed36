# yaml-language-server: $schema=profile.schema.json
extends: _va-api
payload: share/rocjpeg/test
# Each test builds its own sample.
build: { compile: false }
# Up to ten tests clean and rebuild a sample in the same folder.
serial: true
otherTiers: everything
