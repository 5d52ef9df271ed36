# yaml-language-server: $schema=profile.schema.json
build:
  source: '{checkout}/build_tools/github_actions/test_executable_scripts/hipdnn_install_tests'
  variables:
    CMAKE_PREFIX_PATH: '{prefix}'
    CMAKE_C_COMPILER: '{prefix}/lib/llvm/bin/clang'
    CMAKE_CXX_COMPILER: '{prefix}/lib/llvm/bin/clang++'
commands:
  - name: hipdnn_list_engines
    program: &program '{prefix}/bin/hipdnn_list_engines'
  - name: hipdnn_list_engines-plugin-dir
    program: *program
    arguments: &pluginDir [--plugin-dir, '{prefix}/lib/hipdnn_plugins/engines']
  # A pass pattern decides in place of the exit code, so the output is checked by tests of its own.
  - name: hipdnn_list_engines-miopen
    when: &miopen { exists: '{prefix}/lib/hipdnn_plugins/engines/libmiopen_plugin.so' }
    program: *program
    passPattern: &bothEngines "Loaded engines:.*\
      (MIOPEN_ENGINE[^\n]*0x15B46865C717A122.*MIOPEN_ENGINE_DETERMINISTIC[^\n]*0xA258541A6DAA1DE3|\
      MIOPEN_ENGINE_DETERMINISTIC[^\n]*0xA258541A6DAA1DE3.*MIOPEN_ENGINE[^\n]*0x15B46865C717A122)"
  - name: hipdnn_list_engines-plugin-dir-miopen
    when: *miopen
    program: *program
    arguments: *pluginDir
    passPattern: *bothEngines
otherTiers: everything
environment:
  - set: { HIP_PLATFORM: amd }
