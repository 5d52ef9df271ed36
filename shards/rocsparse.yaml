# yaml-language-server: $schema=profile.schema.json
extends: [_googletest, _memory-statuses]
payload: bin/rocsparse
tiers:
  emulation-quick: { labels: [emulation-quick] }
  emulation-full: { labels: [emulation-full] }
# rocsparse-test returns 1 only when GoogleTest does.
trustExitCode: true
