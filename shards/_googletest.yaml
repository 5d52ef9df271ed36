# yaml-language-server: $schema=profile.schema.json
extends: _case-limit
# Every shard runs every entry, and GoogleTest divides the cases.
split: slices
