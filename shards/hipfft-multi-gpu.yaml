# yaml-language-server: $schema=profile.schema.json
extends: [hipfft, _multi-gpu]
