# yaml-language-server: $schema=profile.schema.json
payload: share/rocjpeg/test
# Each test builds its own sample.
build: { compile: false }
otherTiers: everything
