# yaml-language-server: $schema=profile.schema.json
payload: bin/hip_kernel_provider
environment:
  - prepend:
      PYTHONPATH: ['{payload}']
