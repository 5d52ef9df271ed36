# Records what a payload does while ctest loads it. recording.ts includes this file and reads what it writes.
#
# Every word that is written has the mark in front of it, and every call has "call" and the mark. Both files of
# calls end with a call named "end", so that one which a full disk has cut short is not taken for whole.

cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

# ${ARGV} loses empty arguments and splits those with a semicolon, so each number of arguments gets a macro that
# names them one by one. A macro without parameters sees the ARGV0, ARGV1... of the function that calls it.
function(_rocm_ctest_define_relay command count)
  set(arguments "")
  set(words "")
  set(at 0)
  while(at LESS count)
    string(APPEND arguments " \"\${ARGV${at}}\"")
    string(APPEND words "${_rocm_ctest_mark}\${ARGV${at}}")
    math(EXPR at "${at} + 1")
  endwhile()
  cmake_language(EVAL CODE "
    macro(_rocm_ctest_${command}_${count})
      __${command}(${arguments})
      set_property(GLOBAL APPEND_STRING PROPERTY _rocm_ctest_calls \"call-${_rocm_ctest_mark}${command}${words}\")
    endmacro()")
endfunction()

# Defining a command again keeps the old one under a name with an underscore in front. Doing so twice puts ctest's
# own at two underscores, where it stays if the payload replaces the command too.
function(_rocm_ctest_record command)
  cmake_language(EVAL CODE "
    function(${command})
      if(NOT COMMAND _rocm_ctest_${command}_\${ARGC})
        _rocm_ctest_define_relay(${command} \${ARGC})
      endif()
      cmake_language(CALL _rocm_ctest_${command}_\${ARGC})
    endfunction()
    function(_${command})
    endfunction()")
endfunction()

# Writes the calls so far, and then the named variables as calls of "set".
function(_rocm_ctest_write_calls file)
  get_property(calls GLOBAL PROPERTY _rocm_ctest_calls)
  foreach(name IN LISTS ARGN)
    string(APPEND calls "call-${_rocm_ctest_mark}set${_rocm_ctest_mark}${name}${_rocm_ctest_mark}${${name}}")
  endforeach()
  file(WRITE "${file}" "${calls}call-${_rocm_ctest_mark}end")
endfunction()

# CMake has no command that lists the environment.
function(_rocm_ctest_write_environment file)
  if(NOT EXISTS "${file}")
    execute_process(COMMAND /usr/bin/env -0 "${_rocm_ctest_mark}=" OUTPUT_FILE "${file}" ERROR_QUIET)
  endif()
endfunction()

cmake_policy(POP)
