# yaml-language-server: $schema=profile.schema.json
payload: share/rpp/test
# Each test builds its own program.
build: { compile: false }
# Its scripts all remove and refill one folder named build.
serial: true
tierLabels: ignored
tiers:
  quick: { contains: [rpp_sanity_test] }
  # Everything but the performance suites.
  standard: { matches: ['^(?!.*test_type_1)'] }
otherTiers: everything
