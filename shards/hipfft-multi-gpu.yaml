# yaml-language-server: $schema=profile.schema.json
extends: hipfft
onlyWhenNamed: true
tierAliases:
  quick: multigpu_quick
  standard: multigpu_standard
  comprehensive: multigpu_comprehensive
  full: multigpu_full
multiGpu: true
