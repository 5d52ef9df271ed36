# yaml-language-server: $schema=profile.schema.json
extends: [_asan, _case-limit]
payload: share/hipfile/test
needsGpu: false
tierLabels: ignored
otherTiers: { labels: [unit] }
