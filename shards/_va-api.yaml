# yaml-language-server: $schema=profile.schema.json
# The decoders reach the GPU through VA-API.
causes:
  - kind: library-error
    matches: 'VAAPI failure: vaInitialize'
    summary: VA-API could not start
    advice: check LIBVA_DRIVERS_PATH, and that the GPU has a video decoder
    fallback: true
  - kind: library-error
    matches: 'VAAPI failure: '
    summary: a call of VA-API failed
    fallback: true
