# yaml-language-server: $schema=profile.schema.json
# Every shard runs every entry, and GoogleTest divides the cases.
split: slices
