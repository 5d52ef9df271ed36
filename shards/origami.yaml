# yaml-language-server: $schema=profile.schema.json
payload: bin/origami
parallel: 8
tierLabels: ignored
otherTiers: everything
environment:
  # Only the site-packages that holds the package.
  - prependExisting:
      PYTHONPATH: ['{prefix}/lib/python*/site-packages/origami/..']
exclude:
  - except: { contains: [origami-tests] }
    when: { missing: '{prefix}/lib/python*/site-packages/origami' }
    reason: the Python package is not installed
