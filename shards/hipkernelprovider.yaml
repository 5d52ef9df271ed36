# yaml-language-server: $schema=profile.schema.json
extends: _case-limit
payload: bin/hip_kernel_provider
environment:
  - prepend:
      PYTHONPATH: ['{payload}']
