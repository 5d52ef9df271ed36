# yaml-language-server: $schema=profile.schema.json
# A whole shard of MIOpen, whose cases are the slowest, takes 20 to 30 minutes (ROCm/TheRock, pull request 1404).
caseTimeout: 30m
