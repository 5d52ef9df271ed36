# yaml-language-server: $schema=profile.schema.json
extends: _googletest
payload: bin/hipblaslt
# The multi-GPU cases are in no ordinary tier, and skip when they see one GPU.
tiers:
  multi_gpu: { labels: [multi_gpu] }
  multigpu: { labels: [multigpu] }
multiGpu: { labels: [multi_gpu, multigpu] }
