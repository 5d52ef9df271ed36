# yaml-language-server: $schema=profile.schema.json
# A second job on a library's payload, for the suites that need several GPUs.
onlyWhenNamed: true
tierAliases:
  quick: multigpu_quick
  standard: multigpu_standard
  comprehensive: multigpu_comprehensive
  full: multigpu_full
multiGpu: true
