# yaml-language-server: $schema=profile.schema.json
extends: [_googletest, _memory-statuses, _tensile]
payload: bin/hipblaslt
# The program gives a case 600 s (HIPBLASLT_TEST_TIMEOUT). This is for set-ups, and for when that alarm fails.
caseTimeout: 11m
# The multi-GPU cases are in no ordinary tier, and skip when they see one GPU.
tiers:
  multi_gpu: { labels: [multi_gpu] }
  multigpu: { labels: [multigpu] }
multiGpu: { labels: [multi_gpu, multigpu] }
