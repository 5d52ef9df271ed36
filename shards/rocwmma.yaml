# yaml-language-server: $schema=profile.schema.json
extends: _googletest
payload: bin/rocwmma
payloadByTier:
  quick: bin/rocwmma/regression
repeatedBy: [bin/rocwmma/smoke, bin/rocwmma/regression]
