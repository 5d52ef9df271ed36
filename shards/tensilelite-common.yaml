# yaml-language-server: $schema=profile.schema.json
# TheRock's job for the tier hw-common, which it names in TEST_CATEGORY.
extends: tensilelite
