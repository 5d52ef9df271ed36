# yaml-language-server: $schema=profile.schema.json
extends: _googletest
payload: bin/rocsparse
tiers:
  emulation-quick: { labels: [emulation-quick] }
  emulation-full: { labels: [emulation-full] }
