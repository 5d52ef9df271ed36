# yaml-language-server: $schema=profile.schema.json
extends: [_googletest, _memory-statuses]
payload: bin/MIOpen
# The entries are one binary filtered for each tier and GPU. Without labels there is no telling which to run.
tierLabels: expected
