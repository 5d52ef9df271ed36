# Records what a payload does while ctest loads it. recording.ts includes this file and reads what it writes.
#
# _rocm_ctest_mark is a random separator. A call is written as call-<mark><command>, then <mark><argument> for each
# argument. Each file of calls ends with a call named "end", so that the reader can detect truncation by a full disk.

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

# Wraps a command so that its calls are recorded. Overriding a command keeps the original as _<command>. Overriding
# that too moves ctest's built-in to __<command>, where it stays even if the payload also overrides the command.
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

# CMake has no command that lists the environment. env gets the loader's variables as arguments, since a library that
# it preloaded could print too.
function(_rocm_ctest_write_environment file)
  if(EXISTS "${file}")
    return()
  endif()
  foreach(name LD_PRELOAD LD_AUDIT LD_LIBRARY_PATH)
    set(${name} "$ENV{${name}}")
    set(ENV{${name}} "")
  endforeach()
  execute_process(
    COMMAND /usr/bin/env -0 "LD_PRELOAD=${LD_PRELOAD}" "LD_AUDIT=${LD_AUDIT}" "LD_LIBRARY_PATH=${LD_LIBRARY_PATH}"
            "${_rocm_ctest_mark}="
    OUTPUT_FILE "${file}" ERROR_QUIET)
  foreach(name LD_PRELOAD LD_AUDIT LD_LIBRARY_PATH)
    set(ENV{${name}} "${${name}}")
  endforeach()
endfunction()

function(_rocm_ctest_run_hook hook folder level)
  foreach(command ${${hook}})
    separate_arguments(words UNIX_COMMAND "${command}")
    execute_process(COMMAND ${words} WORKING_DIRECTORY "${folder}" RESULT_VARIABLE result)
    if(NOT result EQUAL 0)
      message(${level} "${hook} failed: ${command}")
    endif()
  endforeach()
endfunction()

# CTestCustom.cmake and the test files share no CMake variables, so the post-test hook is passed on in a file.
function(_rocm_ctest_begin_hooks folder file)
  if(NOT EXISTS "${file}")
    file(WRITE "${file}" "${CTEST_CUSTOM_POST_TEST}")
    _rocm_ctest_run_hook(CTEST_CUSTOM_PRE_TEST "${folder}" FATAL_ERROR)
  endif()
endfunction()

function(_rocm_ctest_end_hooks folder file)
  file(READ "${file}" CTEST_CUSTOM_POST_TEST)
  # Only a warning: the tests are already listed, and a batch runs this hook again and reports its failure.
  _rocm_ctest_run_hook(CTEST_CUSTOM_POST_TEST "${folder}" WARNING)
endfunction()

cmake_policy(POP)
