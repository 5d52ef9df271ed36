# yaml-language-server: $schema=profile.schema.json
# The C++ tests, which TheRock's tensilelite job runs after its pytest suite in every tier but quick.
extends: _googletest
payload: bin/hipblaslt-tensilelite
