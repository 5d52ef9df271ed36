# yaml-language-server: $schema=profile.schema.json
extends: [_googletest, _memory-statuses]
payload: bin/hipfft
# The multi-GPU cases are in no ordinary tier, and skip when they see one GPU.
tiers:
  multigpu_comprehensive: { labels: [multigpu_comprehensive] }
  multigpu_full: { labels: [multigpu_full] }
multiGpu: { labels: [multigpu_comprehensive, multigpu_full] }
framework:
  - is: googletest
    # Without a seed, hipfft-test draws other cases at each start.
    seedArguments: [--seed, '{seed}']
