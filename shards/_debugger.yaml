# yaml-language-server: $schema=profile.schema.json
# The debuggers' own scripts find the prefix by this variable.
environment:
  - set: { OUTPUT_ARTIFACTS_DIR: '{prefix}' }
