# yaml-language-server: $schema=profile.schema.json
extends: _asan
payload: share/hipfile/test
needsGpu: false
tierLabels: ignored
otherTiers: { labels: [unit] }
