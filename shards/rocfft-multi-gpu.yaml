# yaml-language-server: $schema=profile.schema.json
extends: [rocfft, _multi-gpu]
